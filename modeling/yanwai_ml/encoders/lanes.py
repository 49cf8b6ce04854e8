"""Run several batches at once, each on a share of the processor's cores.

A tenth of a pass is Python and small operations, during which one batch alone would leave all cores but one idle.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch

_MOST_LANES = 4  # More would wait for one another's turn at the interpreter.
_BATCHES_PER_LANE = 4  # With fewer, the lanes that finish first idle for longer than the others gain.

Batch = TypeVar("Batch")
Result = TypeVar("Result")


def map_in_lanes(run: Callable[[Batch], Result], batches: Sequence[Batch], device: torch.device) -> Iterator[Result]:
    """`map(run, batches)`. Until it is used up or closed, torch has one lane's share of the threads."""
    threads = torch.get_num_threads()
    most = min(_MOST_LANES, len(batches) // _BATCHES_PER_LANE) if device.type == "cpu" else 1
    lanes = max((count for count in range(1, most + 1) if threads % count == 0), default=1)
    if lanes == 1:
        yield from map(run, batches)
        return
    torch.set_num_threads(threads // lanes)  # A new thread starts with the number that was set last.
    try:
        with ThreadPoolExecutor(lanes) as pool:
            yield from pool.map(run, batches)
    finally:
        torch.set_num_threads(threads)
