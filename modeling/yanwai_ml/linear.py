"""Logistic regression: fitted by scikit-learn, and kept as plain tensors."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from torch import Tensor, nn

NEVER = -30.0  # the logit of a class that has no train row


def fit_linear(inputs: Any, gold: Tensor, weights: Tensor, labels: int, *, freedom: float) -> tuple[Tensor, Tensor]:
    """The matrix [width, labels] and the bias [labels], from a dense or sparse array. `freedom` is scikit-learn's C."""
    regression = LogisticRegression(C=freedom, max_iter=100, tol=1e-3)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        regression.fit(inputs, gold.numpy(), weights.numpy())
    matrix, bias = torch.zeros(inputs.shape[1], labels), torch.full((labels,), NEVER)
    present = torch.from_numpy(regression.classes_)
    bias[present] = 0
    fitted = present[-len(regression.coef_) :]  # Of two classes, only the second has weights.
    matrix[:, fitted] = torch.from_numpy(regression.coef_).float().T
    bias[fitted] = torch.from_numpy(regression.intercept_).float()
    return matrix, bias


def _refit(
    matrix: Tensor, bias: Tensor, inputs: Tensor, gold: Tensor, weights: Tensor, freedom: float, hints: Tensor
) -> None:
    """Move what `fit_linear` found to the best fit with `hints` added to the logits, which scikit-learn cannot do."""

    def measure() -> Tensor:
        surprise = nn.functional.cross_entropy(inputs @ matrix + bias + hints, gold, reduction="none")
        return (surprise @ weights + matrix.square().sum() / (2 * freedom)) / weights.sum()

    minimise(measure, [matrix, bias])


def minimise(measure: Callable[[], Tensor], tensors: list[Tensor]) -> None:
    """Change `tensors`, in place, to where the smooth function `measure` of them is lowest."""
    optimizer = torch.optim.LBFGS([it.requires_grad_() for it in tensors], max_iter=50, line_search_fn="strong_wolfe")

    def descend() -> Tensor:
        optimizer.zero_grad()
        (loss := measure()).backward()
        return loss.detach()

    optimizer.step(descend)
    for tensor in tensors:
        tensor.requires_grad_(False)


class Readout(nn.Module):
    """A logistic regression on an encoder's pooled states: [rows, width] → logits. Gradients pass through it."""

    centre: Tensor
    matrix: Tensor
    bias: Tensor

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.centre = nn.Buffer(torch.zeros(width))
        self.matrix, self.bias = nn.Buffer(torch.zeros(width, labels)), nn.Buffer(torch.zeros(labels))

    def forward(self, states: Tensor, dropout: float = 0) -> Tensor:
        centred = nn.functional.dropout(states.to(self.centre) - self.centre, dropout, self.training)
        return centred @ self.matrix + self.bias

    def fit(
        self, states: Tensor, gold: Tensor, weights: Tensor, *, freedom: float, hints: Tensor | None = None
    ) -> None:
        """`states` are overwritten: they are standardised, to a total variance of 1 whatever their width."""
        self.centre, spread = states.mean(0), states.std(0).clamp(min=1e-4) * states.shape[1] ** 0.5
        inputs = states.sub_(self.centre).div_(spread).numpy()
        matrix, self.bias = fit_linear(inputs, gold, weights, len(self.bias), freedom=freedom)
        if hints is not None and hints.any():
            _refit(matrix, self.bias, states, gold, weights, freedom, hints)
        self.matrix = matrix / spread[:, None]
