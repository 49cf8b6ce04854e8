"""Real comments as evidence for the writer's emotion: n-grams of a post's comments, beside a model that is trained."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from yanwai_ml.blend import Blend
from yanwai_ml.correction import log_shares
from yanwai_ml.models import Classifier
from yanwai_ml.ngrams import Ngrams, fit_ngrams
from yanwai_ml.problems import Problem
from yanwai_ml.progress import Progress
from yanwai_ml.release import Row
from yanwai_ml.task import Task
from yanwai_ml.threads import join_comments


class WithComments(Classifier):
    """A row with no comments is judged by the inner model alone."""

    priors: Tensor  # [labels, 2]: the log priors that the inner model and the n-grams were trained under

    def __init__(self, inner: Classifier, ngrams: Ngrams) -> None:
        super().__init__()
        self.inner, self.ngrams, self.rows_at_once = inner, ngrams, inner.rows_at_once
        self.prior_reach = inner.prior_reach
        self.priors, self.blend = nn.Buffer(torch.zeros(len(ngrams.bias), 2)), Blend(2, len(ngrams.bias))

    def forward(self, rows: Sequence[Row]) -> Tensor:
        logits: Tensor = self.blend(self.gather(rows))
        return logits

    def gather(self, rows: Sequence[Row]) -> Tensor:
        evidence = torch.stack([self.inner(rows), self.ngrams([join_comments(row) for row in rows])], 2) - self.priors
        evidence[[not row.get("comments") for row in rows], :, 1] = 0
        return evidence.log_softmax(1)

    def validate(self, task: Task) -> Tensor:
        evidence = self.infer(task.validation.rows, read=self.gather)
        self.blend.fit(evidence, task)
        logits: Tensor = self.blend(evidence)
        return logits

    def prepare(self, rows: Sequence[Row], progress: Progress) -> None:
        self.inner.prepare(rows, progress)

    def knows(self, user_id: str | None) -> bool:
        return self.inner.knows(user_id)

    def settings(self) -> dict[str, Any]:
        return {**self.inner.settings(), "comments": {"terms": self.ngrams.terms, "labels": len(self.priors)}}

    def report(self, validation: Sequence[Row]) -> dict[str, Any]:
        weights = dict(zip(("post", "comments"), self.blend.weights.tolist(), strict=True))
        return {**self.inner.report(validation), "comment_weights": weights}


def learn_comments(task: Task) -> tuple[Ngrams, Tensor]:
    """Fit on the train posts that have comments, rewrites aside, and return their log prior too."""
    places = [place for place, row in enumerate(task.train.rows) if row["comments"] and not row.get("source_id")]
    gold, labels = task.train.gold[places], len(task.release.labels)
    if len(gold.unique()) < 2:
        raise Problem("Too few train posts have real comments to learn from. Train without that option.")
    ngrams = fit_ngrams(
        [join_comments(task.train.rows[place]) for place in places], gold, torch.ones(len(gold)), labels
    )
    ngrams.bias[gold.bincount(None, labels) == 0] = ngrams.bias[gold].min()  # having no comments rules no class out
    return ngrams, log_shares(gold.bincount(None, labels))


def add_comments(inner: Classifier, learned: tuple[Ngrams, Tensor], task: Task) -> WithComments:
    model = WithComments(inner, learned[0])
    model.priors = torch.stack([log_shares(task.prior.trained), learned[1]], 1)
    return model
