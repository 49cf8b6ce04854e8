"""Find train rows that repeat or rewrite held-out rows.

duplicate   the same letters and digits, whoever wrote them and however they are labelled
rewrite     the same label and author (or no known author), and closer in meaning than chance allows
similar     nearly the same text, whoever wrote it and however it is labelled

A rewrite keeps its label, so pairs with different labels show how close texts come by chance, in this release and
with this encoder. The more held-out rows a train row is compared with, the higher the bar, so that each train row
runs the same small risk of a false alarm. That is why rewrites are found less surely where authors are unknown.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import torch
from torch import Tensor

from yanwai_ml.catalogue import default_encoder
from yanwai_ml.encoders.features import open_features
from yanwai_ml.encoders.whitening import whiten
from yanwai_ml.normal_form import normalise
from yanwai_ml.progress import Progress, silent
from yanwai_ml.release import Release, Row

FALSE_ALARMS = 0.001  # the risk aimed at for each train row
NEAR_COPY = 0.8  # the cosine from which authors and labels no longer matter

_ROWS_FOR_CHANCE = 2000
_FEWEST_CHANCE_PAIRS = 100
_PAIRS_AT_ONCE = 4_000_000


@dataclass(frozen=True)
class Leak:
    train: Row
    held_out: Row
    split: str
    similarity: float
    reason: Literal["duplicate", "rewrite", "similar"]


def find_leaks(
    release: Release, *, encoder: str | None = None, cache: Path | None = None, progress: Progress = silent
) -> list[Leak]:
    """One leak for each train row that has any, with its closest held-out row. The most similar come first."""
    held_out = {split: release.rows(split) for split in ("validation", "test")}
    return find_leaks_among(
        release.rows("train"), held_out, language=release.language, encoder=encoder, cache=cache, progress=progress
    )


def find_leaks_among(
    train_rows: Iterable[Row],
    held_out: Mapping[str, Iterable[Row]],
    *,
    language: str = "zh",
    encoder: str | None = None,
    cache: Path | None = None,
    progress: Progress = silent,
) -> list[Leak]:
    """`find_leaks` for rows that are in no release yet. They need `text` and `label`, and may have `user_id`."""
    train, held = list(train_rows), [(row, split) for split, rows in held_out.items() for row in rows]
    if not train or not held:
        return []
    rows = [*train, *(row for row, _ in held)]
    with open_features(encoder or default_encoder(language), cache, progress) as features:
        vectors = whiten(features.pooled([row["text"] for row in rows], progress))
    labels, authors = _number([row["label"] for row in rows]), _number([row.get("user_id") for row in rows])
    chance = measure_chance(vectors, labels)
    originals = {_letters(row["text"]): place for place, (row, _) in enumerate(held)}

    leaks = []
    theirs = slice(len(train), None)
    size = _PAIRS_AT_ONCE // len(held) + 1
    for start in range(0, len(train), size):
        progress("Comparing rows", start, len(train))
        ours = slice(start, min(start + size, len(train)))
        cosines = vectors[ours] @ vectors[theirs].T
        kin = (authors[ours, None] == authors[theirs]) | (authors[ours, None] < 0) | (authors[theirs] < 0)
        kin &= labels[ours, None] == labels[theirs]
        closest, closest_kin = cosines.max(1), cosines.where(kin, -1).max(1)
        rewritten = closest_kin.values >= chance.bar(kin.sum(1))
        for place, row in enumerate(train[ours]):
            if (original := originals.get(_letters(row["text"]))) is not None:
                leaks.append(Leak(row, *held[original], 1.0, "duplicate"))
            elif rewritten[place]:
                leaks.append(Leak(row, *held[closest_kin.indices[place]], float(closest_kin.values[place]), "rewrite"))
            elif closest.values[place] >= NEAR_COPY:
                leaks.append(Leak(row, *held[closest.indices[place]], float(closest.values[place]), "similar"))
    return sorted(leaks, key=lambda leak: -leak.similarity)


@dataclass(frozen=True)
class Chance:
    """The tail of the cosines of unrelated pairs, taken as exponential: each `step` up makes one ten times rarer."""

    one_in_hundred: float
    step: float

    def bar(self, comparisons: Tensor, risk: float = FALSE_ALARMS) -> Tensor:
        """The cosine that the closest of so many unrelated rows passes with probability `risk`."""
        steps = (comparisons.clamp(min=1) / risk / 100).log10()
        return (self.one_in_hundred + steps * self.step).clamp(max=NEAR_COPY)


def measure_chance(vectors: Tensor, labels: Tensor) -> Chance:
    sample = slice(None, None, len(vectors) // _ROWS_FOR_CHANCE + 1)
    cosines = (vectors[sample] @ vectors[sample].T)[labels[sample, None] < labels[sample]]
    cosines = cosines[cosines < NEAR_COPY]
    if len(cosines) < _FEWEST_CHANCE_PAIRS:
        return Chance(NEAR_COPY, 0)
    tenth, hundredth, thousandth = cosines.quantile(torch.tensor([0.9, 0.99, 0.999])).tolist()
    far_tail_shows = len(cosines) >= 10_000  # ten pairs lie beyond the last quantile
    return Chance(hundredth, thousandth - hundredth if far_tail_shows else hundredth - tenth)


def _number(values: Sequence[str | None]) -> Tensor:
    numbers: dict[str, int] = {}
    return torch.tensor([numbers.setdefault(value, len(numbers)) if value else -1 for value in values])


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, normalise(text).casefold())) or text.strip()
