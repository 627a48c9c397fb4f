"""Timing our code beside a peer's, in turns, so that both meet the same load."""

import statistics
import time
import tracemalloc
from collections.abc import Callable

Work = Callable[[], object]

SECONDS_PER_TURN = 0.15
TURNS = 3


def median_seconds(*works: Work) -> list[float]:
    """The median time of each, warm."""
    times: list[list[float]] = [[] for _ in works]
    for work in works:
        work()
    for _ in range(TURNS):
        for work, taken in zip(works, times, strict=True):
            # BLAS threads spin for a while after a call, and would slow whoever comes next.
            time.sleep(0.1)
            end = time.perf_counter() + SECONDS_PER_TURN
            while (start := time.perf_counter()) < end:
                work()
                taken.append(time.perf_counter() - start)
    return [statistics.median(taken) for taken in times]


def peak_megabytes(work: Work) -> float:
    """The most that Python and NumPy hold at once during `work`."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6
