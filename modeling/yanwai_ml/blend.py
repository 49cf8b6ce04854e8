"""Weigh several models' evidence, and calibrate the sum, on validation."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from yanwai_ml.correction import log_shares
from yanwai_ml.linear import NEVER, minimise
from yanwai_ml.task import Task


class Blend(nn.Module):
    """evidence [rows, labels, sources] → logits under the train split's prior, as any other model's are.

    Evidence is a log likelihood ratio: logits less the log prior that they were trained under.
    """

    weights: Tensor
    bias: Tensor

    def __init__(self, sources: int, labels: int) -> None:
        super().__init__()
        self.weights, self.bias = nn.Buffer(torch.ones(sources)), nn.Buffer(torch.zeros(labels))

    def forward(self, evidence: Tensor) -> Tensor:
        return (evidence * self.weights.to(evidence.device)).sum(2) + self.bias.to(evidence.device)

    def fit(self, evidence: Tensor, task: Task) -> None:
        """Find the likeliest weights and class biases, given the validation rows' evidence.

        Normal priors hold the weights near a half and the biases near zero, so that a small split moves them little.
        The biases are there because a class made of rewrites looks narrower in train than it is.
        """
        prior, present = task.prior, task.prior.trained > 0
        learnable = present[task.validation.gold]
        evidence, gold = evidence[learnable], task.validation.gold[learnable]
        base = log_shares(prior.trained).where(present, NEVER)
        scales, bias = torch.zeros(len(self.weights)), torch.zeros(len(self.bias))

        def measure() -> Tensor:
            logits = evidence @ (scales.exp() / 2) + bias + base + prior.offsets(1)
            surprise = cross_entropy(logits, gold, reduction="sum") + scales.square().sum() + bias.square().sum()
            return surprise / len(gold)

        minimise(measure, [scales, bias])
        self.weights.copy_(scales.exp() / 2)
        self.bias.copy_(bias + base)
