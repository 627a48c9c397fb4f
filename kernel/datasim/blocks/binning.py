"""Quantiles of many series at once, and the bin edges that they give."""

import functools
from statistics import NormalDist

import numpy as np

from datasim.blocks.sorting import sorted_rows
from datasim.core.compiled import kernel
from datasim.core.parameters import Choice, param
from datasim.core.shape import Array

# pyts merges quantile edges that are no further apart than this.
CLOSEST_EDGES = 1e-8
STRATEGY = param(
    "quantile",
    "Bins of equal count, of equal width, or of equal chance under a standard normal.",
    Choice("quantile", "uniform", "normal"),
)


def inner_edges(series: Array, bins: int, strategy: str) -> Array:
    """The inner edges of each row's bins, as in pyts; infinite where an edge is dropped."""
    if strategy == "normal":
        normal = [NormalDist().inv_cdf(edge / bins) for edge in range(1, bins)]
        return np.tile(normal, (len(series), 1))
    if strategy == "uniform":
        least = series.min(axis=1, keepdims=True)
        width = (series.max(axis=1, keepdims=True) - least) / bins
        return np.asarray(least + np.arange(1, bins) * width)
    edges = quantiles_of(series, _even_shares(bins))
    edges[:, :-1][edges[:, 1:] - edges[:, :-1] <= CLOSEST_EDGES] = np.inf
    return edges


def quantiles_of(series: Array, shares: tuple[float, ...]) -> Array:
    """`numpy.quantile` of each row. Sorting is quicker than NumPy's selection."""
    return _quantiles(sorted_rows(series), np.array(shares, np.float64))


@kernel
def _quantiles(ordered: Array, shares: Array) -> Array:
    found, last = np.empty((len(ordered), len(shares))), ordered.shape[1] - 1
    for row in range(len(ordered)):
        for at in range(len(shares)):
            below = int(last * shares[at])
            low, high = ordered[row, below], ordered[row, min(below + 1, last)]
            found[row, at] = _between(low, high, last * shares[at] - below)
    return found


def between(low: Array, high: Array, weight: float) -> Array:
    """Interpolate to the last bit as `numpy.percentile` does: ties with an edge depend on it."""
    return low + (high - low) * weight if weight < 0.5 else high - (high - low) * (1 - weight)


_between = kernel(between)


@functools.lru_cache(maxsize=64)
def _even_shares(bins: int) -> tuple[float, ...]:
    return tuple(np.linspace(0, 100, bins + 1)[1:-1] / 100)
