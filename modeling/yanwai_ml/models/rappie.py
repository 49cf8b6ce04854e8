"""RAPPIE with the upper half of its encoder fine-tuned, blended with n-grams and the author's labels.

Beside the fusion, the encoder learns through a linear model that was first fitted to its frozen states. That head is
good from the first step, so that a short training run is not spent undoing a random one's gradients.
"""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from yanwai_ml.encoders.adapters import TunedEncoder
from yanwai_ml.encoders.features import Features
from yanwai_ml.linear import Readout
from yanwai_ml.models import Schedule
from yanwai_ml.ngrams import Ngrams
from yanwai_ml.rappie.blended import Blended, learn_ngrams
from yanwai_ml.rappie.config import Config
from yanwai_ml.rappie.head import Head, build_head, restore_head
from yanwai_ml.release import Row
from yanwai_ml.rewrites import find_rewrites, hint_classes
from yanwai_ml.task import Task

CONFIG = Config(paired_links=True)
MEMBERS = 3  # sets of updates; each has a third of the steps


class Rappie(Blended):
    schedule = Schedule(6, 32, 1e-3, 0.01, label_smoothing=0.05, by_loss=True, fewest_steps=90, sorted_together=24)
    prior_reach = 3

    def __init__(self, encoder: TunedEncoder, head: Head, ngrams: Ngrams) -> None:
        super().__init__(head, ngrams)
        self.encoder, self.readout = encoder, Readout(len(head.centre), head.labels)

    def encode(self, texts: Sequence[str]) -> list[Tensor]:
        states: list[Tensor] = self.encoder(texts)
        return states

    def read_states(self, rows: Sequence[Row]) -> list[Tensor]:
        states = self.encode([row["text"] for row in rows])
        means = torch.stack([matrix.float().mean(0) for matrix in states])
        return [self.head(rows, states), self.readout(means, self.head.config.dropout)]

    def settings(self) -> dict[str, Any]:
        return {**super().settings(), "members": self.encoder.members}

    def group_weights(self) -> list[dict[str, Any]]:
        return [
            {"params": list(self.encoder.parameters())},
            {"params": list(self.head.parameters()), "weight_decay": 3},
        ]


def build(task: Task, features: Features) -> Rappie:
    texts = [row["text"] for row in task.train.rows]
    encoder = TunedEncoder(features, MEMBERS).to(features.encoder.device).eval()
    features.prepare(texts, task.progress, "lower")
    model = Rappie(encoder, build_head(task, features, encoder, CONFIG), learn_ngrams(task))
    model.count_labels(task)
    pooled = features.pooled(texts, task.progress)
    model.hints = hint_classes(task, pooled, find_rewrites(task, pooled))
    model.readout.fit(pooled, task.train.gold, task.weights, freedom=0.5, hints=model.hints)
    return model


def restore(settings: dict[str, Any], features: Features) -> Rappie:
    encoder = TunedEncoder(features, settings.get("members", 1))  # Runs of the first edition have one.
    return Rappie(encoder, restore_head(settings), Ngrams(settings["terms"], settings["labels"]))
