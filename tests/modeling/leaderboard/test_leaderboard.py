import csv
import json
import shutil
from statistics import fmean, stdev

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.run_builders import derive_child, finish_run, invent_cued, make_cued_release
from yanwai_ml.catalogue import MODELS
from yanwai_ml.llm.classification import score_answers
from yanwai_modeling.leaderboard import published
from yanwai_modeling.llm.models import LlmJob
from yanwai_modeling.runs import samples
from yanwai_modeling.runs.models import Run


@pytest.fixture
def release(db):
    return make_cued_release()


def write_answers(folder, validation, test, wrong="happy"):
    """Predictions with so many rows right in each split."""
    rows = [
        {"split": split, "gold": row["label"], "label": row["label"] if n < right else wrong}
        for split, right in {"validation": validation, "test": test}.items()
        for n, row in enumerate(invent_cued(split, 60, 0))
    ]
    folder.mkdir(parents=True)
    (folder / "predictions.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return rows


def add_run(release, model, seed, validation, test):
    run = Run.objects.create(release=release, model=model, edition=MODELS[model].edition, seed=seed, metrics={})
    write_answers(run.folder, validation, test, wrong=None)
    return run


def add_llm(release, model="glm"):
    job = LlmJob.objects.create(kind="baseline", release=release, model=model, settings={}, prompts={}, summary={})
    return job, write_answers(job.out, 12, 40, wrong=None)


def read(reply):
    return b"".join(reply.streaming_content).decode("utf-8-sig")


def test_settings_are_ranked_by_validation_with_their_seeds_together(release, researcher, api_for):
    add_run(release, "rappie-fast", 0, validation=30, test=60)
    for seed, test in ((0, 30), (1, 36), (1, 36), (2, 45)):
        add_run(release, "rappie", seed, validation=50, test=test)
    _, answers = add_llm(release)
    first, second, llm = api_for(researcher).get(f"/api/releases/{release.pk}/leaderboard/").json()["lines"]
    assert [line["title"] for line in (first, second, llm)] == ["rappie", "rappie-fast", "LLM, zero-shot"]
    assert [result["seed"] for result in first["results"]] == [0, 1, 2]
    accuracy, expected = first["test"]["accuracy"], [0.5, 0.6, 0.75]
    assert (accuracy["mean"], accuracy["spread"]) == pytest.approx((fmean(expected), stdev(expected)))
    assert (second["change"]["accuracy"]["is_real"], llm["change"]["accuracy"]["is_real"]) == (True, False)
    its_own = score_answers(answers[60:], ["happy", "anger", "a&b"])
    assert llm["test"]["macro_f1"]["mean"] == pytest.approx(its_own["macro_f1"])


def test_more_runs_cost_no_more_queries_and_nothing_is_resampled_twice(release, researcher, client_for, monkeypatch):
    client = client_for(researcher)

    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            assert client.get("/dashboard/leaderboard/").status_code == 200
        return len(queries)

    add_run(release, "rappie", 0, 30, 30), add_llm(release)
    few = count_queries()
    for seed in range(6):
        add_run(release, "finetuned", seed, 30, 30), add_llm(release)
    assert count_queries() == few
    monkeypatch.delattr(samples, "resample")
    count_queries()


def test_a_paired_test_needs_the_same_held_out_rows(release, researcher, api_for, client_for, run_jobs):
    good = finish_run(researcher, release, run_jobs)
    bad = finish_run(researcher, derive_child(release, "cleaned"), run_jobs, "majority")
    stranger = finish_run(researcher, make_cued_release(30), run_jobs, "majority")

    def ask(b):
        return api_for(researcher).get("/api/paired-test/", {"a": f"run-{good.pk}", "b": b})

    found = {(each["split"], each["measure"]): each["difference"] for each in ask(f"run-{bad.pk}").json()}
    assert found["test", "accuracy"]["change"] == pytest.approx(0.9 - 1 / 3)
    assert found["test", "accuracy"]["is_real"]
    assert [ask(key).status_code for key in (f"run-{stranger.pk}", "llm-1", "run-", "")] == [400, 404, 404, 404]
    page = client_for(researcher).get("/dashboard/leaderboard/", {"release": release.pk}).text
    assert (f'"run-{bad.pk}"' in page, f'"run-{stranger.pk}"' in page) == (True, False)


def test_the_papers_rows_follow_its_held_out_content(release, researcher, api_for, monkeypatch):
    def count_published(release):
        return len(api_for(researcher).get(f"/api/releases/{release.pk}/leaderboard/").json()["published"])

    assert count_published(release) == 0
    monkeypatch.setattr(published, "HELD_OUT_ROWS", 60)
    monkeypatch.setattr(published, "FINGERPRINT", published.fingerprint(release.folder))
    renumbered = make_cued_release(test=[{**row, "id": None} for row in reversed(invent_cued("test", 60, 0))])
    other = make_cued_release(test=invent_cued("other", 60, 0))
    assert [*map(count_published, (release, derive_child(release, "cleaned"), renumbered, other))] == [11, 11, 11, 0]
    text = read(api_for(researcher).get(f"/api/releases/{release.pk}/leaderboard/md/"))
    assert "| RAPPIE (published) | – | – | 0.608 | 0.493 |" in text


def test_exports_keep_names_as_text(release, researcher, api_for):
    add_llm(release, "=a|b_c%&\\input{x}")
    run = add_run(release, "rappie", 0, 60, 45)
    Run.objects.update(options={"ablation": "no-feedback"})

    def export(kind):
        return api_for(researcher).get(f"/api/releases/{release.pk}/leaderboard/{kind}/")

    ours, llm = csv.DictReader(read(export("csv")).splitlines())
    assert (ours["test_accuracy"], ours["runs"], llm["engine"][:2]) == ("0.75", f"run-{run.pk}", "'=")
    assert float(llm["change_accuracy"]) == pytest.approx(-5 / 60, abs=1e-4)
    assert "a\\|b" in read(export("md"))
    latex = read(export("tex"))
    assert r"=a\textbar{}b\_c\%\&\textbackslash{}input\{x\}" in latex
    assert "rappie w/o $M^{rf}$ & 1 & 1.000 & 0.750 [" in latex
    assert export("doc").status_code == 404


def test_a_run_keeps_its_line_when_its_folder_is_deleted(release, researcher, api_for, run_jobs):
    run, api = finish_run(researcher, release, run_jobs), api_for(researcher)
    shutil.rmtree(run.folder)
    assert len(api.get(f"/api/releases/{release.pk}/leaderboard/").json()["lines"]) == 1
    assert api.get(f"/api/runs/{run.pk}/download/").status_code == 409
