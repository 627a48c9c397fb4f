"""Any column of a table as scores that can be correlated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from datasim.blocks.marks import level_table, looked_up
from datasim.blocks.tables import quantile_edges
from datasim.core.shape import Array

RANK_BINS = 128


class Score(NamedTuple):
    """A column as ranks, or one level of a category as a mark; either of mean 0 and spread 1."""

    column: int
    level: float | None
    edges: Array
    by_bin: Array

    @classmethod
    def of_ranks(cls, column: int, rising: Array) -> "Score":
        edges = np.unique(quantile_edges(rising, np.arange(1, RANK_BINS) / RANK_BINS))
        counts = np.diff(rising.searchsorted(edges, "right"), prepend=0, append=len(rising))
        return cls(column, None, edges, _standard_ranks(counts / len(rising)))

    @classmethod
    def of_level(cls, column: int, known: Array, level: float) -> "Score":
        share = np.count_nonzero(known == level) / len(known)
        absent, there = _standard_ranks(np.array([1 - share, share]))
        return cls(column, level, *level_table(np.array([level]), there, absent))


def scored(columns: Array, scores: Sequence[Score]) -> Array:
    """A row for each score, from a row for each column. A gap scores 0."""
    return np.array([looked_up(columns[s.column], s.edges, s.by_bin, 0.0) for s in scores])


def _standard_ranks(shares: Array) -> Array:
    ranks = np.cumsum(shares) - shares / 2 - 0.5
    spread = np.sqrt(shares @ ranks**2)
    return np.asarray(ranks / spread if spread > 1e-9 else 0 * ranks)
