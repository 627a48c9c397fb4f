"""How two columns go together."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from datasim.core.compiled import kernel, plain
from datasim.core.shape import Array, Indices, Mask


class Coding(NamedTuple):
    """A column of the real and of the other table, as numbers under `size`."""

    sides: tuple[Indices, Indices]
    size: int


def correlations(columns: Array) -> Array:
    """Pearson's, over the rows where both columns are present; NaN where one is constant."""
    values, gappy = _deviations(plain(columns))
    products = values @ values.T
    # [a, b] is column a over the rows where b is present.
    counts, sums = np.full(products.shape, float(columns.shape[1])), np.zeros(products.shape)
    raw = products.diagonal()[:, np.newaxis].repeat(len(products), axis=1)
    if gappy.any():
        marks = np.asarray(~np.isnan(columns[gappy]), float)
        counts[gappy] = marks.sum(axis=1, keepdims=True)
        counts[:, gappy] = counts[gappy].T
        counts[np.ix_(gappy, gappy)] = marks @ marks.T
        sums[:, gappy], raw[:, gappy] = values @ marks.T, values**2 @ marks.T
    with np.errstate(invalid="ignore", divide="ignore"):
        products -= sums * sums.T / counts
        squares = raw - sums**2 / counts
        squares[squares < 1e-12 * raw] = np.nan
        return np.asarray(products / np.sqrt(squares) / np.sqrt(squares.T)).clip(-1, 1)


@kernel
def _deviations(columns: Array) -> tuple[Array, Mask]:
    """From each column's mean, in units of its range, with 0 for a gap; and which have gaps."""
    values, gappy = np.zeros(columns.shape), np.zeros(len(columns), np.bool_)
    for at, column in enumerate(columns):
        origin, total, size, count = np.nan, 0.0, 0.0, 0
        for value in column:
            if not np.isnan(value):
                origin, count = origin if count else value, count + 1
                total, size = total + (value - origin), max(size, abs(value - origin))
        gappy[at] = count < len(column)
        for row in range(len(column) if size else 0):
            deviation = (column[row] - origin - total / count) / size
            values[at, row] = 0.0 if np.isnan(deviation) else deviation
    return values, gappy


def contingency(first: Coding, second: Coding) -> tuple[float, float, float]:
    """One less the total variation between the two sides' tables, and each side's Cramér's V.

    Only cells that hold a row are counted, so thousands of categories cost no more than two.
    """
    keys = [a * second.size + b for a, b in zip(first.sides, second.sides, strict=True)]
    cells = np.arange(min(first.size * second.size, len(keys[0]) + 1))
    if len(cells) > len(keys[0]):
        places, cells = pd.factorize(np.concatenate(keys))
        keys = np.split(places, [len(keys[0])])
    real, other = (np.bincount(side, minlength=len(cells)) / len(side) for side in keys)
    rows, columns = np.divmod(cells, second.size)
    score = 1 - abs(real - other).sum() / 2
    return float(score), _cramer(real, rows, columns), _cramer(other, rows, columns)


def _cramer(shares: Array, rows: Indices, columns: Indices) -> float:
    by_row, by_column = np.bincount(rows, shares), np.bincount(columns, shares)
    freedom = min(np.count_nonzero(by_row), np.count_nonzero(by_column)) - 1
    held = shares > 0
    ratio = np.sum(shares[held] ** 2 / (by_row[rows[held]] * by_column[columns[held]]))
    return float(np.sqrt(max(ratio - 1, 0) / freedom)) if freedom else np.nan
