"""Keep a model from learning that a text which reads like an LLM's is of a rare class.

Rewrites are made of rare classes alone, so their style gives the label away in train, and real posts never have it.
In training each row's logits therefore get a hint of what its style gives away, and the model is left to learn the
rest. Predictions get no hint.
"""

from collections import defaultdict

import torch
from torch import Tensor

from yanwai_ml.correction import log_shares
from yanwai_ml.encoders.whitening import whiten
from yanwai_ml.leaks import measure_chance
from yanwai_ml.linear import Readout, fit_linear
from yanwai_ml.task import Task

_DOUBT = 0.05  # of a hint. With none, rewrites that are all of one class would teach nothing.
_FALSE_ALARMS = 0.01  # the risk that an original is taken for a rewrite
_COMPARED_TOGETHER = 1024  # rows of one author and label; a limit keeps the work linear


def find_rewrites(task: Task, pooled: Tensor) -> Tensor:
    """Whether each train row is a rewrite. `pooled` holds their mean states.

    Where rewrites are unmarked, they are the rows that are closer than chance allows to an earlier one of the same
    author and label.
    """
    rows = task.train.rows
    if task.marks_rewrites:
        return torch.tensor([bool(row.get("source_id")) for row in rows])
    kin = defaultdict(list)
    for place, row in enumerate(rows):
        kin[row["user_id"], row["label"]].append(place)
    vectors, found = whiten(pooled), torch.zeros(len(rows), dtype=torch.bool)
    chance = measure_chance(vectors, task.train.gold)
    for places in kin.values():
        for part in torch.tensor(places).split(_COMPARED_TOGETHER):
            closest = (vectors[part] @ vectors[part].T).tril(-1).amax(1)
            found[part[1:]] = (closest >= chance.bar(torch.arange(len(part)), _FALSE_ALARMS))[1:]
    return found


def hint_classes(task: Task, pooled: Tensor, rewrites: Tensor) -> Tensor:
    """What to add to each train row's logits, [rows, labels]: what being, and reading like, a rewrite tells of it."""
    gold, labels = task.train.gold, len(task.prior.labels)
    if not rewrites.any() or rewrites.all():
        return torch.zeros(len(gold), labels)
    signs = (rewrites + _measure_style(pooled, gold, rewrites.long(), labels))[:, None]
    matrix, bias = fit_linear(signs.numpy(), gold, task.weights, labels, freedom=10)
    usual = log_shares(gold.bincount(task.weights, labels))
    return (signs @ matrix + bias).softmax(1).lerp(usual.exp(), _DOUBT).log() - usual


def _measure_style(pooled: Tensor, gold: Tensor, kinds: Tensor, labels: int) -> Tensor:
    """The log odds that each row is a rewrite. Within a class both kinds weigh the same, so its topic says nothing."""
    counts = (kinds * labels + gold).bincount(None, 2 * labels).view(2, labels)
    weights = counts.amin(0)[gold] / counts[kinds, gold]
    if not weights.any():
        return torch.zeros(len(gold))
    judge = Readout(pooled.shape[1], 2)
    judge.fit(pooled.clone(), kinds, weights, freedom=3)
    odds: Tensor = judge(pooled).diff()[:, 0]
    return odds
