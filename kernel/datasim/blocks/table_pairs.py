"""How every two columns of a table go together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from datasim.blocks.tables import Structure, level_rule, present, quantile_edges
from datasim.blocks.transposing import transposed
from datasim.core.columns import commonest
from datasim.core.compiled import kernel, plain
from datasim.core.learner import Learner
from datasim.core.phrases import listed, two_places
from datasim.core.quantity import Cell, Quantity
from datasim.core.shape import Array, Axis, Indices, Shape

HALVINGS = 7
RANK_BINS = 1 << HALVINGS
MOST_LEVELS = 8
MOST_SCORES = 160
MOST_PAIRS = 10_000


class Score(NamedTuple):
    """A column as ranks, or one level of a category as a mark; either of mean 0 and spread 1."""

    column: int
    level: float | None
    edges: Array
    """The upper edges of `RANK_BINS` bins, the spare ones infinite."""
    by_bin: Array

    @classmethod
    def of_ranks(cls, column: int, rising: Array) -> "Score":
        edges = np.append(quantile_edges(rising, np.arange(1, RANK_BINS) / RANK_BINS), np.inf)
        counts = np.diff(rising.searchsorted(edges, "right"), prepend=0)
        return cls(column, None, edges, _standard_ranks(counts / len(rising)))

    @classmethod
    def of_level(cls, column: int, known: Array, level: float) -> "Score":
        """The second bin holds that level alone."""
        share = np.count_nonzero(known == level) / len(known)
        absent, there = _standard_ranks(np.array([1 - share, share]))
        edges, by_bin = np.full(RANK_BINS, np.inf), np.full(RANK_BINS, absent)
        edges[:2], by_bin[1] = (np.nextafter(level, -np.inf), level), there
        return cls(column, level, edges, by_bin)


class PairState(NamedTuple):
    scores: list[Score]
    firsts: Indices
    seconds: Indices
    correlations: Array


class Pairs(Structure, Learner[PairState]):
    """Give each row's contribution to the rank correlation of every two columns.

    The difference between two tables' means is about that between their correlations. A category
    counts as one column for each of its commonest levels. Of more than 10,000 pairs, the most
    correlated are kept.

    Shape: (sample, feature) -> (sample, pair)
    Formula: y[a, b] = the row's share in the correlation of the ranks of columns a and b
    Example: flatten | pairs | shift
    """

    always_finite = True

    def shape(self, shape: Shape) -> Shape:
        counts = self._score_counts(shape)
        pairs = (sum(counts) ** 2 - sum(count**2 for count in counts)) // 2
        return Shape((shape.axes[0], Axis("pair", min(pairs, MOST_PAIRS))))

    def learn(self, values: Array, shape: Shape) -> PairState:
        scores = []
        for at, (count, known) in enumerate(
            zip(self._score_counts(shape), map(present, transposed(values)), strict=True)
        ):
            if self.columns(shape).column(at).is_ordered:
                scores.append(Score.of_ranks(at, np.sort(known)))
            else:
                levels = np.resize(commonest(known)[0], count)
                scores += [Score.of_level(at, known, level) for level in levels]
        table = _scored(values, scores)
        # Rounding lets columns that are copies of each other cancel exactly.
        products = (table.T @ table / len(values)).round(12)
        owners = np.array([score.column for score in scores])
        firsts, seconds = np.nonzero(owners[:, np.newaxis] < owners)
        kept = np.sort(np.argsort(-abs(products[firsts, seconds]), kind="stable")[:MOST_PAIRS])
        return PairState(scores, firsts[kept], seconds[kept], products[firsts, seconds][kept])

    def apply(self, state: PairState, values: Array, shape: Shape) -> Array:
        table = _scored(values, state.scores)
        return _contributions(table, state.firsts, state.seconds, state.correlations)

    def learnt_quantity(self, state: PairState, of: Quantity, cell: Cell, shape: Shape) -> Quantity:
        pair, axis = cell.at.get("pair", 0), self.columns(shape)
        both = state.scores[state.firsts[pair]], state.scores[state.seconds[pair]]
        levels = [level_rule(axis, s.column, s.level, cell) for s in both if s.level is not None]

        def correlation(rows: Array) -> float:
            rows = rows[~np.isnan(rows[:, [score.column for score in both]]).any(axis=1)]
            ranks = _scored(rows, both).T
            return (
                float(np.corrcoef(ranks)[0, 1])
                if len(rows) and np.ptp(ranks, axis=1).all()
                else 0.0
            )

        columns = tuple(score.column for score in both)
        phrase = of.within("rank correlation") + (f" (for {listed(levels)})" if levels else "")
        features = tuple(map(axis.label, columns))
        return Quantity(phrase, features, two_places, correlation, columns, "secondary")

    def _score_counts(self, shape: Shape) -> list[int]:
        axis = self.columns(shape)
        levels = [axis.column(at).levels for at in range(axis.size)]
        spare = (MOST_SCORES - axis.size) // max(sum(map(bool, levels)), 1)
        most = min(MOST_LEVELS, max(1, 1 + spare))
        return [1 if count <= 2 else min(count, most) for count in levels]


def _standard_ranks(shares: Array) -> Array:
    ranks = np.cumsum(shares) - shares / 2 - 0.5
    spread = np.sqrt(shares @ ranks**2)
    return np.asarray(ranks / spread if spread > 1e-9 else 0 * ranks)


def _scored(values: Array, scores: Sequence[Score]) -> Array:
    columns, _, edges, by_bin = map(np.array, zip(*scores, strict=True))
    return _look_up(plain(values), columns, edges, by_bin)


@kernel
def _look_up(values: Array, columns: Indices, edges: Array, by_bin: Array) -> Array:
    """A binary search that takes no branch, and so is many times quicker than NumPy's."""
    scores = np.empty((len(values), len(columns)))
    for row in range(len(values)):
        for at in range(len(columns)):
            value, place = values[row, columns[at]], 0
            for halving in range(1, HALVINGS + 1):
                stride = RANK_BINS >> halving
                place += stride * (edges[at, place + stride - 1] < value)
            scores[row, at] = 0.0 if np.isnan(value) else by_bin[at, place]
    return scores


@kernel
def _contributions(scores: Array, firsts: Indices, seconds: Indices, correlations: Array) -> Array:
    """The influence function of a correlation, which ignores changes in spread."""
    contributions = np.empty((len(scores), len(firsts)))
    for row in range(len(scores)):
        for pair in range(len(firsts)):
            a, b = scores[row, firsts[pair]], scores[row, seconds[pair]]
            contributions[row, pair] = a * b - correlations[pair] * (a * a + b * b) / 2
    return contributions
