"""Every model, option and kind of encoder, on a small random encoder and a release that a few letters decide."""

import json
import random

import pytest
import torch
import transformers

import yanwai_ml
from yanwai_ml.catalogue import ABLATIONS, MODELS, check_options
from yanwai_ml.encoders.adapters import TunedEncoder
from yanwai_ml.encoders.features import open_features
from yanwai_ml.problems import Problem
from yanwai_ml.release import write_release
from yanwai_ml.roles import ROLE_NAMES
from yanwai_ml.task import read_task
from yanwai_ml.training import train

pytestmark = pytest.mark.model

CUES = {"neutral": "n", "happy": "h", "sad": "s"}
SCHEME = [{"name": name} for name in (*CUES, "fear")]  # no row is fear
RECIPES = ("rappie", "rappie-fast", "rappie-paper", "finetuned", "tfidf")


@pytest.fixture(autouse=True)
def _train_briefly(monkeypatch):
    monkeypatch.setattr("yanwai_ml.fitting._MOST_EPOCHS", 3)
    monkeypatch.setattr("yanwai_ml.rappie.propagation._STEPS", 2)


def save_encoder(folder, kind="bert"):
    torch.manual_seed(0)
    sizes = {"vocab_size": 11, "hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "pad_token_id": 0}
    config = transformers.AutoConfig.for_model(kind, **sizes, intermediate_size=16)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"abcnhs"]
    transformers.BertTokenizer(vocab={word: place for place, word in enumerate(words)}).save_pretrained(folder)
    return str(folder)


def make_tables():
    chance, tables = random.Random(0), {}
    for split, size in (("train", 48), ("validation", 12), ("test", 12)):
        tables[split] = []
        for number in range(size):
            label = ["neutral", *CUES][number % 4]
            text = " ".join([*chance.choices("abc", k=chance.randint(0, 4)), *CUES[label] * 2])
            author = f"u{chance.randrange(6 if split == 'train' else 9)}"
            tables[split].append({"id": f"{split}{number}", "user_id": author, "text": text, "label": label})
    tables["users"] = [{"id": "u0", "gender": "f", "tags": ["a", "b"]}]
    tables["follows"] = [{"follower": "u1", "followee": "u0"}, {"follower": "u0", "followee": "u2"}]
    tables["interactions"] = [
        {"reader": f"u{number}", "author": f"u{number + step}", "kind": kind}
        for step, kind in ((1, "repost"), (2, "comment"))
        for number in range(4)
    ]
    return tables


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    encoder, cache = save_encoder(tmp_path_factory.mktemp("encoder")), tmp_path_factory.mktemp("features")

    def run(model, tables=None, **settings):
        folder = tmp_path_factory.mktemp("work")
        write_release(folder / "release", tables or make_tables(), scheme=SCHEME, card="")
        settings = {"encoder": encoder, "cache": cache} | settings
        return folder / "run", train(folder / "release", folder / "run", model=model, **settings)

    return run


def read_predictions(folder):
    return [json.loads(line) for line in (folder / "predictions.jsonl").read_bytes().splitlines()]


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


@pytest.mark.parametrize("model", RECIPES)
def test_a_run_predicts_what_was_scored_and_owes_nothing_to_the_test_rows(run, model):
    tables = make_tables()
    folder, metrics = run(model)
    predictor = yanwai_ml.load(folder)
    for row, saved in zip(tables["test"], read_predictions(folder)[12:], strict=True):
        (alone,) = predictor.predict([row["text"]], [row["user_id"]])
        assert alone["probabilities"] == pytest.approx(saved["probabilities"], abs=1e-4)
        assert (saved["user_id"], saved["author_seen"]) == (row["user_id"], row["user_id"] < "u6")
        row.update(text=row["text"] + " a", label="sad", user_id="u0")
    assert (metrics["encoder"] is not None) == MODELS[model].has_encoder
    assert weights(run(model, tables)[0]) == weights(folder)


@pytest.mark.parametrize("model", ["rappie", "rappie-fast", "tfidf"])
def test_two_labels_with_no_authors_or_graph_are_learned(run, model):
    tables = {
        split: [{"text": row["text"], "label": row["label"]} for row in make_tables()[split] if row["label"] != "sad"]
        for split in ("train", "validation", "test")
    }
    _, metrics = run(model, tables)
    assert metrics["test"]["accuracy"] == 1
    assert "view_weights" not in metrics


def test_the_majority_is_that_of_the_wild_and_not_of_train(run):
    tables = make_tables()
    tables["train"] += [row | {"id": f"more{row['id']}", "label": "sad"} for row in tables["train"]]
    folder, metrics = run("majority", tables)
    assert {row["label"] for row in read_predictions(folder)} == {"neutral"}
    assert (metrics["test"]["accuracy"], metrics["test"]["uncorrected"]["accuracy"]) == (0.5, 0.25)
    assert (metrics["epochs"], metrics["best_epoch"]) == ([], None)
    assert yanwai_ml.load(folder).predict(["s s"])[0]["label"] == "neutral"


