"""Blocks that blend an axis, by default the samples, into one value per cell."""

import math
from typing import ClassVar

import numpy as np

from datasim.blocks.lengthwise import around
from datasim.core.block import Aggregate, Average
from datasim.core.compiled import kernel
from datasim.core.moments import mean_and_variance
from datasim.core.shape import Array, Shape

ROUNDING = 1e-13
WIDE = 64
"""NumPy is slow on rows shorter than this."""
RUN = 32
"""Rows taken at once, so that they stay in the cache while each column is walked."""
COMBINERS = (np.add, np.minimum, np.maximum)


class Reduction(Aggregate, base=True):
    """Combines the values along its axis two at a time, in NumPy's order."""

    combine: ClassVar[np.ufunc] = np.add

    def summarise(self, rows: Array) -> Array:
        return self._along(rows, 0)

    def compute(self, values: Array, shape: Shape) -> Array:
        at = self.position(shape)
        return np.asarray(self.finish(self._along(values, at), values.shape[at]))

    def _along(self, values: Array, at: int) -> Array:
        if 1 < math.prod(values.shape[at + 1 :]) < WIDE:
            found = _reduce(around(values, at), COMBINERS.index(self.combine))
            found = found.reshape(values.shape[:at] + values.shape[at + 1 :])
        else:
            found = self.combine.reduce(values, at)
        return np.asarray(found / values.shape[at] if self.combine is np.add else found)


class Mean(Reduction, Average):
    """Average over the samples.

    Shape: (sample, ...) -> (...)
    Formula: y = (x₁ + ... + xₙ) / n
    Example: mean | euclidean
    """

    is_mean = True


class Sum(Reduction, Average):
    """Add up the samples.

    A sum grows with the number of samples; mean is the better way to compare unequal sets.

    Shape: (sample, ...) -> (...)
    Formula: y = x₁ + ... + xₙ
    Example: sum(along="step") | energy
    """

    def finish(self, summaries: Array, count: int) -> Array:
        return summaries * count


class Extreme(Reduction, base=True):
    is_extreme = always_finite = True

    def merge(self, summaries: Array, shares: Array) -> Array:
        return np.array([self.combine.reduce(summaries[share > 0]) for share in shares])


class Min(Extreme):
    """Keep the smallest value over the samples.

    Shape: (sample, ...) -> (...)
    Formula: y = min(x₁, ..., xₙ)
    Example: min(along="step") | ks
    """

    combine = np.minimum


class Max(Extreme):
    """Keep the largest value over the samples.

    Shape: (sample, ...) -> (...)
    Formula: y = max(x₁, ..., xₙ)
    Example: max(along="step") | ks
    """

    combine = np.maximum


class Var(Aggregate):
    """Take the variance over the samples, dividing by their number.

    Shape: (sample, ...) -> (...)
    Formula: y = mean((x - mean(x))²)
    Example: diff | var | euclidean
    """

    def summarise(self, rows: Array) -> Array:
        return mean_and_variance(rows)

    def merge(self, summaries: Array, shares: Array) -> Array:
        origin = summaries[0, 0]
        offsets = summaries[:, 0] - origin
        offset = np.tensordot(shares, offsets, axes=1)
        variance = np.tensordot(shares, summaries[:, 1] + offsets**2, axes=1) - offset**2
        variance[variance < ROUNDING * offset**2] = 0.0
        return np.stack([origin + offset, variance], axis=1)

    def finish(self, summaries: Array, count: int) -> Array:
        return summaries[:, 1]


@kernel
def _reduce(series: Array, combiner: int) -> Array:
    outer, length, inner = series.shape
    found = np.empty((outer, inner))
    for i in range(outer):
        for top in range(0, length, RUN):
            run = series[i, max(top, 1) : top + RUN]
            for j in range(inner):
                value = found[i, j] if top else series[i, 0, j]
                for step in range(len(run)):
                    if combiner == 0:
                        value += run[step, j]
                    else:
                        value = (
                            min(value, run[step, j]) if combiner == 1 else max(value, run[step, j])
                        )
                found[i, j] = value
    return found
