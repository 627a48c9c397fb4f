"""Redrawing for `shift`, from the mean and variance of every cell in each unit."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

import numpy as np

from datasim.core.events import Run
from datasim.core.measure import Measure
from datasim.core.shape import Array, Indices, Shape
from datasim.data.dataset import Dataset
from datasim.measures.shifts import shifts
from datasim.recipe.stages import Stages
from datasim.verdict.resampling.from_summaries import SUMMARY_BYTES, FromSummaries
from datasim.verdict.resampling.redrawing import (
    Score,
    Sizes,
    Units,
    joined,
    outlined,
    shares_of,
)


class FromCells(FromSummaries):
    summary_bytes = 4 * SUMMARY_BYTES
    batch = 512

    def __init__(self, head: Stages, rest: Stages, measure: Measure, shape: Shape) -> None:
        super().__init__(head, rest, measure, shape)
        self._moments: WeakKeyDictionary[Units, Array] = WeakKeyDictionary()

    def moments(self, units: Units) -> Array:
        """Each cell's mean and variance over the whole of a dataset."""
        if units not in self._moments:
            shares = units.counts[np.newaxis] / units.size
            self._moments[units] = self.aggregate.merge(units.content, shares).reshape(2, -1)
        return self._moments[units]

    def distance(self, pool: Sequence[Units], score: Score) -> float:
        return float(shifts(*map(self.moments, pool)).max())

    def scorer(self, pool: Sequence[Units]) -> Score:
        """For the floor, which measures every draw in the real data's standard deviations."""
        counts = np.concatenate([units.counts for units in pool])

        @functools.cache
        def standardised() -> Array:
            means = joined([units.cell_means for units in pool])
            return np.asarray(_in_deviations(means, self.moments(pool[0])), np.float32)

        def score(left: Indices, right: Indices, _: Sizes) -> Array:
            contrast = (shares_of(left, counts) - shares_of(right, counts)).astype(np.float32)
            # With draws along the rows, the largest is found in whole rows at a time.
            gaps = standardised().T @ contrast.T
            return np.asarray(np.abs(gaps, out=gaps).max(axis=0), np.float64)

        return score

    def _units(self, data: Dataset, bounds: Indices) -> Run[Units]:
        units = yield from super()._units(data, bounds)
        return replace(
            units, outline=lambda: outlined(_in_deviations(units.cell_means, self.moments(units)))
        )


def _in_deviations(means: Array, moments: Array) -> Array:
    spread = np.sqrt(moments[1])
    varies = spread > 1e-12 * abs(moments[0])
    return np.asarray((means - moments[0]) * (varies / np.where(varies, spread, 1.0)))
