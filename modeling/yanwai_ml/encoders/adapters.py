"""Fine-tune the upper half of an encoder on cached states of its lower half, by low-rank updates (LoRA).

The encoder's own weights never change, so a run holds a few megabytes and the feature cache stays true.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.utils import parameters_to_vector
from torch.nn.utils.rnn import pad_sequence

from yanwai_ml.encoders.features import Features

RANK = 16


class Update(nn.Module):
    """Turns a linear map's W x into W x + B A x. B starts at zero."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(inputs, RANK) / inputs**0.5)  # A
        self.up = nn.Parameter(torch.zeros(RANK, outputs))  # B

    def forward(self, linear: nn.Module, states: Tensor) -> Tensor:
        output: Tensor = linear(states)
        low = states.flatten(0, -2) @ self.down.to(output.dtype)
        return output.flatten(0, -2).addmm(low, self.up.to(output.dtype)).view_as(output)


class TunedEncoder(nn.Module):
    """texts → each one's last hidden states, [tokens, width].

    It has `members` sets of updates. A training step uses one, drawn at random, and predictions use their mean: that
    does what averaging as many models would, at the cost of one.
    """

    def __init__(self, features: Features, members: int = 1) -> None:
        super().__init__()
        self.features, self.members, halves = features, members, features.encoder.halves
        # A plain list, which keeps them out of this module's weights.
        self.linears = [part for layer in halves.upper for part in layer.modules() if _is_linear(part)]
        sets = [{linear: Update(*_read_matrix(linear).T.shape) for linear in self.linears} for _ in range(members)]
        self.updates = nn.ModuleList(update for each in sets for update in each.values())
        self._uppers = [halves.make_upper({linear: partial(each[linear], linear) for linear in each}) for each in sets]
        self._merged: tuple[Tensor, Features] | None = None  # with the weights that it was made from

    def forward(self, texts: Sequence[str]) -> list[Tensor]:
        # Padding changes the rounding. Training can bear that, but a prediction must not depend on its batch.
        if not self.training:
            return self._merge().tokens(texts)
        lower, device = self.features.lower(texts), self.features.encoder.device
        lengths, states = [len(matrix) for matrix in lower], pad_sequence(lower, batch_first=True)
        mask = torch.arange(states.shape[1]) < torch.tensor(lengths)[:, None]
        run = self._uppers[torch.randint(self.members, ()) if self.members > 1 else 0]
        # The fused kernel's backward is five times as slow.
        with sdpa_kernel(SDPBackend.MATH) if device.type == "cpu" else nullcontext():
            last = run(states.to(device), mask.long().to(device))
        return [matrix[:length] for matrix, length in zip(last, lengths, strict=True)]

    def _merge(self) -> Features:
        """The encoder with the updates added into its weights. Its features are never cached."""
        weights = parameters_to_vector(self.parameters()).detach()
        if not (self._merged and torch.equal(self._merged[0], weights)):
            self._merged = None  # Its memory is free for the next.
            updates, count = list(self.updates), len(self.linears)
            maps = {linear: _add_updates(linear, updates[place::count]) for place, linear in enumerate(self.linears)}
            self._merged = weights, Features(self.features.encoder.varied(maps))
        return self._merged[1]


@torch.no_grad()
def _add_updates(linear: Any, updates: Sequence[Any]) -> Callable[[Tensor], Tensor]:
    """`linear` with the mean of `updates`, as one map that costs no more than it does."""
    weight, change = _read_matrix(linear), sum(update.down @ update.up for update in updates) / len(updates)
    merged = (weight.T + change).T.to(weight.dtype).contiguous()
    return partial(nn.functional.linear, weight=merged, bias=linear.bias)


def _is_linear(part: nn.Module) -> bool:
    return isinstance(part, nn.Linear) or type(part).__name__ == "Conv1D"  # GPT-2's linear map


def _read_matrix(linear: nn.Module) -> Tensor:
    """[outputs, inputs]"""
    weight = linear.get_parameter("weight")
    return weight if isinstance(linear, nn.Linear) else weight.T
