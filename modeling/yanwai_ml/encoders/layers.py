"""Run a Hugging Face model with some of its parts replaced or left out.

The model's own `forward` still prepares the masks and positions and applies any last norm, so nothing here depends on
an architecture. A layer that is left out hands on its input.
"""

import copy
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import torch
from torch import Tensor, nn

StandIns = Mapping[nn.Module, Callable[..., Any]]  # parts of a model, and what each calls instead of its `forward`


def vary(model: Any, stand_ins: StandIns) -> Any:
    """Another model on the same weights. `model` stays as it is, so that several threads can run either."""
    twins: dict[int, Any] = {id(tensor): tensor for tensor in (*model.parameters(), *model.buffers())}
    varied = copy.deepcopy(model, twins)
    for part, function in stand_ins.items():
        twins[id(part)].forward = function
    return varied


def find_layers(model: Any) -> list[nn.Module]:
    """Its stack of layers from the bottom up, or none if it has no such stack."""
    depth = model.config.get_text_config().num_hidden_layers
    stacks = (module for module in model.modules() if isinstance(module, nn.ModuleList) and len(module) == depth)
    return list(next(stacks, []))


class _Halfway(Exception):
    """Carries the lower half's states out of the model."""


def _stop(states: Tensor, *_: Any, **__: Any) -> NoReturn:
    raise _Halfway(states)


class Halves:
    """A model cut in the middle of its layers."""

    def __init__(self, model: Any) -> None:
        self.model, layers = model, find_layers(model)
        self.lower, self.upper = layers[: len(layers) // 2], layers[len(layers) // 2 :]
        self._beside: int | None = None  # how many values a layer returns beside its states, if it returns a tuple

    def is_faithful(self, tokens: Tensor) -> bool:
        """Whether the halves together give what the whole model gives. Call it before making either."""
        if not self.upper:
            return False

        def note(layer: nn.Module, inputs: Any, output: Any) -> None:
            self._beside = len(output) - 1 if isinstance(output, tuple | list) else None

        with torch.no_grad():
            with self.upper[0].register_forward_hook(note):
                whole = self.model(input_ids=tokens, attention_mask=(mask := torch.ones_like(tokens))).last_hidden_state
            try:
                return torch.allclose(self.make_upper({})(self.make_lower({})(tokens), mask), whole, 0.02, 0.02)
            except (TypeError, ValueError, IndexError, AttributeError, RuntimeError):
                return False

    def make_lower(self, stand_ins: StandIns) -> Callable[[Tensor], Tensor]:
        """Token ids [texts, tokens], unpadded → the states that enter the upper half, [texts, tokens, width]."""
        model = vary(self.model, {**stand_ins, self.upper[0]: _stop})

        def run(tokens: Tensor) -> Tensor:
            try:
                model(input_ids=tokens, attention_mask=torch.ones_like(tokens))
            except _Halfway as halfway:
                states: Tensor = halfway.args[0]
                return states
            raise ValueError("The model does not run its layers as modules.")

        return run

    def make_upper(self, stand_ins: StandIns) -> Callable[[Tensor, Tensor], Tensor]:
        """The lower half's states and their mask → the last hidden states. Gradients flow. For one thread at a time."""

        def hand_on(states: Tensor, *_: Any, **__: Any) -> Any:
            return states if self._beside is None else (states, *[None] * self._beside)

        model = vary(self.model, {**stand_ins, **dict.fromkeys(self.lower, hand_on)})
        entry = find_layers(model)[len(self.lower)]

        def run(states: Tensor, mask: Tensor) -> Tensor:
            with entry.register_forward_pre_hook(lambda _, given: (states.to(given[0].dtype), *given[1:])):
                last: Tensor = model(input_ids=torch.zeros_like(mask), attention_mask=mask).last_hidden_state
            return last

        return run
