"""Cells that change so slowly along the data that even whole stretches resemble each other."""

import functools
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from datasim.core.shape import FEATURE, Array, Indices, Shape
from datasim.verdict.dependence import even_bounds

PARTS = 4
"""Persistence is the correlation between neighbouring quarters of a stretch."""
ORDINARY = 0.3
DRIFTING = 0.72
"""Beyond this a cell cannot be told from a random walk, for which no p-value holds."""
JUNCTION = 4
"""Two series join if their ends are within this many of their usual steps."""


def grouped(means: Array, counts: Indices, groups: int) -> tuple[Array, Indices]:
    """The means and counts of `groups` runs of units."""
    starts = even_bounds(len(counts), groups)[:-1]
    totals = np.add.reduceat(counts, starts)
    return np.add.reduceat(means * counts[:, np.newaxis], starts) / totals[:, np.newaxis], totals


def persistence(sides: Sequence[tuple[Array, Indices, int]], cells: Shape) -> Array:
    """For each cell, from each side's unit means, their counts and its number of stretches."""
    power, lagged, parts = np.zeros(cells.nbytes // 8), np.zeros(cells.nbytes // 8), []
    for means, counts, stretches in sides:
        quarters, _ = grouped(means - means[0], counts, min(PARTS * stretches, len(counts)))
        quarters -= quarters.mean(axis=0)
        power += np.einsum("ij,ij->j", quarters, quarters)
        lagged += np.einsum("ij,ij->j", quarters[1:], quarters[:-1])
        parts.append(len(quarters))
    own = _ratio(lagged, power)
    # The cells of one feature drift together, and one of them alone can hide it by standing still.
    others = tuple(at for at, name in enumerate(cells.names) if name != FEATURE)
    sums = (part.reshape(cells.sizes).sum(axis=others, keepdims=True) for part in (lagged, power))
    shared = np.broadcast_to(_ratio(*sums), cells.sizes).ravel()
    estimate = shared if FEATURE in cells else np.maximum(own, shared)
    return np.asarray(estimate + (1 + 3 * estimate) / max(parts))


def inflation(persistent: Array, stretches: int) -> Array:
    """By how much stretches understate the variance of each cell's mean, beyond the usual."""
    grid, factors = _inflations(min(max(stretches, 2), 32))
    return np.asarray(np.interp(persistent, grid, factors / factors[0]))


def stands_apart(first: Array, second: Array) -> NDArray[np.bool_]:
    """Whether, cell by cell, the two sides neither start together nor continue each other."""
    if min(len(first), len(second)) < 2:
        return np.zeros(first.shape[1], bool)
    step = np.minimum(*(abs(np.diff(side, axis=0)).mean(axis=0) for side in (first, second)))
    gaps = abs(np.array([first[0] - second[0], first[-1] - second[0], first[0] - second[-1]]))
    return np.asarray(gaps.min(axis=0) > JUNCTION * step)


def _ratio(lagged: Array, power: Array) -> Array:
    return np.asarray(lagged / np.where(power > 0, power, 1.0))


@functools.cache
def _inflations(stretches: int) -> tuple[Array, Array]:
    """True over estimated variance, if the quarters follow a first-order autoregression."""
    grid = np.linspace(ORDINARY, DRIFTING, 8)
    places = np.arange(PARTS * stretches)
    correlations = grid[:, np.newaxis, np.newaxis] ** abs(places[:, np.newaxis] - places)
    whole = correlations.mean(axis=(1, 2))
    within = correlations[:, :PARTS, :PARTS].mean(axis=(1, 2))
    return grid, whole * (stretches - 1) / (within - whole)
