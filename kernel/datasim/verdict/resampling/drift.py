"""Cells that change so slowly along the data that even whole stretches resemble each other."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasim.core.shape import FEATURE, Array, Indices, Mask, Shape
from datasim.measures.pointwise import ratio
from datasim.verdict.resampling.dependence import even_bounds
from datasim.verdict.resampling.redrawing import Units
from datasim.verdict.resampling.stretches import Dependence

PARTS = 4
"""Persistence is the correlation between neighbouring quarters of a stretch."""
ORDINARY = 0.3
USUAL_BIAS = 1.03
"""Even long stretches understate a variance a little."""
DRIFTING = 0.72
"""Beyond this a cell cannot be told from a random walk, for which no p-value holds."""
FEWEST_STRETCHES = 4
JUNCTION, JUNCTION_SHARE = 3, 0.025
"""Two series join if their ends are within 3 times their usual move over 2.5% of their length."""


@dataclass(frozen=True, eq=False)
class Drift:
    """For each cell of a check, flattened."""

    inflation: Array
    """By how much stretches understate the variance of its mean."""
    drifting: Mask
    apart: Mask
    """Whether drift from a common start, or onward from the other's end, is ruled out."""

    @classmethod
    def of(cls, pool: Sequence[Units], sides: Sequence[Dependence], cells: Shape) -> "Drift":
        means = [units.cell_means for units in pool]
        slow, fewest = [], 32
        for values, units, side in zip(means, pool, sides, strict=True):
            stretches = round(side.size / side.stretch())
            if not side.is_independent and stretches >= FEWEST_STRETCHES:
                # Parts shorter than a window would be alike through overlap alone.
                parts = min(PARTS * stretches, len(units), round(side.size / side.overlap))
                slow.append(grouped(values - values[0], units.counts, parts)[0])
                fewest = min(fewest, stretches)
        persistent = _persistence(slow, cells) if slow else np.zeros(means[0].shape[1])
        grid, factors = _inflations(fewest)
        apart = _stands_apart(*means) if len(slow) == 2 else np.ones(len(persistent), bool)
        inflation = np.interp(persistent, grid, factors / factors[0]) * (USUAL_BIAS if slow else 1)
        return cls(inflation, persistent > DRIFTING, apart)


def grouped(means: Array, counts: Indices, groups: int) -> tuple[Array, Indices]:
    """The means and counts of `groups` runs of units."""
    if groups == len(counts):
        return means, counts
    starts = even_bounds(len(counts), groups)[:-1]
    totals = np.add.reduceat(counts, starts)
    return np.add.reduceat(means * counts[:, np.newaxis], starts) / totals[:, np.newaxis], totals


def _persistence(sides: Sequence[Array], cells: Shape) -> Array:
    """For each cell, from each side's (part, cell) means."""
    centred = [parts - parts.mean(axis=0) for parts in sides]
    power = np.sum([np.einsum("ij,ij->j", parts, parts) for parts in centred], axis=0)
    lagged = np.sum([np.einsum("ij,ij->j", parts[1:], parts[:-1]) for parts in centred], axis=0)
    own = ratio(lagged, power).reshape(cells.sizes)
    # The cells of one feature drift together, though some hide it by standing still.
    others = tuple(at for at, name in enumerate(cells.names) if name != FEATURE)
    sums = (part.reshape(cells.sizes).sum(axis=others, keepdims=True) for part in (lagged, power))
    shared = ratio(*sums)
    slowest = own.max(axis=others, keepdims=True) if FEATURE in cells else np.maximum(own, shared)
    estimate = np.broadcast_to(np.where(shared > ORDINARY, slowest, shared), cells.sizes).ravel()
    # A short series makes a correlation look smaller than it is.
    return np.asarray(estimate + (1 + 3 * estimate) / max(map(len, sides)))


def _stands_apart(first: Array, second: Array) -> Mask:
    moves = []
    for side in (first, second):
        lag = max(1, round(JUNCTION_SHARE * len(side)))
        moves.append(abs(side[lag:] - side[:-lag]).mean(axis=0))
    gaps = abs(np.array([first[0] - second[0], first[-1] - second[0], first[0] - second[-1]]))
    return np.asarray(gaps.min(axis=0) > JUNCTION * np.minimum(*moves))


@functools.cache
def _inflations(stretches: int) -> tuple[Array, Array]:
    """True over estimated variance, if the quarters follow a first-order autoregression."""
    grid = np.linspace(ORDINARY, DRIFTING, 8)
    places = np.arange(PARTS * stretches)
    correlations = grid[:, np.newaxis, np.newaxis] ** abs(places[:, np.newaxis] - places)
    whole = correlations.mean(axis=(1, 2))
    within = correlations[:, :PARTS, :PARTS].mean(axis=(1, 2))
    return grid, whole * (stretches - 1) / (within - whole)
