"""Baseline: the encoder fine-tuned as in `rappie`, with a linear layer on the mean of its states, and nothing else."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from yanwai_ml.encoders.adapters import TunedEncoder
from yanwai_ml.encoders.features import Features
from yanwai_ml.models import Classifier, Schedule
from yanwai_ml.release import Row
from yanwai_ml.task import Task


class Finetuned(Classifier):
    schedule = Schedule(2, 32, 1e-3, 0.01, label_smoothing=0.05, by_loss=True, fewest_steps=30, sorted_together=24)
    rows_at_once = 1024

    def __init__(self, features: Features, width: int, labels: int) -> None:
        super().__init__()
        self.encoder, self.output = TunedEncoder(features), nn.Linear(width, labels)
        for weight in self.output.parameters():
            nn.init.zeros_(weight)  # A random head would spend a short run on sending the encoder noise.

    def forward(self, rows: Sequence[Row]) -> Tensor:
        means = torch.stack([states.float().mean(0) for states in self.encoder([row["text"] for row in rows])])
        logits: Tensor = self.output(nn.functional.layer_norm(means, means.shape[1:]).to(self.output.weight))
        return logits

    def settings(self) -> dict[str, Any]:
        return {"width": self.output.in_features, "labels": self.output.out_features}


def build(task: Task, features: Features) -> Finetuned:
    texts = [row["text"] for row in task.train.rows]
    features.prepare(texts, task.progress, "lower")
    return Finetuned(features, features.pooled(texts[:1]).shape[1], len(task.release.labels))


def restore(settings: dict[str, Any], features: Features) -> Finetuned:
    return Finetuned(features, settings["width"], settings["labels"])
