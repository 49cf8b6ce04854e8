"""Run any Hugging Face encoder or causal language model, frozen: the paper's LLM(s)."""

import copy
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, Literal

import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from yanwai_ml.encoders.int8 import Int8Map, quantise
from yanwai_ml.encoders.lanes import map_in_lanes
from yanwai_ml.encoders.layers import Halves, StandIns, vary
from yanwai_ml.hardware import ARITHMETICS, pick_arithmetic, pick_device
from yanwai_ml.hub import ModelFiles
from yanwai_ml.problems import Problem

MAX_TOKENS = 128  # the paper's N
BLANK = "\ue000"  # marks the word that a cloze leaves out
DEPTHS = (0, 0.5, 0.75, 1)  # how far up the layers lie whose means are kept

Kind = Literal["tokens", "pooled", "cloze", "lower", "layered"]

_BATCH_TOKENS = {"cpu": 1024, "mps": 4096, "cuda": 16384}
_SORTED_TOGETHER = 16384
_SAMPLE = "今天下雨了，只好等。 It rained, so I waited."


class FrozenEncoder:
    """The weights load on first use, so that work on a warm cache never pays for them."""

    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        self.device = pick_device()
        self.arithmetic = pick_arithmetic(self.device)

    @property
    def fingerprint(self) -> str:
        """Everything but the text that the features depend on."""
        return f"{self.files.revision}-{self.device.type}-{self.arithmetic}-{MAX_TOKENS}"

    @cached_property
    def halves(self) -> Halves:
        halves, tokens = Halves(self._loaded[1]), torch.tensor(self._tokenize(["a b c d"], False), device=self.device)
        if not halves.is_faithful(tokens):
            raise Problem(
                "The layers of %(name)s cannot be fine-tuned. Use rappie-fast, or another encoder.",
                name=self.files.name,
            )
        return halves

    def varied(self, stand_ins: StandIns) -> "FrozenEncoder":
        """This encoder with some parts replaced. It has the same fingerprint, so keep it from the cache."""
        model = vary(self._loaded[1], {**self._int8_maps, **stand_ins})
        (varied := copy.copy(self))._whole = model
        return varied

    def encode(self, texts: Sequence[str], kind: Kind = "tokens") -> Iterator[tuple[list[int], Tensor]]:
        """Yield batches of (places in `texts`, states [texts, rows, width] in float16). `Features` has the kinds."""
        for start in range(0, len(texts), _SORTED_TOGETHER):
            tokens = self._tokenize(texts[start : start + _SORTED_TOGETHER], kind == "cloze")
            batches = batch_by_length([len(ids) for ids in tokens], self.device)
            inputs = [torch.tensor([tokens[place] for place in batch]) for batch in batches]
            run = self._lower if kind == "lower" else partial(_run_whole, self._whole, kind == "layered")
            found = map_in_lanes(partial(self._run, run, kind), inputs, self.device)
            yield from zip(([start + place for place in batch] for batch in batches), found, strict=True)

    def _tokenize(self, texts: Sequence[str], cloze: bool) -> list[list[int]]:
        tokenizer, _ = self._loaded
        tokenizer.truncation_side = "left" if cloze else "right"
        if cloze:  # A causal model has no mask token: its text stops where the blank was.
            mask, parts = tokenizer.mask_token, (text.rpartition(BLANK) for text in texts)
            texts = [before + mask + after if mask else before for before, _, after in parts]
        valid = [text.encode(errors="replace").decode() for text in texts]  # half an emoji would stop the tokenizer
        tokens = tokenizer(valid, truncation=True, max_length=min(MAX_TOKENS, tokenizer.model_max_length))["input_ids"]
        return [ids or [tokenizer.eos_token_id or 0] for ids in tokens]  # a causal model adds no token of its own

    def _read_blanks(self, tokens: Tensor, states: Tensor) -> Tensor:
        mask = self._loaded[0].mask_token_id
        from_end = (tokens.flip(1) == (-1 if mask is None else mask)).int().argmax(1)  # 0 where there is no mask
        return states[torch.arange(len(states)), -1 - from_end, None]

    def _run(self, run: Callable[[Tensor], Tensor], kind: Kind, tokens: Tensor) -> Tensor:
        with torch.no_grad():
            states = run(tokens.to(self.device)).to("cpu", torch.float16).nan_to_num()
        return self._read_blanks(tokens, states) if kind == "cloze" else states

    @cached_property
    def _whole(self) -> Any:
        return vary(self._loaded[1], self._int8_maps)

    @cached_property
    def _lower(self) -> Callable[[Tensor], Tensor]:
        return self.halves.make_lower(self._int8_maps)

    @cached_property
    def _int8_maps(self) -> dict[nn.Module, Int8Map]:
        """For frozen passes alone: the layers that are fine-tuned stay in float32."""
        if self.arithmetic != "int8":
            return {}
        return quantise(self._loaded[1], torch.tensor(self._tokenize([_SAMPLE], False)))

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        from transformers import AutoModel, AutoTokenizer, logging

        logging.set_verbosity_error()  # It would list the language-model head that is left out on purpose.
        logging.disable_progress_bar()
        safe = {"local_files_only": True, "trust_remote_code": False}
        dtype = ARITHMETICS[self.arithmetic]
        try:
            # Loading draws random numbers, which must not make a cold cache train differently from a warm one.
            with torch.random.fork_rng(devices=[]):
                tokenizer = AutoTokenizer.from_pretrained(self.files.folder, **safe)
                model = AutoModel.from_pretrained(self.files.folder, dtype=dtype, use_safetensors=True, **safe)
        except (OSError, ValueError, ImportError, SafetensorError) as error:
            raise Problem(
                "Could not load %(name)s as an encoder. Models that bring their own code are never run. (%(reason)s)",
                name=self.files.name,
                reason=str(error).partition("\n")[0][:200],
            ) from error
        model.config.use_cache = False
        if model.config.is_encoder_decoder:
            model = model.get_encoder()
        return tokenizer, model.to(self.device).eval().requires_grad_(False)


def _run_whole(model: Any, layered: bool, tokens: Tensor) -> Tensor:
    output = model(input_ids=tokens, attention_mask=torch.ones_like(tokens), output_hidden_states=layered)
    states: Tensor = output.last_hidden_state
    if not layered:
        return states
    layers, depth = output.hidden_states, len(output.hidden_states) - 1
    return torch.cat([*(layers[round(depth * part)].mean(1, keepdim=True) for part in DEPTHS), states], 1)


def batch_by_length(lengths: Sequence[int], device: torch.device) -> list[list[int]]:
    """Batches of places, each of exactly one length. No work goes into padding, and padding cannot change a result.

    The largest come first, so that the lanes finish together.
    """
    by_length: dict[int, list[int]] = defaultdict(list)
    for place, length in enumerate(lengths):
        by_length[length].append(place)
    batches: list[list[int]] = []
    for length, places in by_length.items():
        size = max(1, _BATCH_TOKENS[device.type] // length)
        batches += [places[first : first + size] for first in range(0, len(places), size)]
    return sorted(batches, key=lambda batch: -len(batch) * lengths[batch[0]])
