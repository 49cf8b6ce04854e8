"""What a model is given to learn from. The test rows are no part of it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import torch
from torch import Tensor

from yanwai_ml.catalogue import Options
from yanwai_ml.correction import Prior, read_prior
from yanwai_ml.problems import Problem
from yanwai_ml.progress import Progress
from yanwai_ml.release import Release, Row
from yanwai_ml.threads import attach_comments


@dataclass(frozen=True)
class Supplies:
    """The user's own files, for the models that can use them."""

    lexicon: Mapping[str, Sequence[str]] | None = None  # word → emotions
    lexicon_name: str = ""
    glove: Path | None = None


NO_SUPPLIES = Supplies()


@dataclass(frozen=True)
class Split:
    rows: Sequence[Row]
    gold: Tensor  # places in the release's labels
    shares: Tensor  # [rows, labels]: each row's vote distribution, or all on its label if it has no votes

    def accept(self, guesses: Tensor) -> Tensor:
        """The labels to score `guesses` against: where top votes are tied, a guess of any of them is right."""
        top = self.shares == self.shares.amax(1, keepdim=True)
        tied = top.gather(1, torch.stack([self.gold, guesses], 1)).all(1)
        return guesses.where(tied, self.gold)


@dataclass(frozen=True)
class Task:
    release: Release
    train: Split
    validation: Split
    prior: Prior
    options: Options
    progress: Progress
    supplies: Supplies = NO_SUPPLIES

    @cached_property
    def marks_rewrites(self) -> bool:
        """Whether every rewrite in train has a `source_id`. In splits made elsewhere it may not."""
        return bool(self.release.manifest["class_counts"]) or any(row.get("source_id") for row in self.train.rows)

    @cached_property
    def weights(self) -> Tensor:
        """What each train row is worth: a family of n rewrites of one post counts as √n posts.

        Where rewrites are unmarked, the rows of one author and label stand for a family.
        """
        rows = self.train.rows
        if self.marks_rewrites:
            families = [(row.get("source_id") or row["id"], row["label"]) for row in rows]
        else:
            families = [(row["user_id"] or place, row["label"]) for place, row in enumerate(rows)]
        sizes = Counter(families)
        return torch.tensor([sizes[family] for family in families]).rsqrt()


def read_task(
    release: Release,
    options: Options,
    progress: Progress,
    comments: Collection[str] = (),
    supplies: Supplies = NO_SUPPLIES,
) -> Task:
    train, validation = read_split(release, "train", comments), read_split(release, "validation", comments)
    prior = read_prior(release, train.gold, validation.gold)
    if (prior.trained > 0).sum() < 2:
        raise Problem("The train split has only one label. A model needs at least two to tell apart.")
    if not prior.trained[validation.gold].any():
        raise Problem("No label of the validation split occurs in the train split. Are they spelled the same way?")
    return Task(release, train, validation, prior, options, progress, supplies)


def read_split(release: Release, name: str, comments: Collection[str] = ()) -> Split:
    """`comments` are the origins of the comments to put on the rows."""
    rows, labels = list(release.rows(name)), release.labels
    if not rows:
        raise Problem("The %(split)s split has no rows. Label more items and make a new release.", split=name)
    attach_comments(release, rows, comments)
    places = {label: place for place, label in enumerate(labels)}
    if unknown := {row["label"] for row in rows}.difference(places):
        raise Problem("The label %(label)s is not in the release's scheme.", label=min(unknown))
    votes = torch.tensor([_count_votes(row, labels) for row in rows], dtype=torch.float32)
    return Split(rows, torch.tensor([places[row["label"]] for row in rows]), votes / votes.sum(1, keepdim=True))


def _count_votes(row: Row, labels: Sequence[str]) -> list[float]:
    votes = row.get("votes") or {}
    counts: list[float] = [votes.get(label) or 0 for label in labels] if isinstance(votes, dict) else [-1]
    if not all(isinstance(count, int | float) and count >= 0 for count in counts):
        raise Problem("The votes of row %(id)s are not counts by label.", id=row["id"])
    return counts if any(counts) else [label == row["label"] for label in labels]
