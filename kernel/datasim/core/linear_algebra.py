"""The factors that the decompositions share, with signs fixed by rule."""

import contextlib

import numpy as np

from datasim.core.eigenpairs import gram_pairs
from datasim.core.shape import Array

LARGEST_DIRECT = 2_000
"""Cells up to which a full SVD is the quickest way."""
WEAKEST_FROM_GRAM = 1e-4
"""Squaring loses half the digits, so weaker components than this need a real SVD."""
NEGLIGIBLE = 1e-12
POWER_STEPS = 3
DEPENDENT = 1e-6
"""A column with less than this share of its length to itself is made of the earlier ones."""
CLEARLY_APART = 1e-3
"""Down to this share, the Gram matrix keeps enough digits."""


def leading_vectors(matrix: Array, count: int) -> Array:
    """The first `count` left singular vectors as columns; zeros for those beyond the rank."""
    vectors = np.zeros((len(matrix), count))
    found, strengths = _singular_pairs(matrix, min(count, *matrix.shape))
    kept = np.count_nonzero(strengths > NEGLIGIBLE * strengths[0])
    vectors[:, :kept] = found[:, :kept]
    return vectors


def sketch_basis(rows: Array, count: int) -> Array:
    """Orthonormal columns that nearly span the `count` strongest directions of `rows`."""
    if rows.shape[1] <= count:
        return np.eye(rows.shape[1])
    basis = np.random.default_rng(0).standard_normal((rows.shape[1], count))
    for _ in range(POWER_STEPS):
        basis = np.linalg.qr(((rows @ basis).T @ rows).T).Q
    return basis


def signs(rows: Array) -> Array:
    """For each row, the sign that makes its sum under falling weights positive.

    The usual rule, "largest entry positive", flips at random on the antisymmetric vectors that
    stationary series give.
    """
    flat = rows.reshape(len(rows), -1)
    return np.where(flat @ np.arange(1, flat.shape[1] + 1) ** -0.5 < 0, -1.0, 1.0)


def triangle(matrix: Array) -> Array:
    """The R of QR, with a row for each column that is not made of earlier ones."""
    if len(matrix) > 4 * matrix.shape[1]:
        gram = matrix.T @ matrix
        with contextlib.suppress(np.linalg.LinAlgError):
            factor: Array = np.linalg.cholesky(gram, upper=True).astype(np.float64)
            if np.all(factor.diagonal() > CLEARLY_APART * np.sqrt(gram.diagonal())):
                return factor
    factor = np.asarray(np.linalg.qr(matrix, mode="r"))
    lengths = np.linalg.norm(factor, axis=0)
    row = 0
    for column in range(factor.shape[1]):
        if row == len(factor):
            break
        if abs(factor[row, column]) > DEPENDENT * lengths[column]:
            factor[row] *= np.sign(factor[row, column])
            row += 1
        else:
            # What is left of this column is rounding, and would point the row anywhere.
            factor[row:, column] = 0.0
            factor[row:, column + 1 :] = _padded_triangle(factor[row:, column + 1 :])
    return factor[:row]


def _padded_triangle(part: Array) -> Array:
    factor = np.linalg.qr(part, mode="r")
    return np.pad(factor, [(0, len(part) - len(factor)), (0, 0)])


def _singular_pairs(matrix: Array, count: int) -> tuple[Array, Array]:
    short = min(matrix.shape)
    if matrix.size > LARGEST_DIRECT:
        is_tall = len(matrix) > short
        tall = matrix if is_tall else matrix.T
        squares, vectors = gram_pairs(tall, count)
        if squares[-1] > WEAKEST_FROM_GRAM**2 * squares[0]:
            strengths = np.sqrt(squares)
            return (matrix @ vectors / strengths if is_tall else vectors), strengths
    vectors, strengths, _ = np.linalg.svd(matrix, full_matrices=False)
    return vectors[:, :count], strengths[:count]
