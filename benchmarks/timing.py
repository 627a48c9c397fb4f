"""Timing our code beside a peer's, in turns, so that both meet the same load."""

import os
import statistics
import time
import tracemalloc
from collections.abc import Callable

Work = Callable[[], object]

CLOCK = time.process_time if os.environ.get("BENCHMARK_CPU_TIME") else time.perf_counter
"""On a busy machine, processor time is the steadier figure."""
SECONDS_PER_TURN = 0.08
TURNS = 3
LONG_SECONDS = 3
"""Work that takes longer varies little, and gets one turn."""


def median_seconds(*works: Work) -> list[float]:
    """The median time of each, warm."""
    times: list[list[float]] = [[] for _ in works]
    for work in works:
        work()
    for _ in range(TURNS):
        for work, taken in zip(works, times, strict=True):
            if taken and taken[0] > LONG_SECONDS:
                continue
            # BLAS threads spin for a while after a call, and would slow whoever comes next.
            time.sleep(0.1)
            end = CLOCK() + SECONDS_PER_TURN
            while (start := CLOCK()) < end:
                work()
                taken.append(CLOCK() - start)
    return [statistics.median(taken) for taken in times]


def peak_megabytes(work: Work) -> float:
    """The most that Python and NumPy hold at once during `work`."""
    tracemalloc.start()
    work()
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / 1e6
