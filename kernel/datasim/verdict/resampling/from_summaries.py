"""Redrawing by merging a small summary per unit."""

import functools
import itertools
from collections.abc import Sequence

import numpy as np

from datasim.core.aggregate import Aggregate
from datasim.core.events import Run
from datasim.core.measure import Measure
from datasim.core.shape import Array, Indices, Shape
from datasim.core.workers import in_parallel, spans
from datasim.data.dataset import Dataset
from datasim.recipe.chunking import require_memory
from datasim.recipe.stages import Stages
from datasim.recipe.summaries import summarise
from datasim.verdict.resampling.dependence import even_bounds
from datasim.verdict.resampling.redrawing import (
    MOST_UNITS,
    Redrawer,
    Score,
    Sizes,
    Units,
    joined,
    outlined,
    shares_of,
)

FEWEST_UNITS = 16
SUMMARY_BYTES = 1 << 24
"""Large summaries get fewer units, to keep all of a side's within about this."""
BATCH_BYTES = 1 << 23


class FromSummaries(Redrawer):
    """For an aggregate over samples: a draw merges the summaries of its units."""

    summary_bytes = SUMMARY_BYTES

    def __init__(self, head: Stages, rest: Stages, measure: Measure, shape: Shape) -> None:
        super().__init__(head, rest[1:], measure, shape)
        self.blend = rest[0]
        assert isinstance(self.blend.block, Aggregate)
        self.aggregate = self.blend.block
        self.needs_disjoint |= self.aggregate.is_extreme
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
        return Units(bounds, summaries, lambda: outlined(summaries))

    def merged(self, units: Units, count: int) -> Units:
        if 2 * count > len(units):
            return units
        cuts = even_bounds(len(units), count)
        summaries = np.concatenate(
            [
                self.aggregate.merge(
                    units.content[a:b], shares_of(1, units.counts[np.newaxis, a:b])
                )
                for a, b in itertools.pairwise(cuts.tolist())
            ]
        )
        return Units(units.bounds[cuts], summaries, lambda: summaries)

    def scorer(self, pool: Sequence[Units]) -> Score:
        summaries = joined([units.content for units in pool])
        counts = np.concatenate([units.counts for units in pool])
        is_plain_mean = not self.rest and self.aggregate.is_mean
        short_cut = functools.cache(lambda: self.measure.redraw_means(summaries))

        def outputs(taken: Indices, size: int) -> Array:
            used = slice(*np.flatnonzero(taken.any(axis=0))[[0, -1]] + [0, 1])
            merged = self.aggregate.merge(summaries[used], shares_of(taken[:, used], counts[used]))
            return self.aggregate.finish(merged, size)

        def score(left: Indices, right: Indices, sizes: Sizes) -> Array:
            if is_plain_mean and len(left) > 1 and (redraw := short_cut()):
                return redraw(shares_of(left, counts), shares_of(right, counts))

            def part(span: tuple[int, int]) -> Array:
                lefts, rights = (
                    outputs(t[slice(*span)], n) for t, n in zip((left, right), sizes, strict=True)
                )
                if self.rest:
                    return np.array(list(map(self.after_rest, lefts, rights)))
                return self.measure.compute_many(lefts, rights, self.shape)

            largest = max(summaries[0].nbytes, self.shape.nbytes)
            size = min(max(BATCH_BYTES // largest, 4), self.batch // 4)
            return np.concatenate(list(in_parallel(part, spans(len(left), size))))

        return score
