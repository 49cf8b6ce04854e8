"""The training loop that every model with gradient steps shares."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from yanwai_ml.checkpoints import Checkpoint
from yanwai_ml.correction import merit
from yanwai_ml.metrics import score
from yanwai_ml.models import Classifier, Schedule
from yanwai_ml.problems import Problem
from yanwai_ml.task import Task

Epoch = dict[str, float]  # epoch (from 1), train_loss, validation_loss, validation_macro_f1

_MOST_EPOCHS = 25


@dataclass
class Fit:
    epochs: list[Epoch] = field(default_factory=list)
    best_epoch: int | None = None
    best_rank: list[float] = field(default_factory=list)


def fit(
    model: Classifier,
    task: Task,
    on_epoch: Callable[[Epoch], object] = lambda epoch: None,
    checkpoint: Checkpoint | None = None,
) -> Fit:
    """Train `model`, and leave in it the weights of the best epoch on validation. Go on from `checkpoint`, if any."""
    if not (schedule := model.schedule):
        return Fit()
    chances = model.draw_chances(task)
    drawn = len(task.train.rows) if chances is None else math.ceil(chances.sum())
    steps = math.ceil(drawn / schedule.batch_size)
    epochs = max(schedule.epochs, min(_MOST_EPOCHS, math.ceil(schedule.fewest_steps / steps)))
    optimizer = make_optimizer(model.group_weights(), schedule)
    rates = [group["lr"] for group in optimizer.param_groups]
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    lengths = torch.tensor([len(row["text"]) for row in task.train.rows])
    targets = task.train.shares if schedule.on_votes else task.train.gold

    saved = checkpoint.load() if checkpoint else None
    fitted, best = (Fit(**saved[1]), _unpack(saved[0], weights, optimizer)) if saved else (Fit(), [])
    for finished in fitted.epochs:
        on_epoch(finished)
    for epoch in range(len(fitted.epochs) + 1, epochs + 1):
        if schedule.patience and epoch - (fitted.best_epoch or 0) > schedule.patience:
            break
        model.train()
        total = 0.0
        batches = _shuffle_batches(_draw(len(lengths), chances, drawn), lengths, schedule)
        for step, batch in enumerate(batches, (epoch - 1) * steps):
            task.progress("Training", step, epochs * steps)
            for group, rate in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate if schedule.is_steady else rate * _rise_and_fall(step, epochs * steps)
            logits = model([task.train.rows[place] for place in batch.tolist()])
            if model.hints is not None:
                logits = logits + model.hints[batch].to(logits.device)
            total += take_step(logits, targets[batch], optimizer, schedule.label_smoothing) * len(batch)
        loss, scores = judge(model.validate(task), task, model.prior_reach)
        if not math.isfinite(total + loss):
            raise Problem("Training diverged: the loss is no longer a number. Try another encoder or seed.")
        losses = {"train_loss": total / drawn, "validation_loss": loss}
        fitted.epochs.append({"epoch": epoch, **losses, "validation_macro_f1": scores["macro_f1"]})
        if (rank := [-loss] if schedule.by_loss else [merit(scores), -loss]) > fitted.best_rank:
            fitted.best_rank, fitted.best_epoch, best = rank, epoch, [weight.detach().clone() for weight in weights]
        if checkpoint:
            checkpoint.save(_pack(weights, best, optimizer), asdict(fitted))
        on_epoch(fitted.epochs[-1])
    for weight, kept in zip(weights, best, strict=True):
        weight.data.copy_(kept)
    return fitted


def make_optimizer(weights: Sequence[Tensor] | Sequence[dict[str, Any]], schedule: Schedule) -> torch.optim.Optimizer:
    """Adam, whose weight decay is the R(θ) of Eq. 13."""
    return torch.optim.AdamW(weights, schedule.learning_rate, weight_decay=schedule.weight_decay, fused=True)


def take_step(logits: Tensor, gold: Tensor, optimizer: torch.optim.Optimizer, smoothing: float = 0) -> float:
    """Descend Eq. 13, the mean cross-entropy of the softmax of Eq. 12, and return it.

    Logits [heads, rows, labels] come from several heads, each of which is judged on its own.
    """
    heads = logits.reshape(-1, *logits.shape[-2:])
    loss = cross_entropy(
        heads.flatten(0, 1), torch.cat([gold.to(logits.device)] * len(heads)), label_smoothing=smoothing
    )
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return loss.item()


def judge(logits: Tensor, task: Task, reach: int = 1) -> tuple[float, dict[str, Any]]:
    """The loss and the scores of the validation rows' logits, once corrected for the prior."""
    prior, gold = task.prior, task.validation.gold
    learnable = prior.trained[gold] > 0  # The loss on a class that train lacks can only rise, and would drown the rest.
    loss = cross_entropy((logits + prior.offsets(1))[learnable], gold[learnable]).item()
    guesses = (logits + prior.offsets(prior.choose_strength(logits, gold, reach))).argmax(1)
    return loss, score(task.validation.accept(guesses), guesses, prior.labels)


def _rise_and_fall(step: int, steps: int) -> float:
    return min((step + 1) / (0.05 * steps), 1 - step / steps)


def _draw(rows: int, chances: Tensor | None, size: int) -> Tensor:
    """An epoch's rows in random order: all, or `size` of them, each about as often as its chance (Poisson order)."""
    if chances is None:
        return torch.randperm(rows)
    return (torch.rand(rows) / chances).argsort(stable=True)[:size][torch.randperm(size)]


def _shuffle_batches(rows: Tensor, lengths: Tensor, schedule: Schedule) -> list[Tensor]:
    """Random batches whose texts are alike in length, so that little of each is padding."""
    pools = rows.split(schedule.batch_size * schedule.sorted_together)
    batches = [batch for pool in pools for batch in pool[lengths[pool].argsort(stable=True)].split(schedule.batch_size)]
    return [batches[place] for place in torch.randperm(len(batches))]


def _pack(weights: Sequence[Tensor], best: Sequence[Tensor], optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    tensors = {"random": torch.get_rng_state()}
    if (device := weights[0].device).type != "cpu":
        tensors["random_on_device"] = torch.get_device_module(device).get_rng_state()
    for place, weight in enumerate(weights):
        tensors |= {f"weight.{place}": weight, f"best.{place}": best[place]}
        tensors |= {f"adam.{place}.{name}": moment for name, moment in optimizer.state[weight].items()}
    return tensors


def _unpack(tensors: dict[str, Tensor], weights: Sequence[Tensor], optimizer: torch.optim.Optimizer) -> list[Tensor]:
    """Put back what `_pack` took, and return the best weights so far."""
    torch.set_rng_state(tensors["random"])
    if "random_on_device" in tensors:
        torch.get_device_module(weights[0].device).set_rng_state(tensors["random_on_device"])
    moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
    for key, tensor in tensors.items():
        if key.startswith("adam."):
            _, number, name = key.split(".")
            moments[int(number)][name] = tensor
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
    for place, weight in enumerate(weights):
        weight.data.copy_(tensors[f"weight.{place}"])
    return [tensors[f"best.{place}"] for place in range(len(weights))]
