"""Columns sorted into bins, on which trees are grown."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from datasim.core.shape import Array

MOST_BINS = 256


class Binned(NamedTuple):
    """One row a column. A column with few enough distinct values has a bin for each."""

    bins: NDArray[np.uint8]
    lows: Array
    highs: Array
    asked: Array
    """The rows to predict."""

    @classmethod
    def of(cls, train: Array, asked: Array, most: int = MOST_BINS) -> "Binned":
        bins = np.empty(train.T.shape, np.uint8)
        lows, highs = np.full((2, len(bins), most), np.inf)
        for at, column in enumerate(train.T):
            levels, places, counts = np.unique(column, return_inverse=True, return_counts=True)
            starts = np.arange(len(levels))
            if len(levels) > most:
                # Half the cuts fall in the widest gaps, so that a small cluster keeps its bin.
                shares = np.linspace(0, len(column), most // 2, endpoint=False)
                widest = np.argsort(-np.diff(levels), kind="stable")[: most // 2] + 1
                starts = np.union1d(np.searchsorted(counts.cumsum(), shares, "right"), widest)
            bins[at] = np.searchsorted(starts, places, "right") - 1
            lows[at, : len(starts)] = levels[starts]
            highs[at, : len(starts)] = np.maximum.reduceat(levels, starts)
        return cls(bins, lows, highs, np.ascontiguousarray(asked.T))
