"""How far the dependence between neighbouring samples reaches."""

from dataclasses import dataclass, replace

import numpy as np

from datasim.core.shape import STEP, Indices
from datasim.data.dataset import Dataset
from datasim.data.hashing import in_random_order, sample_hashes
from datasim.verdict.resampling.memory import sample_memory
from datasim.verdict.resampling.overlap import Traces, cutting_order

SORTED_SHARE = 1 / 40
"""Separate samples whose memory passes this share of their number were sorted, not recorded so."""
FEWEST_SERIES, MOST_SERIES = 5, 128
"""Fewer cannot give a small p-value if kept whole; more fit several into each stretch."""


@dataclass(frozen=True, eq=False)
class Sampled:
    """A dataset in the order in which stretches are cut from it."""

    data: Dataset
    overlap: float = 1.0
    """How many windows hold each step: 1 if none overlap."""
    memory: float = 0.0
    """Over how many samples separate samples resemble each other: 0 if they do not."""
    series: Indices | None = None
    """The bounds of the separate series, such as entities, that the windows were cut from."""

    @property
    def reach(self) -> float:
        return max(self.overlap, self.memory, 1.0)

    def with_data(self, data: Dataset) -> "Sampled":
        return replace(self, data=data, series=self.series if len(data) == len(self.data) else None)


def sampled(data: Dataset) -> Sampled:
    """Put overlapping windows back in their order, and independent samples in a random one."""
    steps = data.shape[STEP].size if STEP in data.shape else 1
    traces = Traces.of(data) if steps > 1 and len(data) > 1 else None
    data = replace(data, hashes=traces.hashes if traces else sample_hashes(data))
    order, overlap = cutting_order(data, traces) if traces else (None, 1.0)
    if traces and overlap > 1:
        if order is not None:
            data = data.taking(order)
            traces = Traces.of(data)
        return Sampled(data, overlap, series=_several(traces.series_bounds(steps)))
    memory = sample_memory(data)
    if 0 < memory <= SORTED_SHARE * len(data):
        return Sampled(data, memory=memory)
    return Sampled(in_random_order(data))


def _several(bounds: Indices) -> Indices | None:
    """The bounds, if no few series hold most of the windows."""
    shares = np.diff(bounds) / bounds[-1]
    are_several = round(1 / (shares @ shares)) >= FEWEST_SERIES
    return bounds if are_several and len(shares) <= MOST_SERIES else None


def even_bounds(count: int, pieces: int) -> Indices:
    """The bounds of `pieces` runs, as equal as can be, that cover `count` items."""
    return np.arange(pieces + 1) * count // pieces
