"""Samples as points, among which copies lie close together.

A window gives several points, one per passage of half its length, so that a stretch copied at
another offset still meets its original.
"""

import numpy as np
from numpy.typing import NDArray

from datasim.core.compiled import kernel, plain
from datasim.core.moments import known_mean_and_spread
from datasim.core.shape import STEP, Array, Indices, Mask
from datasim.core.workers import spans
from datasim.data.dataset import Dataset
from datasim.data.sweeps import per_sample
from datasim.verdict.leaks.neighbours import COORDINATES_AT_ONCE
from datasim.verdict.resampling.dependence import Sampled

ROWS_FOR_SCALE = 5000
MOST_DIMENSIONS = 64
LONGEST_PASSAGE = 24
FEWEST_VALUES = 8
MOST_PASSAGES = 6
MOST_REFERENCES = 2_000_000
CATEGORY_DIMENSIONS = 6
VALUES_AT_ONCE = 1 << 17
FEWEST_FOR_SINGLE = 6
"""In this many dimensions neighbours are far enough apart for single precision."""
FARTHEST = 1e15
"""Squares of coordinates up to this fit in single precision."""
GAP = -4.0
"""A missing value lies well outside its column."""


class Space:
    """One way to place samples, on the real data's scale."""

    def __init__(self, real: Dataset) -> None:
        shape = real.shape
        self.steps = shape[STEP].size if shape.names[1:2] == (STEP,) else 1
        rows = self._steps_of(real.thinned(real.affordable(ROWS_FOR_SCALE)).whole())
        self.centre, spread = known_mean_and_spread(rows)
        self.spread = np.where(spread > 1e-12 * abs(self.centre), spread, 1.0)
        columns = shape.axes[-1].columns
        self.is_category = np.zeros(len(spread), bool)
        self.is_category[:] = [not column.is_ordered for column in columns] if columns else False
        wanted = max(-(-self.steps // 2), -(-FEWEST_VALUES // len(spread)))
        self.length = min(self.steps, wanted, LONGEST_PASSAGE)
        each = len(spread) + (CATEGORY_DIMENSIONS - 1) * int(self.is_category.sum())
        self.raw_width = -(-self.length * each // COORDINATES_AT_ONCE) * COORDINATES_AT_ONCE
        self.precision = np.float32 if self.length * each >= FEWEST_FOR_SINGLE else np.float64
        self.projection = None
        if self.raw_width > MOST_DIMENSIONS:
            rng, sizes = np.random.default_rng(0), (self.raw_width, MOST_DIMENSIONS)
            self.projection = rng.standard_normal(sizes, np.float32) / np.float32(
                self.raw_width**0.5
            )
        last = self.steps - self.length
        passages = min(MOST_PASSAGES, 1 + -(-2 * last // self.length))
        self.query_offsets = np.unique(np.linspace(0, last, passages).astype(np.int64))

    def references(self, real: Sampled) -> tuple[Indices, Indices]:
        """The samples and the offsets in them that give every passage of the real data once."""
        count, offsets = len(real.data), self.steps - self.length + 1
        # Overlapping windows hold the same passages, so a part of the windows has them all.
        skip = max(1, int(offsets * real.overlap / self.steps / 1.5)) if real.overlap > 1 else 1
        samples = np.append(np.arange(0, count - 1, skip), count - 1)
        thinning = -(-len(samples) * offsets // MOST_REFERENCES)
        return samples, np.union1d(np.arange(0, offsets, thinning), self.query_offsets)

    def queries(self, data: Dataset) -> Array:
        """A few passages from each sample."""

        def by_sample(rows: Array) -> Array:
            points = self.points(rows, self.query_offsets)
            return points.reshape(len(rows), len(self.query_offsets), -1)

        points = per_sample(data, by_sample)
        return points.reshape(-1, points.shape[-1])

    def points(self, rows: Array, offsets: Indices) -> Array:
        """A row for each offset of each sample."""
        parts = []
        for span in spans(len(rows), VALUES_AT_ONCE // (len(offsets) * self.raw_width)):
            steps = plain(self._steps_of(rows[slice(*span)]))
            placed = np.zeros((len(steps) * len(offsets), self.raw_width), self.precision)
            _place(
                steps, offsets, self.length, self.centre, 1 / self.spread, self.is_category, placed
            )
            parts.append(placed if self.projection is None else _projected(placed, self.projection))
        return np.concatenate(parts)

    def _steps_of(self, values: Array) -> Array:
        return values.reshape(len(values), self.steps, -1)


@kernel
def _place(
    steps: Array,
    offsets: Indices,
    length: int,
    centre: Array,
    factor: Array,
    is_category: Mask,
    points: Array,
) -> None:
    """Numbers are standardised, and the bytes of a category's hash place it at random."""
    for row in range(len(points)):
        sample, start, at = row // len(offsets), offsets[row % len(offsets)], 0
        for step in range(start, start + length):
            for column in range(len(centre)):
                value = steps[sample, step, column]
                if is_category[column]:
                    code = 0 if np.isnan(value) else np.int64(value)
                    for byte in range(CATEGORY_DIMENSIONS):
                        points[row, at + byte] = (code >> 8 * byte & 255) / 256
                    at += CATEGORY_DIMENSIONS
                else:
                    score = min(max((value - centre[column]) * factor[column], -FARTHEST), FARTHEST)
                    points[row, at] = GAP if np.isnan(value) else score
                    at += 1


@kernel
def _projected(points: Array, projection: NDArray[np.float32]) -> Array:
    """Unlike in BLAS, a row's last bits do not depend on the rows around it, so ties stay ties."""
    projected = np.zeros((len(points), MOST_DIMENSIONS), points.dtype)
    for row in range(len(points)):
        for at in range(0, points.shape[1], COORDINATES_AT_ONCE):
            w, x, y, z = (
                points[row, at],
                points[row, at + 1],
                points[row, at + 2],
                points[row, at + 3],
            )
            for to in range(MOST_DIMENSIONS):
                first = w * projection[at, to] + x * projection[at + 1, to]
                projected[row, to] += first + (
                    y * projection[at + 2, to] + z * projection[at + 3, to]
                )
    return projected
