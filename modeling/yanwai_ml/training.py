"""Train a model on a release, score it, and write the run."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from yanwai_ml.catalogue import (
    DEFAULT_MODEL,
    MODELS,
    Options,
    check_options,
    comments_read,
    default_encoder,
    resolve_model,
)
from yanwai_ml.checkpoints import Checkpoint
from yanwai_ml.encoders.features import open_features
from yanwai_ml.fitting import Epoch, fit
from yanwai_ml.folders import staged_folder
from yanwai_ml.hardware import pick_device
from yanwai_ml.metrics import correlate, score
from yanwai_ml.models import import_recipe
from yanwai_ml.models.with_comments import add_comments, learn_comments
from yanwai_ml.progress import Progress, silent
from yanwai_ml.release import Row, open_release
from yanwai_ml.runs import Predictor, save_run
from yanwai_ml.task import NO_SUPPLIES, Split, Supplies, read_split, read_task


def train(
    release_path: Path | str,
    out: Path | str,
    *,
    model: str = DEFAULT_MODEL,
    seed: int = 0,
    encoder: str | None = None,
    options: Options | None = None,
    supplies: Supplies = NO_SUPPLIES,
    cache: Path | None = None,
    checkpoint: Path | None = None,
    progress: Progress = silent,
    on_epoch: Callable[[Epoch], object] = lambda epoch: None,
) -> dict[str, Any]:
    """Write the run to `out`, whole or not at all, and return its metrics. `cache` is the folder for features.

    `checkpoint` is a folder outside `out` that holds the last finished epoch until the run is written. Called again
    with it, an interrupted run reports those epochs to `on_epoch`, goes on, and ends as it would have.
    """
    model, options = resolve_model(model), check_options(model, options)
    progress("Reading the release")
    release = open_release(release_path)
    comments = comments_read(model, options)
    task, test = read_task(release, options, progress, comments, supplies), read_split(release, "test", comments)
    evidence = learn_comments(task) if options.get("comments") else None
    encoder = encoder or default_encoder(release.language, release.manifest["perspective"])
    with (
        staged_folder(Path(out)) as stage,
        open_features(encoder, cache, progress) if MODELS[model].has_encoder else nullcontext() as features,
    ):
        origin = {
            "model": model,
            "edition": MODELS[model].edition,
            "seed": seed,
            "options": options,
            "encoder": features.encoder.files.name if features else None,
            "encoder_revision": features.encoder.files.revision if features else None,
            "release": release.hash,
        }
        vectors = {"glove": str(supplies.glove)} if supplies.glove else {}
        resumable = Checkpoint(Path(checkpoint), origin | vectors) if checkpoint else None
        torch.manual_seed(seed % 2**64)
        classifier = import_recipe(model).build(task, features).to(pick_device())
        classifier.prepare([*task.train.rows, *task.validation.rows], progress)
        fitted = fit(classifier, task, on_epoch, resumable)
        if evidence:
            classifier = add_comments(classifier, evidence, task).to(pick_device())
        validated = classifier.validate(task)
        gold, reach = task.validation.gold, classifier.prior_reach
        strength = classifier.prior_strength or task.prior.choose_strength(validated, gold, reach)
        offsets = task.prior.offsets(strength)

        # Every choice is made. Only now does the model see the test rows.
        classifier.prepare(test.rows, progress)
        scored = {"validation": (task.validation, validated), "test": (test, classifier.infer(test.rows, progress))}

        settings = {**origin, "prior_strength": strength}
        metrics = {
            **settings,
            **({"prior_is_fixed": True} if classifier.prior_strength else {}),
            "labels": release.labels,
            "train_rows": len(task.train.rows),
            "epochs": fitted.epochs,
            "best_epoch": fitted.best_epoch,
            **({"comments": _count_threads(task.train, task.validation, test)} if comments else {}),
            **classifier.report(task.validation.rows),
            **{name: _score_split(split, logits, offsets, release.labels) for name, (split, logits) in scored.items()},
        }
        kept = {key: release.manifest[key] for key in ("scheme", "language", "perspective")}
        kept["test_file"] = release.manifest["files"].get("test.jsonl")  # its hash leads back to the first release
        predictor = Predictor(classifier, {**settings, **kept, "offsets": offsets.tolist()})
        save_run(stage, predictor, metrics, _list_predictions(predictor, task.train, scored))
    if resumable:
        resumable.discard()
    return metrics


def _count_threads(*splits: Split) -> dict[str, int]:
    """The rows whose comments are real, are simulated stand-ins, or are missing."""
    kinds = [
        "simulated" if row["stand_ins"] else "real" if row["comments"] else "none"
        for split in splits
        for row in split.rows
    ]
    return {kind: kinds.count(kind) for kind in ("real", "simulated", "none")}


def _score_split(split: Split, logits: Tensor, offsets: Tensor, labels: list[str]) -> dict[str, Any]:
    corrected, uncorrected = (logits + offsets).argmax(1), logits.argmax(1)
    scores = score(split.accept(corrected), corrected, labels)
    if any(row.get("votes") for row in split.rows):
        scores["vote_correlation"] = correlate(split.shares, (logits + offsets).softmax(1))
    return {**scores, "uncorrected": score(split.accept(uncorrected), uncorrected, labels)}


def _list_predictions(predictor: Predictor, train: Split, scored: dict[str, tuple[Split, Tensor]]) -> Iterator[Row]:
    labels, authors = predictor.labels, {row["user_id"] for row in train.rows} - {None}
    for name, (split, logits) in scored.items():
        predictions = predictor.read_logits(split.rows, logits)
        accepted = split.accept(torch.tensor([labels.index(prediction["label"]) for prediction in predictions]))
        for row, gold, prediction in zip(split.rows, accepted.tolist(), predictions, strict=True):
            yield {
                "split": name,
                "id": row["id"],
                "gold": labels[gold],
                **prediction,
                "user_id": row["user_id"],
                "author_seen": row["user_id"] in authors,
                **({"votes": row["votes"]} if row.get("votes") else {}),
                **({"simulated_comments": True} if row["stand_ins"] else {}),
            }
