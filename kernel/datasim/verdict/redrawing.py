"""The distance between two redrawn samples, at the least cost that a recipe allows.

A dataset is cut once into units of neighbouring samples, and a draw says how often it takes each
unit. Blocks that treat samples alone have already run by then.
"""

import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from datasim.core import memory
from datasim.core.block import Aggregate
from datasim.core.events import Progress, Run
from datasim.core.linear_algebra import sketch_basis
from datasim.core.measure import Measure, MixtureMeasure
from datasim.core.shape import Array, Indices, Shape
from datasim.core.workers import in_parallel, spans
from datasim.data.dataset import Dataset
from datasim.measures.shifts import shifts
from datasim.recipe.checking import Plan
from datasim.recipe.distance import moments_stage
from datasim.recipe.execution import (
    Stages,
    apply,
    blends_samples,
    execute,
    require_memory,
    split_head,
    summarise,
)
from datasim.verdict.dependence import even_bounds, unit_memory

MOST_UNITS = 256
FEWEST_UNITS = 16
SUMMARY_BYTES = 1 << 24
"""Large summaries get fewer units, to keep all of a side's within about this."""
BATCH_BYTES = 1 << 23
OUTLINE_CELLS = 512
SPARE_DIRECTIONS = 28
ROUNDING = 1e-14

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

    @property
    def counts(self) -> Indices:
        return np.diff(self.bounds)

    @property
    def size(self) -> int:
        return int(self.bounds[-1])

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
        self.is_extreme = False

    def units(self, data: Dataset, count: int | None = None) -> Run[Units]:
        """Run the per-sample blocks on `data` and cut it into units."""
        bounds = even_bounds(len(data), count or min(len(data), self.most_units))
        return (yield from self._units(data, bounds))

    @abstractmethod
    def scorer(self, pool: Sequence[Units]) -> Score:
        """Prepare to score draws from the units of `pool`, numbered in a row."""

    def distance(self, pool: Sequence[Units], score: Score) -> float:
        """The distance between the two datasets of `pool`, as they are."""
        left = np.repeat([[1, 0]], [len(units) for units in pool], axis=1)
        return float(score(left, 1 - left, (pool[0].size, pool[1].size))[0])

    def scores(self, score: Score, left: Indices, right: Indices, sizes: Sizes) -> Run[Array]:
        distances = []
        for start, stop in spans(len(left), self.batch):
            distances.append(score(left[start:stop], right[start:stop], sizes))
            yield Progress("resampling", stop / len(left))
        return np.concatenate(distances)

    def _units(self, data: Dataset, bounds: Indices) -> Run[Units]:
        if self.head:
            # Both sides are held, then pooled, and a measure or block makes a copy of its own.
            require_memory(self.head, self.head[-1], 3 * self.head[-1].after.nbytes)
        values = (yield from execute(self.head, data)).whole()

        def outline() -> Array:
            rows = values.reshape(len(values), -1)
            rows = rows[:, :: math.ceil(rows.shape[1] / OUTLINE_CELLS)]
            deviations = rows - rows.mean(axis=0)
            sums = [np.add.reduceat(part, bounds[:-1]) for part in (deviations, abs(deviations))]
            return np.asarray(np.hstack(sums) / np.diff(bounds)[:, np.newaxis])

        return Units(bounds, values, outline)


