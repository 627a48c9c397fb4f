"""The test behind `shift`: each cell's difference against that cell's own noise."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datasim.blocks.binning import quantiles_of
from datasim.core.shape import FEATURE, Array, Indices, Mask, Shape
from datasim.core.workers import in_parallel, spans
from datasim.measures.shifts import is_variable, shifts
from datasim.verdict.resampling.drift import Drift, grouped
from datasim.verdict.resampling.permutation import Layout
from datasim.verdict.resampling.redrawing import Units

CELLS_AT_ONCE = 512
SURE = 0.01
"""The error rate, over a check's cells, at which one is named in a finding."""


@dataclass(frozen=True, eq=False)
class Cells:
    """What a check found in each cell, flattened."""

    sizes: Array
    """Standardised differences."""
    evidence: Array
    """Chi-squared with one degree of freedom, roughly, if nothing differs."""
    sure: Mask
    drift: Drift
    means: tuple[Array, Array]


def weigh_cells(
    pool: Sequence[Units],
    layout: Layout,
    sides: Indices,
    shape: Shape,
    moments: Sequence[Array],
    drift: Drift,
) -> tuple[Array, Cells]:
    """Test statistics for each row of `sides`, and what the first, observed, row says of each cell.

    The strongest evidence of any cell suits a fault in one feature, and the summed evidence a
    slight one in many. The strongest among averages over features suits one that all share.
    """
    columns = _unit_length(_stretch_totals(pool, layout), is_variable(*moments) & ~drift.drifting)
    evidence = functools.partial(_evidence, sides.astype(np.float32), layout)
    largest, summed, observed = evidence(columns, drift.inflation)
    statistics = [largest, summed]
    if FEATURE in shape and shape[FEATURE].size > 1:
        at = shape.index(FEATURE)
        averages = columns.reshape(-1, *shape.sizes).sum(axis=at + 1).reshape(len(columns), -1)
        inflation = drift.inflation.reshape(shape.sizes).mean(axis=at).ravel()
        statistics.append(evidence(_unit_length(averages), inflation)[0])
    sure = observed > quantiles_of(largest[np.newaxis, 1:], (1 - SURE,))[0]
    cells = Cells(shifts(*moments), observed, sure, drift, (moments[0][0], moments[1][0]))
    # Rounding makes draws that are the same split of the stretches tie exactly.
    return np.array(statistics).round(3), cells


def _stretch_totals(pool: Sequence[Units], layout: Layout) -> Array:
    """Each stretch's sum of deviations from the common mean, as (stretch, cell)."""
    origin = pool[0].cell_means[0]
    groups = [
        grouped(units.cell_means - origin, units.counts, stretches)
        for units, stretches in zip(pool, layout.stretches, strict=True)
    ]
    offsets, counts = (np.concatenate(column) for column in zip(*groups, strict=True))
    offsets -= counts @ offsets / counts.sum()
    offsets *= counts[:, np.newaxis]
    return np.asarray(offsets)


def _unit_length(columns: Array, counted: Mask | bool = True) -> Array:
    """Columns that are not `counted` become zero."""
    lengths = np.sqrt(np.einsum("ij,ij->j", columns, columns))
    return np.asarray(columns * (counted / np.where(lengths > 0, lengths, 1)))


def _evidence(
    labels: NDArray[np.float32], layout: Layout, columns: Array, inflation: Array
) -> tuple[Array, Array, Array]:
    """The largest and the summed likelihood ratio of each draw, and each cell's in the first."""
    first, second = layout.stretches
    scaled = (columns * np.sqrt((first + second) / (first * second))).astype(np.float32)

    def part(span: tuple[int, int]) -> tuple[Array, Array, Array]:
        # The share of each cell's variation that lies between the sides of a draw.
        shares = labels @ scaled[:, slice(*span)]
        np.minimum(np.square(shares, out=shares), 1 - 1e-5, out=shares)
        shares[0] /= shares[0] + (1 - shares[0]) * inflation[slice(*span)]
        ratios = np.log(np.subtract(1, shares, out=shares), out=shares)
        return -ratios.min(axis=1), -(ratios @ np.ones(ratios.shape[1], np.float32)), -ratios[0]

    largest, summed, observed = zip(
        *in_parallel(part, spans(len(inflation), CELLS_AT_ONCE)), strict=True
    )
    weight = np.float64(max(first + second - 2.5, 0.5))
    return (
        weight * np.max(largest, 0),
        weight * np.sum(summed, 0),
        weight * np.concatenate(observed),
    )