def test_each_option_changes_the_model_and_what_it_reports(run):
    seen = set()
    for options in [{}, {"depth": 3}, *({"ablation": name} for name in ABLATIONS)]:
        folder, metrics = run("rappie-fast", options=options)
        name, predictor = options.get("ablation", ""), yanwai_ml.load(folder)
        known, stranger = (found["probabilities"] for found in predictor.predict(["a n"] * 2, ["u0", None]))
        seen.add(tuple(known.values()))
        assert metrics["options"] == options
        assert (known == pytest.approx(stranger, abs=1e-6)) == (name == "text-only")
        has_roles = name not in ("no-role-fusion", "text-and-attributes", "text-only")
        assert tuple(metrics.get("role_weights", ())) == (ROLE_NAMES if has_roles else ())
        views = [] if name in ("no-feedback", "text-and-attributes", "text-only") else ["follow", "repost", "comment"]
        assert list(metrics.get("view_weights", ())) == [view for view in views if name != f"no-{view}"]
        for key in {"role_weights", "view_weights"} & metrics.keys():
            assert sum(metrics[key].values()) == pytest.approx(1)
    assert len(seen) == 10


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("tfidf", {"depth": 2}, "has no option depth"),
        ("rappie", {"depth": True}, "one of: 1, 2"),
        ("rappie", {"ablation": ["text-only"]}, "one of: no-feedback"),
        ("rappie", [], "JSON object"),
    ],
)
def test_bad_options_are_explained(model, options, message):
    with pytest.raises(Problem, match=message):
        check_options(model, options)


def test_default_options_are_dropped():
    assert check_options("rappie", {"depth": 1, "ablation": None}) == {}


@pytest.mark.parametrize("model", ["rappie", "rappie-paper"])
def test_an_interrupted_run_goes_on_to_the_same_end(run, model, tmp_path):
    def stop(epoch):
        if epoch["epoch"] == 2:
            raise KeyboardInterrupt

    def note(stage, done=0, total=0):
        steps.extend([done] * (stage == "Training"))

    whole, expected = run(model)
    checkpoint, epochs, steps = tmp_path / "checkpoint", [], []
    for seed in (1, 0):  # The first leaves another run's checkpoint for the second to ignore.
        with pytest.raises(KeyboardInterrupt):
            run(model, seed=seed, checkpoint=checkpoint, on_epoch=stop)
    resumed, metrics = run(model, checkpoint=checkpoint, on_epoch=epochs.append, progress=note)
    assert (weights(resumed), metrics, epochs) == (weights(whole), expected, expected["epochs"])
    assert min(steps) > 0
    assert not checkpoint.exists()


def test_any_of_the_tied_top_votes_is_right(run):
    tables = make_tables()
    for row in tables["test"]:
        row["votes"] = {row["label"]: 5, "fear": 1}
    tables["test"][0].update(label="sad", votes={"sad": 3, "neutral": 3})  # its text says neutral
    tables["test"][1].update(label="sad", votes={"sad": 3, "neutral": 2})
    folder, metrics = run("tfidf", tables)
    assert metrics["test"]["accuracy"] == 11 / 12
    assert 0.8 < metrics["test"]["vote_correlation"] < 1
    tied, untied = read_predictions(folder)[12:14]
    assert (tied["gold"], untied["gold"], untied["votes"]) == ("neutral", "sad", {"sad": 3, "neutral": 2})
    tables["train"][0]["votes"] = {"sad": "many"}
    with pytest.raises(Problem, match="votes of row train0"):
        run("tfidf", tables)


@pytest.mark.parametrize(("marked", "expected"), [(True, [0.5] * 4 + [1] * 6), (False, [1 / 3] * 9 + [1])])
def test_a_family_of_rewrites_counts_as_its_square_root(tmp_path, marked, expected):
    rows = [{"id": str(number), "user_id": "u", "text": "a", "label": "sad"} for number in range(10)]
    rows[-1]["label"] = "happy"
    for row in rows[1:4] if marked else []:
        row["source_id"] = "0"
    release = write_release(tmp_path, {"train": rows, "validation": rows}, scheme=SCHEME, card="")
    assert read_task(release, {}, print).weights.tolist() == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "gpt2", "llama"])
def test_tuning_starts_from_the_frozen_encoder_and_leaves_it_as_it_was(tmp_path, kind):
    texts = ["a b c", "n", "h h s"]
    with open_features(save_encoder(tmp_path, kind), None) as features:
        tuned, frozen = TunedEncoder(features), torch.cat(features.tokens(texts)).float()
        torch.testing.assert_close(torch.cat(tuned(texts)).float(), frozen, atol=0.05, rtol=0)
        torch.cat(tuned(texts))[:, 0].sum().backward()
        assert all(update.up.grad.any() for update in tuned.updates)
        torch.optim.Adam(tuned.parameters(), 0.5).step()
        assert (torch.cat(tuned.eval()(texts)) - frozen).abs().max() > 0.1
        assert torch.equal(next(features.encoder.encode(texts[:1]))[1][0], frozen[:5].half())


def test_predictions_use_the_mean_of_the_members_updates(tmp_path, monkeypatch):
    monkeypatch.setenv("YANWAI_PRECISION", "float32")
    texts = ["a b c", "n", "h h s"]
    with open_features(save_encoder(tmp_path), None) as features:
        three, one = TunedEncoder(features, 3), TunedEncoder(features)
        torch.cat(three(texts))[:, 0].sum().backward()
        assert sum(update.up.grad is not None for update in three.updates) == len(one.updates)
        for single, member in zip(one.updates, three.updates[-len(one.updates) :], strict=True):
            single.down.data, single.up.data = member.down.data, member.up.data.normal_() / 3
        unmerged = torch.cat(one(texts))
        assert (unmerged - torch.cat(features.tokens(texts))).abs().max() > 0.1
        torch.testing.assert_close(torch.cat(three.eval()(texts)).float(), unmerged, atol=0.01, rtol=0)


def test_an_encoder_that_cannot_be_cut_says_what_to_use(run, tmp_path):
    encoder = save_encoder(tmp_path, "albert")  # all its layers are one
    with pytest.raises(Problem, match="Use rappie-fast"):
        run("rappie", encoder=encoder)
    assert run("rappie-fast", encoder=encoder)[1]["test"]["accuracy"] == 1
