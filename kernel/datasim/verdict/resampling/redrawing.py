"""The distance between two redrawn samples, at the least cost that a recipe allows.

A dataset is cut once into units of neighbouring samples, and a draw says how often it takes each
unit. Blocks that treat samples alone have already run by then.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from datasim.core.events import Progress, Run
from datasim.core.measure import Measure
from datasim.core.shape import Array, Indices, Shape
from datasim.core.workers import spans
from datasim.data.dataset import Dataset
from datasim.recipe.chunking import require_memory
from datasim.recipe.execution import execute
from datasim.recipe.learning import apply_to_both
from datasim.recipe.stages import Stages
from datasim.verdict.resampling.dependence import Sampled, even_bounds
from datasim.verdict.resampling.memory import unit_memory

MOST_UNITS = 256
ENOUGH_UNITS = 128
"""For independent samples, in which there is no memory to resolve."""
OUTLINE_CELLS = 512

Sizes = tuple[int, int]
Score = Callable[[Indices, Indices, Sizes], Array]
"""Maps how often each draw takes each unit, left and right, to distances. `Sizes` are the sample
counts that the two sides stand for."""


@dataclass(frozen=True, eq=False)
class Units:
    """One dataset, ready to be redrawn."""

    bounds: Indices
    content: Array
    """A summary per unit, or every sample."""
    outline: Callable[[], Array]
    """A row per unit that shows how the recipe's view drifts along the data."""

    @functools.cached_property
    def counts(self) -> Indices:
        return np.diff(self.bounds)

    @property
    def size(self) -> int:
        return int(self.bounds[-1])

    @property
    def cell_means(self) -> Array:
        """As (unit, cell), where the summaries are means and variances."""
        return self.content[:, 0].reshape(len(self), -1)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @functools.cached_property
    def memory(self) -> float:
        """Over how many samples the recipe's view of them is alike."""
        return unit_memory(self.outline()) * self.size / len(self)


class Redrawer(ABC):
    batch = 256
    """How many draws to score between two reports of progress."""

    def __init__(self, head: Stages, rest: Stages, measure: Measure, shape: Shape) -> None:
        self.head, self.rest, self.measure, self.shape = head, rest, measure, shape
        self.most_units = MOST_UNITS
        self.needs_disjoint = measure.needs_disjoint
        """Whether the two sides of a draw for the floor must share no sample."""

    def units(self, data: Dataset, count: int | None = None) -> Run[Units]:
        """Run the per-sample blocks on `data` and cut it into units."""
        bounds = even_bounds(len(data), count or min(len(data), self.most_units))
        return (yield from self._units(data, bounds))

    @abstractmethod
    def scorer(self, pool: Sequence[Units]) -> Score:
        """Prepare to score draws from the units of `pool`, numbered in a row."""

    def merged(self, units: Units, count: int) -> Units:
        """As `count` longer units, if that makes draws cheaper; otherwise as they are."""
        return units

    def distance(self, pool: Sequence[Units], score: Score) -> float:
        """The distance between the two datasets of `pool`, as they are."""
        left = np.repeat([[1, 0]], [len(units) for units in pool], axis=1)
        return float(score(left, 1 - left, (pool[0].size, pool[1].size))[0])

    def after_rest(self, left: Array, right: Array) -> float:
        """The distance once the remaining blocks have run on both sides."""
        left, right = apply_to_both(self.rest, [np.asarray(left), np.asarray(right)])
        return self.measure.compute(left, right, self.shape)

    def scores(self, score: Score, left: Indices, right: Indices, sizes: Sizes) -> Run[Array]:
        distances = []
        for start, stop in spans(len(left), self.batch):
            distances.append(score(left[start:stop], right[start:stop], sizes))
            yield Progress("resampling", stop / len(left))
        return np.concatenate(distances)

    def units_of(self, side: Sampled) -> Run[Units]:
        """`units`, equally many for each separate series, so that a stretch can be one series."""
        if side.series is None or len(side.series) > self.most_units:
            return (yield from self.units(side.data))
        lengths = np.diff(side.series)
        each = min(self.most_units // len(lengths), lengths.min())
        starts = side.series[:-1, np.newaxis] + lengths[:, np.newaxis] * np.arange(each) // each
        return (yield from self._units(side.data, np.append(starts, len(side.data))))

    def _units(self, data: Dataset, bounds: Indices) -> Run[Units]:
        if self.head:
            # Both sides are held, then pooled, and a measure or block makes a copy of its own.
            require_memory(self.head, self.head[-1], 3 * self.head[-1].after.nbytes)
        values = (yield from execute(self.head, data)).whole()

        def outline() -> Array:
            rows = outlined(values)
            deviations = rows - rows.mean(axis=0)
            sums = [np.add.reduceat(part, bounds[:-1]) for part in (deviations, abs(deviations))]
            return np.asarray(np.hstack(sums) / np.diff(bounds)[:, np.newaxis])

        return Units(bounds, values, outline)


def outlined(values: Array) -> Array:
    """As rows of a few evenly spaced cells."""
    rows = values.reshape(len(values), -1)
    return rows[:, :: math.ceil(rows.shape[1] / OUTLINE_CELLS)]


def shares_of(taken: Indices | int, counts: Indices) -> Array:
    samples = np.multiply(taken, counts, dtype=np.float64)
    samples /= samples.sum(axis=1, keepdims=True)
    return np.asarray(samples)


def joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
