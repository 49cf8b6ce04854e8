"""Finding rewrites, and the hints that keep their style from standing for a class, on invented states."""

import pytest
import torch

from yanwai_ml.linear import Readout
from yanwai_ml.release import write_release
from yanwai_ml.rewrites import find_rewrites, hint_classes
from yanwai_ml.task import read_task

LABELS = ("neutral", "sad", "fear")
STYLE = 0  # the feature that rewriting raises


def invent(folder, seed, *, marked, rewritten=(1, 2), authors=True):
    """300 originals, whose class is a weak signal, and then two rewrites of each one of the `rewritten` classes."""
    torch.manual_seed(seed)
    gold = torch.arange(300) % 3
    states = torch.randn(300, 64) + torch.nn.functional.one_hot(gold + 1, 64)
    sources = torch.tensor([place for place in range(300) if gold[place] in rewritten] * 2, dtype=torch.long)
    copies = states[sources] + 0.3 * torch.randn(len(sources), 64)
    copies[:, STYLE] += 3
    rows = [
        {"id": str(place), "text": "a", "label": LABELS[gold[source]], "user_id": f"u{source % 20}" * authors or None}
        | ({"source_id": str(source)} if marked and place != source else {})
        for place, source in enumerate([*range(300), *sources.tolist()])
    ]
    scheme = [{"name": name} for name in LABELS]
    release = write_release(folder, {"train": rows, "validation": rows[:9]}, scheme=scheme, card="")
    return read_task(release, {}, print), torch.cat([states, copies])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("authors", [True, False])
def test_unmarked_rewrites_are_found(tmp_path, seed, authors):
    found = find_rewrites(*invent(tmp_path, seed, marked=False, authors=authors)).float()
    assert found[:300].mean() < 0.05
    assert found[300:].mean() > 0.95


def test_marked_rewrites_are_taken_as_marked(tmp_path):
    task, states = invent(tmp_path, 0, marked=True)
    assert find_rewrites(task, torch.ones_like(states)).tolist() == [False] * 300 + [True] * 400


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("rewritten", [(1, 2), (2,)])
def test_with_hints_a_model_leans_less_on_style_and_still_learns_the_class(tmp_path, seed, rewritten):
    task, states = invent(tmp_path, seed, marked=True, rewritten=rewritten)
    hints, towards_fear = hint_classes(task, states, find_rewrites(task, states)), []
    for given in (None, hints):
        readout = Readout(64, 3)
        readout.fit(states.clone(), task.train.gold, task.weights, freedom=2, hints=given)
        towards_fear.append(readout.matrix[:, 2] - readout.matrix[:, 0])
    plain, hinted = towards_fear
    assert hinted[STYLE].abs() < plain[STYLE] / 2
    assert hinted[3] > plain[3] * 0.6


def test_with_no_rewrites_there_is_no_hint(tmp_path):
    task, states = invent(tmp_path, 0, marked=True, rewritten=())
    assert not hint_classes(task, states, torch.zeros(300, dtype=torch.bool)).any()