class FromSummaries(Redrawer):
    """For an aggregate over samples: a draw merges the summaries of its units."""

    summary_bytes = SUMMARY_BYTES

    def __init__(self, head: Stages, rest: Stages, measure: Measure, shape: Shape) -> None:
        super().__init__(head, rest[1:], measure, shape)
        self.blend = rest[0]
        assert isinstance(self.blend.block, Aggregate)
        self.aggregate = self.blend.block
        self.is_extreme = self.aggregate.is_extreme
        self.most_units = min(
            max(self.summary_bytes // self.blend.after.nbytes, FEWEST_UNITS), MOST_UNITS
        )
        if self.rest:
            self.batch = 32

    def _units(self, data: Dataset, bounds: Indices) -> Run[Units]:
        require_memory(self.head, self.blend, 4 * len(bounds) * self.blend.after.nbytes)
        for stage in self.rest:
            require_memory((), stage, 2 * stage.after.nbytes)
        summaries = yield from summarise(self.head, self.blend, data, bounds)
        return Units(bounds, summaries, lambda: summaries)

    def scorer(self, pool: Sequence[Units]) -> Score:
        summaries = _joined([units.content for units in pool])
        counts = np.concatenate([units.counts for units in pool])
        is_plain_mean = not self.rest and self.aggregate.is_mean
        short_cut = functools.cache(lambda: self.measure.redraw_means(summaries))

        def outputs(taken: Indices, size: int) -> Array:
            used = slice(*np.flatnonzero(taken.any(axis=0))[[0, -1]] + [0, 1])
            merged = self.aggregate.merge(summaries[used], _shares(taken[:, used], counts[used]))
            blended = self.aggregate.finish(merged, size)
            if not self.rest:
                return blended
            return np.array([apply(self.rest, np.asarray(values)) for values in blended])

        def score(left: Indices, right: Indices, sizes: Sizes) -> Array:
            if is_plain_mean and len(left) > 1 and (redraw := short_cut()):
                return redraw(_shares(left, counts), _shares(right, counts))

            def part(span: tuple[int, int]) -> Array:
                sides = (
                    outputs(t[slice(*span)], n) for t, n in zip((left, right), sizes, strict=True)
                )
                return self.measure.compute_many(next(sides), next(sides), self.shape)

            largest = max(summaries[0].nbytes, self.shape.nbytes)
            size = min(max(BATCH_BYTES // largest, 4), self.batch // 4)
            return np.concatenate(list(in_parallel(part, spans(len(left), size))))

        return score


class FromCells(FromSummaries):
    """For `shift`: each unit is summarised by the mean and variance of every cell."""

    summary_bytes = 4 * SUMMARY_BYTES

    def moments(self, units: Units) -> Array:
        """Each cell's mean and variance over the whole of a dataset."""
        return self.aggregate.merge(units.content, units.counts[np.newaxis] / units.size).reshape(
            2, -1
        )

    def distance(self, pool: Sequence[Units], score: Score) -> float:
        return float(shifts(*map(self.moments, pool)).max())

    def scorer(self, pool: Sequence[Units]) -> Score:
        """For the floor, which measures every draw in the real data's standard deviations."""
        counts = np.concatenate([units.counts for units in pool])

        @functools.cache
        def standardised() -> Array:
            means = _joined([units.content[:, 0].reshape(len(units), -1) for units in pool])
            return np.asarray(_in_deviations(means, self.moments(pool[0])), np.float32)

        def score(left: Indices, right: Indices, _: Sizes) -> Array:
            contrast = (_shares(left, counts) - _shares(right, counts)).astype(np.float32)
            return np.asarray(abs(contrast @ standardised()).max(axis=1), np.float64)

        return score

    def _units(self, data: Dataset, bounds: Indices) -> Run[Units]:
        units = yield from super()._units(data, bounds)
        means = units.content[:, 0].reshape(len(units), -1)
        every = math.ceil(means.shape[1] / OUTLINE_CELLS)
        return replace(
            units, outline=lambda: _in_deviations(means, self.moments(units))[:, ::every]
        )


class FromWeights(Redrawer):
    """For a two-sample measure: a draw only reweights the samples."""

    batch = 1024

    def scorer(self, pool: Sequence[Units]) -> Score:
        assert isinstance(self.measure, MixtureMeasure)
        rows = _joined([units.content.reshape(units.size, -1) for units in pool])
        counts = np.concatenate([units.counts for units in pool])
        redraw = self.measure.redraw_pieces(rows, np.append(0, np.cumsum(counts)))
        return lambda left, right, _: redraw(_shares(left, counts), _shares(right, counts))


class FromSamples(Redrawer):
    """For anything else: the remaining blocks run again on each draw."""

    batch = 8

    def scorer(self, pool: Sequence[Units]) -> Score:
        values = _joined([units.content for units in pool])
        counts = np.concatenate([units.counts for units in pool])
        for stage in self.rest:
            memory.require(2 * stage.after.nbytes, f"Resampling {stage.block.name}", stage.position)

        def output(taken: Indices) -> Array:
            rows = np.repeat(np.arange(len(values)), np.repeat(taken, counts))
            return apply(self.rest, values[rows])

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
        rows = _joined([units.content.reshape(units.size, -1) for units in pool])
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
            output, _shares(left, counts), _shares(right, counts)
        )


def redrawer(stages: Stages, plan: Plan) -> Redrawer:
    """The quickest way to redraw for `plan`, whose stages once taught are `stages`."""
    head, rest = split_head(stages)
    measure, shape = plan.measure, plan.result
    assert measure
    if blend := moments_stage(stages, plan):
        return FromCells(head, [blend], measure, shape)
    if rest and blends_samples(rest[0]):
        return FromSummaries(head, rest, measure, shape)
    if not rest and isinstance(measure, MixtureMeasure):
        return FromWeights(head, rest, measure, shape)
    first = rest[0] if rest and rest[0].before.leads_with_samples else None
    if first and first.block.components_used(first.before):
        return FromMoments(head, rest, measure, shape)
    return FromSamples(head, rest, measure, shape)


def _in_deviations(means: Array, moments: Array) -> Array:
    spread = np.sqrt(moments[1])
    varies = spread > 1e-12 * abs(moments[0])
    return np.asarray((means - moments[0]) * (varies / np.where(varies, spread, 1.0)))


def _shares(taken: Indices, counts: Indices) -> Array:
    samples = taken * counts
    return np.asarray(samples / samples.sum(axis=1, keepdims=True))


def _joined(arrays: list[Array]) -> Array:
    return arrays[0] if len(arrays) == 1 else np.concatenate(arrays)
