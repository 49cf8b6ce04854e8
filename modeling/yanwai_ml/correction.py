"""Correct a model's logits for the class prior. Train is often balanced, while most real posts are neutral."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from yanwai_ml.metrics import score
from yanwai_ml.release import Release

STRENGTHS = tuple(step / 10 for step in range(16))


@dataclass(frozen=True)
class Prior:
    labels: Sequence[str]
    trained: Tensor  # each class's rows in train
    real: Tensor  # and in the wild

    def offsets(self, strength: float) -> Tensor:
        """What to add to the logits: take out the prior that was trained on, and put in `strength` times the real one.

        At 1 this is Bayes' rule; less favours rare classes, down to treating all alike at 0.
        """
        offsets = strength * log_shares(self.real) - log_shares(self.trained)
        # A class that was never trained on gains nothing from having been rare there.
        return offsets.where(self.trained > 0, offsets[self.trained > 0].min())

    def choose_strength(self, logits: Tensor, gold: Tensor, reach: int = 1) -> float:
        """The strength with the best `merit` on these rows, which are validation's.

        A handful of rows decides the F1 of a rare class, so each strength is judged together with `reach` neighbours on
        either side. Ties go to the one nearest Bayes' rule.
        """
        scores = [score(gold, (logits + self.offsets(strength)).argmax(1), self.labels) for strength in STRENGTHS]
        merits = [merit(found) for found in scores]

        def judge(place: int) -> tuple[float, float]:
            near = merits[max(place - reach, 0) : place + reach + 1]
            return round(sum(near) / len(near), 9), -abs(STRENGTHS[place] - 1)

        return STRENGTHS[max(range(len(STRENGTHS)), key=judge)]


def merit(scores: dict[str, Any]) -> float:
    """What choices on validation aim at. Macro-F1 counts double: accuracy alone would give up the rare classes."""
    return float(scores["accuracy"] + 2 * scores["macro_f1"]) / 3


def read_prior(release: Release, train: Tensor, validation: Tensor) -> Prior:
    """Take the real prior from the manifest's counts before balancing, else from the validation labels."""
    labels, counts = release.labels, release.manifest["class_counts"]
    real = (
        torch.tensor([counts.get(label, 0) for label in labels]) if counts else validation.bincount(None, len(labels))
    )
    return Prior(labels, train.bincount(None, len(labels)), real)


def log_shares(counts: Tensor) -> Tensor:
    return ((counts + 1) / (counts + 1).sum()).log()
