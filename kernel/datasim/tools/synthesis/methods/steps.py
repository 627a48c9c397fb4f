"""One column given those before it: a line, then a tree whose leaves hold what to draw."""

from dataclasses import dataclass, replace

import numpy as np

from datasim.core.shape import Array, Indices
from datasim.tools.synthesis.methods.nodes import Tree
from datasim.tools.synthesis.methods.terms import Term, Views

BLUR = 0.75


@dataclass(frozen=True, eq=False)
class Line:
    terms: tuple[Term, ...]
    weights: Array

    def of(self, views: Views, rows: Indices) -> Array:
        return np.asarray(np.einsum("i,ij->j", self.weights, views.stacked(self.terms, rows)))


@dataclass(frozen=True, eq=False)
class Step:
    line: Line
    splitters: tuple[Term, ...]
    tree: Tree
    """On the line's value, then the splitters."""
    starts: Indices
    """Where each leaf's part of the pool begins, and the last one ends."""
    pool: Array
    """Sorted within each leaf, so that no position ties an entry to those of other columns."""
    reach: int
    """How many entries on each side count as an entry's neighbours."""

    def picked(self, views: Views, rows: Indices, rng: np.random.Generator) -> Indices:
        """An entry of each row's leaf."""
        places = self._places(views, rows, rng)[2]
        return self.pool[places.astype(np.int64)].astype(np.int64)

    def blurred(self, views: Views, rows: Indices, rng: np.random.Generator) -> Array:
        """The line's value plus a residual of the leaf, moved by about the gap to its neighbours.

        The nearer side sets how far, so that two clusters in one leaf stay apart.
        """
        along, leaves, places = self._places(views, rows, rng)
        entries = places.astype(np.int64)
        near = entries + self.reach * np.array([[-2], [-1], [1], [2]])
        is_in_leaf = (self.starts[leaves] <= near) & (near < self.starts[leaves + 1])
        gaps = np.where(
            is_in_leaf, abs(self.pool.take(near, mode="clip") - self.pool[entries]), np.inf
        )
        widths = np.minimum(np.maximum(gaps[1], gaps[2]), np.minimum(gaps[0], gaps[3]))
        shifts = BLUR * np.where(widths < np.inf, widths, 0) * (2 * (places - entries) - 1)
        return np.asarray(along + self.pool[entries] + shifts)

    def coarsened(self) -> "Step":
        """With residuals rounded to about the gaps between them, which `blurred` fills in again.

        Exact ones could be matched with the rows that left them, and so rebuild the real table.
        """
        firsts, sizes = self.starts[:-1], np.diff(self.starts)
        low, lower, upper, high = (self.pool[firsts + (sizes - 1) * k // 4] for k in (0, 1, 3, 4))
        spreads = np.where(upper > lower, upper - lower, high - low)
        units = np.ldexp(1.0, np.frexp(spreads / sizes)[1] - 1).repeat(sizes)
        # What half a leaf shares is a law, such as a difference of exactly 5.
        is_law = (self.pool == lower.repeat(sizes)) & (upper == lower).repeat(sizes)
        pool = np.where(is_law, self.pool, np.round(self.pool / units) * units)
        leaves = np.arange(len(sizes)).repeat(sizes)
        return replace(self, pool=pool[np.lexsort((pool, leaves))])

    def typical_residual(self) -> float:
        """The median distance of an entry from the middle of its leaf."""
        sizes = np.diff(self.starts)
        middles = self.pool[self.starts[:-1] + sizes // 2].repeat(sizes)
        return float(np.median(abs(self.pool - middles)))

    def _places(
        self, views: Views, rows: Indices, rng: np.random.Generator
    ) -> tuple[Array, Indices, Array]:
        """The line's value, the leaf, and a position spread evenly among the rows of a leaf."""
        along = self.line.of(views, rows)
        leaves = self.tree.leaves(np.vstack([along, views.stacked(self.splitters, rows)]))
        counts = np.bincount(leaves, minlength=len(self.starts) - 1)
        ranks = jittered_ranks(leaves + rng.random(len(rows)) / 2, rng)
        shares = (ranks - (np.cumsum(counts) - counts)[leaves]) / counts[leaves]
        offsets = np.minimum(shares, 1 - 1e-9) * np.diff(self.starts)[leaves]
        return along, leaves, self.starts[leaves] + offsets


def jittered_ranks(values: Array, rng: np.random.Generator) -> Array:
    """Each value's place from 0, plus a random fraction."""
    ranks = np.empty(len(values))
    ranks[np.argsort(values)] = np.arange(len(values)) + rng.random(len(values))
    return ranks
