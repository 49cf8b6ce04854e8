from dataclasses import replace

import pytest

from tests.run_builders import derive_child, finish_run, make_cued_release
from yanwai.jobs.models import Job
from yanwai_ml.catalogue import ABLATIONS, MODELS
from yanwai_modeling.runs.launch import launch_run
from yanwai_modeling.runs.models import Run
from yanwai_modeling.studies.models import Study


@pytest.fixture
def release(db):
    return make_cued_release(follows=[{"follower": "user-0", "followee": "user-1"}])


@pytest.fixture
def api(researcher, api_for):
    return api_for(researcher)


@pytest.fixture
def start(api, release):
    return lambda kind, **asked: api.post("/api/studies/", {"release": release.pk, "kind": kind, **asked})


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        ("seeds", [("rappie", {}, seed) for seed in (0, 1)]),
        ("depth", [("rappie", {"depth": k} if k > 1 else {}, seed) for seed in (0, 1) for k in range(1, 6)]),
        ("ablations", [("rappie", {"ablation": a} if a else {}, seed) for seed in (0, 1) for a in (None, *ABLATIONS)]),
        (
            "baselines",
            [(model, {}, 0) for model in ("rappie", "finetuned", "tfidf", "majority")]
            + [("rappie", {}, 1), ("finetuned", {}, 1)],
        ),
    ],
)
def test_a_study_queues_an_ordinary_run_for_each_arm_and_seed(start, kind, expected):
    assert len(start(kind, seeds=2).json()["runs"]) == len(expected)
    assert list(Run.objects.order_by("id").values_list("model", "options", "seed")) == expected
    assert Job.objects.filter(queue="training", state="queued", parent=None).count() == len(expected)


@pytest.mark.parametrize(("kind", "origin"), [("cleaned", "cleaned"), ("augmentation", "augmented")])
def test_two_releases_are_compared_from_either_of_them(start, api, release, run_jobs, kind, origin):
    child = derive_child(release, origin)
    study = start(kind, model="tfidf").json()
    run_jobs()
    [table] = api.get(f"/api/studies/{study['id']}/").json()["tables"]
    assert {line["title"] for line in table["lines"]} == {"tfidf · cued", f"tfidf · cued {origin}"}
    assert not table["lines"][1]["change"]["macro_f1"]["is_real"]
    again = api.post("/api/studies/", {"release": child.pk, "kind": kind, "model": "tfidf"}).json()
    assert (again["runs"], again["state"]) == (study["runs"], "succeeded")


def test_studies_that_are_started_together_train_their_reference_once(start, release, run_jobs, monkeypatch):
    from yanwai_ml import training

    trained, train = [], training.train
    monkeypatch.setattr(training, "train", lambda *given, **named: trained.append(given) or train(*given, **named))
    derive_child(release, "augmented")
    start("authors", model="tfidf")
    start("augmentation", model="tfidf")
    run_jobs()
    first, second = release.runs.filter(job__state="succeeded")
    assert len(trained) == 2  # the release and its child
    assert first.metrics == second.metrics
    assert (first.folder / "weights.safetensors").read_bytes() == (second.folder / "weights.safetensors").read_bytes()


def test_runs_of_an_earlier_recipe_are_neither_reused_nor_pooled(start, api, release, run_jobs, monkeypatch):
    [old] = start("authors", model="tfidf").json()["runs"]
    run_jobs()
    monkeypatch.setitem(MODELS, "tfidf", replace(MODELS["tfidf"], edition=2))
    [new] = start("authors", model="tfidf").json()["runs"]
    run_jobs()
    assert [api.get(f"/api/runs/{run}/").json()["metrics"]["edition"] for run in (old, new)] == [1, 2]
    lines = api.get(f"/api/releases/{release.pk}/leaderboard/").json()["lines"]
    assert sorted(line["title"] for line in lines) == ["tfidf", "tfidf (v1)"]
    assert "edition 1 of the recipe" in api.get(f"/api/runs/{old}/card/").json()["card"]


def test_comments_are_compared_with_the_post_alone(start):
    release = make_cued_release(comments=[{"post_id": "train-0", "text": "真好"}])
    for model in ("rappie", "comments-word"):
        start("comments", release=release.pk, model=model, seeds=1)
    titles = [run.title for run in Run.objects.order_by("id")]
    assert titles == ["rappie", "rappie comments=real", "posts-word", "comments-word"]


def test_seen_and_unseen_authors_are_scored_apart(start, api, researcher, client_for, run_jobs):
    study = start("authors", model="tfidf").json()
    run_jobs()
    seen, unseen = api.get(f"/api/studies/{study['id']}/").json()["tables"]
    assert [(table["part"], table["rows"]) for table in (seen, unseen)] == [("seen", 32), ("unseen", 28)]
    assert seen["lines"][0]["test"]["accuracy"]["mean"] == 28 / 32  # rows 9, 19, 49 and 59 mislead
    page = client_for(researcher).get(f"/dashboard/studies/{study['id']}/")
    [(run, own)] = page.context["runs"]
    assert "Unseen authors" in page.text
    assert own["macro_f1"] == pytest.approx(run.metrics["test"]["macro_f1"], abs=1e-4)
    export = b"".join(api.get(f"/api/studies/{study['id']}/export/md/").streaming_content).decode()
    assert "28 test rows by unseen authors" in export


def test_a_study_that_cannot_apply_says_why_and_launches_nothing(start, api, researcher, client_for):
    bare = make_cued_release(authors=0)
    reasons = {each["kind"]: each["reason"] for each in api.get(f"/api/releases/{bare.pk}/study-kinds/").json()}
    assert {kind for kind, reason in reasons.items() if not reason} == {"seeds", "baselines"}
    assert start("depth", release=bare.pk).json()["detail"] == reasons["depth"]
    assert reasons["authors"] in client_for(researcher).get("/dashboard/studies/", {"release": bare.pk}).text
    assert "no option ablation" in start("ablations", model="tfidf").json()["detail"]
    assert {start("seeds", **bad).status_code for bad in ({"seeds": 0}, {"encoder": "/gone"}, {"model": "tfidf"})} == {
        400
    }
    assert not (Study.objects.exists() or Run.objects.exists())


def test_one_cancel_stops_the_studys_own_runs_and_keeps_the_finished(start, api, release, researcher, run_jobs):
    finished = finish_run(researcher, release, run_jobs)
    other = launch_run(researcher, release, model="rappie", seed=0)
    study = start("baselines", seeds=1).json()
    assert (finished.pk in study["runs"], other.pk in study["runs"]) == (True, False)
    assert start("baselines", seeds=1).status_code == 409
    cancelled = api.post(f"/api/studies/{study['id']}/cancel/").json()
    assert (cancelled["state"], cancelled["finished"]) == ("cancelled", 1)
    assert [line["is_reference"] for line in cancelled["tables"][0]["lines"]] == [False]
    assert list(Job.objects.filter(state="queued")) == [other.job]
    assert api.post(f"/api/studies/{study['id']}/cancel/").status_code == 409
    assert api.post(f"/api/studies/{study['id']}/resume/").json()["state"] == "running"
    assert Job.objects.filter(state="queued").count() == 4
