"""Means and spreads of columns that are exact for constants and keep their digits far from 0."""

import numpy as np

from datasim.core.compiled import kernel, plain
from datasim.core.shape import Array

LANES = 64
"""Short rows are taken several at a time, up to this many values, which suits SIMD."""
FAR = 64
"""One pass loses digits once the first value is this many variances from the mean."""


def centred(rows: Array) -> tuple[Array, Array]:
    """The column means of a matrix and the deviations from them."""
    rows = plain(rows)
    mean = mean_and_variance(rows)[0]
    return mean, rows - mean


def mean_and_variance(rows: Array) -> Array:
    """Both over the first axis, stacked."""
    stack = plain(rows).reshape(1, len(rows), -1)
    return stacked_moments(stack).reshape(2, *rows.shape[1:])


def row_moments(rows: Array) -> Array:
    """The mean and the variance of each row of a matrix, stacked."""
    return stacked_moments(plain(rows).reshape(*rows.shape, 1))[..., 0]


def known_mean_and_spread(values: Array) -> tuple[Array, Array]:
    """Of each position on the last axis, leaving out gaps; both 0 where there are only gaps."""
    known = np.ma.masked_invalid(values.reshape(-1, values.shape[-1]))
    return known.mean(axis=0).filled(0), known.std(axis=0).filled(0)


@kernel
def stacked_moments(stack: Array) -> Array:
    """The means and variances of the columns of each matrix, as (2, matrix, column)."""
    count, length, width = stack.shape
    lanes = width * max(1, min(LANES // width, length // 8))
    both, flat = np.empty((2, count, width)), stack.reshape(count, length * width)
    origins, sums, squares = np.empty(lanes), np.empty(lanes), np.empty(lanes)
    for matrix in range(count):
        for column in range(width):
            both[0, matrix, column] = stack[matrix, 0, column]
        for _ in range(2):
            for column in range(width):
                for lane in range(column, lanes, width):
                    origins[lane], sums[lane], squares[lane] = both[0, matrix, column], 0.0, 0.0
            for start in range(0, length * width, lanes):
                run = flat[matrix, start : start + lanes]
                for lane in range(len(run)):
                    deviation = run[lane] - origins[lane]
                    sums[lane] += deviation
                    squares[lane] += deviation * deviation
            is_near = True
            for column in range(width):
                offset = square = 0.0
                for lane in range(column, lanes, width):
                    offset, square = offset + sums[lane], square + squares[lane]
                offset /= length
                variance = square / length - offset * offset
                both[0, matrix, column] += offset
                both[1, matrix, column] = 0.0 if variance < 0 else variance
                is_near &= offset * offset <= FAR * variance
            if is_near:
                break
    return both
