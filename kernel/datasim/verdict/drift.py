"""Cells that change so slowly along the data that even whole stretches resemble each other."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datasim.core.shape import FEATURE, Array, Indices, Shape
from datasim.verdict.dependence import even_bounds
from datasim.verdict.redrawing import Units
from datasim.verdict.stretches import Dependence

PARTS = 4
"""Persistence is the correlation between neighbouring quarters of a stretch."""
ORDINARY = 0.3
DRIFTING = 0.72
"""Beyond this a cell cannot be told from a random walk, for which no p-value holds."""
FEWEST_STRETCHES = 4
JUNCTION, JUNCTION_SHARE = 3, 0.025
"""Two series join if their ends are within 3 times their usual move over 2.5% of their length."""


@dataclass(frozen=True, eq=False)
class Drift:
    """For each cell of a check, flattened."""

    inflation: Array
    """By how much stretches understate the variance of its mean, beyond the usual."""
    drifting: NDArray[np.bool_]
    apart: NDArray[np.bool_]
    """Whether drift from a common start, or onward from the other's end, is ruled out."""

    @classmethod
    def of(cls, pool: Sequence[Units], sides: Sequence[Dependence], cells: Shape) -> "Drift":
        means = [units.content[:, 0].reshape(len(units), -1) for units in pool]
        slow = [
            (values, units.counts, stretches)
            for values, units, side in zip(means, pool, sides, strict=True)
            if not side.is_independent
            and (stretches := round(side.size / side.stretch())) >= FEWEST_STRETCHES
        ]
        persistent = _persistence(slow, cells) if slow else np.zeros(means[0].shape[1])
        grid, factors = _inflations(min([32, *(stretches for *_, stretches in slow)]))
        apart = _stands_apart(*means) if len(slow) == 2 else np.ones(len(persistent), bool)
        return cls(np.interp(persistent, grid, factors / factors[0]), persistent > DRIFTING, apart)


def grouped(means: Array, counts: Indices, groups: int) -> tuple[Array, Indices]:
    """The means and counts of `groups` runs of units."""
    starts = even_bounds(len(counts), groups)[:-1]
    totals = np.add.reduceat(counts, starts)
    return np.add.reduceat(means * counts[:, np.newaxis], starts) / totals[:, np.newaxis], totals


def _persistence(sides: Sequence[tuple[Array, Indices, int]], cells: Shape) -> Array:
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


def _stands_apart(first: Array, second: Array) -> NDArray[np.bool_]:
    moves = []
    for side in (first, second):
        lag = max(1, round(JUNCTION_SHARE * len(side)))
        moves.append(abs(side[lag:] - side[:-lag]).mean(axis=0))
    gaps = abs(np.array([first[0] - second[0], first[-1] - second[0], first[0] - second[-1]]))
    return np.asarray(gaps.min(axis=0) > JUNCTION * np.minimum(*moves))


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
