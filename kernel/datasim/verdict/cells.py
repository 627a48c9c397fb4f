"""The test behind `shift`: each cell's difference against that cell's own noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from datasim.core.shape import Array, Indices, Shape
from datasim.core.workers import in_parallel, spans
from datasim.verdict import drift
from datasim.verdict.permutation import Layout
from datasim.verdict.redrawing import Units

Mask = NDArray[np.bool_]

CELLS_AT_ONCE = 512
SURE = 0.01
"""The error rate, over a check's cells, at which one is named in a finding."""
FEWEST_FOR_DRIFT = 4


@dataclass(frozen=True, eq=False)
class Cells:
    """What a check found in each cell, flattened."""

    sizes: Array
    """Standardised differences."""
    evidence: Array
    """Chi-squared with one degree of freedom, roughly, if nothing differs."""
    sure: Mask
    drifting: Mask
    apart: Mask
    """Where drift from a common start, or onward from the other's end, cannot be the cause."""
    means: tuple[Array, Array]


def weigh_cells(
    pool: Sequence[Units],
    dependent: Sequence[bool],
    layout: Layout,
    sides: Indices,
    shape: Shape,
    sizes: Array,
    means: tuple[Array, Array],
) -> tuple[Array, Cells]:
    """The strongest and the mean evidence over the cells, for each row of `sides`.

    The first suits a fault in one feature, the second a slight one in many.
    """
    parts = [
        (units.content[:, 0].reshape(len(units), -1), units.counts, stretches)
        for units, stretches in zip(pool, layout.stretches, strict=True)
    ]
    origin = parts[0][0][0]
    groups = [drift.grouped(values - origin, counts, count) for values, counts, count in parts]
    offsets, counts = (np.concatenate(column) for column in zip(*groups, strict=True))
    totals = (offsets - counts @ offsets / counts.sum()) * counts[:, np.newaxis]

    slow = [p for p, yes in zip(parts, dependent, strict=True) if yes and p[2] >= FEWEST_FOR_DRIFT]
    persistent = drift.persistence(slow, shape) if slow else np.zeros(len(sizes))
    drifting = persistent > drift.DRIFTING
    lengths = np.linalg.norm(totals, axis=0)
    tested = (sizes > 0) & (lengths > 0) & ~drifting
    first, second = layout.stretches
    norm = np.sqrt(first * second / (first + second))
    columns = (totals * np.where(tested, 1 / (norm * np.where(tested, lengths, 1)), 0)).astype("f4")
    labels = sides.astype("f4")
    excess = drift.inflation(persistent, min(layout.stretches)).astype("f4")

    def part(span: tuple[int, int]) -> tuple[Array, Array, Array]:
        explained = np.minimum((labels @ columns[:, slice(*span)]) ** 2, 1 - 1e-5)
        odds = explained / (1 - explained)
        odds[0] /= excess[slice(*span)]
        evidence = np.log1p(odds, out=odds)
        return evidence.max(axis=1), evidence.sum(axis=1), evidence[0].copy()

    largest, summed, observed = zip(*in_parallel(part, spans(len(sizes), CELLS_AT_ONCE)), strict=True)
    weight = max(first + second - 2.5, 0.5)
    # Rounding makes draws that are the same split of the stretches tie exactly.
    statistics = (weight * np.array([np.max(largest, 0), np.sum(summed, 0)], float)).round(3)
    evidence = weight * np.concatenate(observed).astype(float)
    sure = evidence > np.quantile(statistics[0, 1:], 1 - SURE)
    apart = drift.stands_apart(parts[0][0], parts[1][0]) | (not all(dependent))
    return statistics, Cells(sizes, evidence, sure, drifting, apart, means)
