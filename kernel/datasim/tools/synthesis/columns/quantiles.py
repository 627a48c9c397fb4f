"""A distribution as a few points of its quantile function."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from datasim.core.shape import Array, Indices

ROWS_PER_KNOT = 4
MOST_KNOTS = 2000
FEWEST_TIED = 3


@dataclass(frozen=True, eq=False)
class Quantiles:
    """Linear between its knots, and flat across a value that many rows share."""

    shares: Array
    values: Array

    @classmethod
    def of(cls, levels: Array, counts: Indices, records: Indices) -> "Quantiles":
        """From sorted distinct values, with the rows and the separate records that have each."""
        ends, total = np.cumsum(counts), int(counts.sum())
        spacing = max(ROWS_PER_KNOT, total // MOST_KNOTS)
        is_tied = records >= max(FEWEST_TIED, total // MOST_KNOTS)
        from_an_end = np.minimum(ends - counts, total - ends)
        # Tails change fast, so their knots lie closer.
        step = np.minimum(spacing, 1 + from_an_end // ROWS_PER_KNOT)
        is_knot = is_tied | (ends // step > (ends - counts) // step)
        # A knot lies between two real values, unless it is at a shared one or at an end.
        is_between = is_knot & ~is_tied & (ends < total)
        is_end = ~is_tied & (from_an_end == 0)
        middles = (levels + np.append(levels[1:], levels[-1])) / 2
        kept = np.column_stack([is_tied, is_end, is_tied, is_between])
        ranks = np.column_stack([ends - counts, ends - counts / 2, ends, ends])
        return cls(ranks[kept] / total, np.column_stack([levels, levels, levels, middles])[kept])

    def at(self, shares: Array) -> Array:
        return np.interp(shares, self.shares, self.values)

    def at_scores(self, scores: Array) -> Array:
        return self.at(ndtr(scores))

    def scores(self, values: Array) -> Array:
        """Normal scores; a shared value gets that of its middle row."""
        # Interpolating is several times quicker in order.
        values, places = np.unique(values.clip(*self.values[[0, -1]]), return_inverse=True)
        up_to = np.interp(values, self.values, self.shares)
        below = np.interp(-values, -self.values[::-1], self.shares[::-1])
        return np.asarray(ndtri(((up_to + below) / 2).clip(1e-9, 1 - 1e-9))[places])
