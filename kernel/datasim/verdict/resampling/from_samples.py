"""Redrawing with every sample at hand."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from datasim.core import memory
from datasim.core.linear_algebra import sketch_basis
from datasim.core.measure import MixtureMeasure
from datasim.core.shape import Array, Indices
from datasim.core.workers import in_parallel
from datasim.recipe.execution import (
    apply,
)
from datasim.verdict.resampling.redrawing import Redrawer, Score, Units, joined, shares_of

FEWEST_DRAWN = 2
SPARE_DIRECTIONS = 28
ROUNDING = 1e-14


class FromWeights(Redrawer):
    """For a two-sample measure: a draw only reweights the samples."""

    batch = 1024

    def scorer(self, pool: Sequence[Units]) -> Score:
        assert isinstance(self.measure, MixtureMeasure)
        rows = joined([units.content.reshape(units.size, -1) for units in pool])
        counts = np.concatenate([units.counts for units in pool])
        redraw = self.measure.redraw_pieces(rows, np.append(0, np.cumsum(counts)))
        return lambda left, right, _: redraw(shares_of(left, counts), shares_of(right, counts))


class FromSamples(Redrawer):
    """For anything else: the remaining blocks run again on each draw."""

    batch = 8

    def scorer(self, pool: Sequence[Units]) -> Score:
        values = joined([units.content for units in pool])
        counts = np.concatenate([units.counts for units in pool])
        for stage in self.rest:
            memory.require(2 * stage.after.nbytes, f"Resampling {stage.block.name}", stage.position)

        def output(taken: Indices) -> Array:
            rows = np.repeat(np.arange(len(values)), np.repeat(taken, counts))
            # A draw from a tiny dataset can come out smaller than a block needs.
            return apply(self.rest, values[np.resize(rows, max(len(rows), FEWEST_DRAWN))])

        return lambda left, right, _: self._each(output, left, right)

    def _each(self, output: Callable[[Any], Array], left: np.ndarray, right: np.ndarray) -> Array:
        def one(draw: int) -> float:
            return self.measure.compute(output(left[draw]), output(right[draw]), self.shape)

        return np.fromiter(in_parallel(one, range(len(left))), np.float64)


class FromMoments(FromSamples):
    """For a decomposition: draws merge second moments along the pool's strongest directions.

    The directions take no notice of sides, so the p-value stays exact; the floor leaves out only
    what is much weaker than the components that the block keeps.
    """

    batch = 32

    def distance(self, pool: Sequence[Units], score: Score) -> float:
        left, right = (apply(self.rest, units.content) for units in pool)
        return self.measure.compute(left, right, self.shape)

    def scorer(self, pool: Sequence[Units]) -> Score:
        first = self.rest[0]
        rows = joined([units.content.reshape(units.size, -1) for units in pool])
        counts = np.concatenate([units.counts for units in pool])
        used = first.block.components_used(first.before) or 1
        basis = sketch_basis(rows, SPARE_DIRECTIONS + 4 * used)
        parts = np.split(rows @ basis, np.cumsum(counts)[:-1])
        moments = np.array([part.T @ part / len(part) for part in parts])

        def output(shares: Array) -> Array:
            squares, turns = np.linalg.eigh(np.tensordot(shares, moments, axes=1))
            squares[squares < ROUNDING * squares[-1]] = 0.0
            stand_in = (turns * np.sqrt(squares * len(squares))).T @ basis.T
            return apply(self.rest, stand_in.reshape(-1, *first.before.sizes[1:]))

        return lambda left, right, _: self._each(
            output, shares_of(left, counts), shares_of(right, counts)
        )
