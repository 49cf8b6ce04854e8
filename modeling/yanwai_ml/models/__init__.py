"""One module for each model in `yanwai_ml.catalogue`. Each defines

    build(task, features) -> Classifier          from train rows and side tables alone
    restore(settings, features) -> Classifier    the same shape again, for a run's weights to be loaded into

`features` is None for a model with no encoder. A model with a `schedule` is then trained by the shared loop, and one
without comes out of `build` fitted. The prior correction, scoring, saving and prediction are shared by both kinds.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Protocol, cast

import torch
from torch import Tensor, nn

from yanwai_ml.catalogue import MODELS, resolve_model
from yanwai_ml.encoders.features import Features
from yanwai_ml.progress import Progress, silent
from yanwai_ml.release import Row
from yanwai_ml.task import Task


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int
    learning_rate: float
    weight_decay: float
    label_smoothing: float = 0
    on_votes: bool = False  # learn a row's vote distribution, where it has one, instead of its label
    by_loss: bool = False  # keep the epoch with the lowest validation loss instead of the best scores
    fewest_steps: int = 200  # a small release gets more epochs, up to a limit, so as to get this many updates
    patience: int | None = None  # stop after this many epochs with no better one
    is_steady: bool = False  # keep the learning rate, with no warm-up or decay
    sorted_together: int = 8  # batches; more means less padding and less random batches


class Classifier(nn.Module, ABC):
    schedule: Schedule | None = None
    prior_strength: float | None = None  # of the prior correction; if None, it is chosen on validation
    prior_reach = 1  # how many strengths on either side are judged together with each
    rows_at_once = 128
    hints: Tensor | None = None  # [train rows, labels], added to the logits in training alone

    @abstractmethod
    def forward(self, rows: Sequence[Row]) -> Tensor:
        """Logits [rows, labels] from rows with `text`, `user_id` and any `comments`. None depends on another row."""

    @abstractmethod
    def settings(self) -> dict[str, Any]:
        """What `restore` needs beside the weights, fit for JSON."""

    def prepare(self, rows: Sequence[Row], progress: Progress) -> None:
        """Do at once, for rows about to be read in batches, whatever is cheaper in bulk."""

    def knows(self, user_id: str | None) -> bool:
        """Whether the model has anything on this author."""
        return False

    def report(self, validation: Sequence[Row]) -> dict[str, Any]:
        """The model's own entries for metrics.json."""
        return {}

    def group_weights(self) -> list[dict[str, Any]]:
        """The optimizer's groups of `params`, each with any `lr` or `weight_decay` that is not the schedule's."""
        return [{"params": [weight for weight in self.parameters() if weight.requires_grad]}]

    def draw_chances(self, task: Task) -> Tensor | None:
        """Each train row's chance of being in an epoch, or None if all always are."""
        return None

    def validate(self, task: Task) -> Tensor:
        """The validation rows' logits. A model that makes choices of its own on validation makes them here."""
        return self.infer(task.validation.rows)

    @torch.no_grad()
    def infer(
        self, rows: Sequence[Row], progress: Progress = silent, read: Callable[[Sequence[Row]], Tensor] | None = None
    ) -> Tensor:
        """Logits, or what else `read` makes of a batch, on the processor and in the order of `rows` (not empty)."""
        self.eval()
        order = torch.tensor([len(row["text"]) for row in rows]).argsort(stable=True)
        found = []
        for done, batch in enumerate(order.split(self.rows_at_once)):
            progress("Predicting", done * self.rows_at_once, len(rows))
            found.append((read or self)([rows[place] for place in batch.tolist()]).cpu())
        return torch.cat(found)[order.argsort()]


class Recipe(Protocol):
    def build(self, task: Task, features: Features | None) -> Classifier: ...

    def restore(self, settings: dict[str, Any], features: Features | None) -> Classifier: ...


def import_recipe(name: str) -> Recipe:
    return cast(Recipe, import_module(MODELS[resolve_model(name)].module))
