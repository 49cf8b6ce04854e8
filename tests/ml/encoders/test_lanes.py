import threading
import time

import pytest
import torch

from yanwai_ml.encoders.lanes import map_in_lanes

CPU = torch.device("cpu")


@pytest.fixture(autouse=True)
def _four_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(4)
    yield
    torch.set_num_threads(before)


@pytest.mark.parametrize(("batches", "lanes"), [(1, 1), (7, 1), (8, 2), (12, 2), (40, 4)])
def test_lanes_share_the_threads_and_keep_the_order(batches, lanes):
    together = threading.Barrier(lanes, timeout=30)

    def run(batch):
        together.wait()
        return batch, torch.get_num_threads()

    assert list(map_in_lanes(run, range(batches), CPU)) == [(batch, 4 // lanes) for batch in range(batches)]
    assert torch.get_num_threads() == 4


def test_work_that_is_given_up_stops_and_gives_the_threads_back():
    begun = []
    results = map_in_lanes(lambda batch: (begun.append(batch), time.sleep(0.02)), range(2000), CPU)
    next(results)
    results.close()
    assert len(begun) < 2000
    assert torch.get_num_threads() == 4
