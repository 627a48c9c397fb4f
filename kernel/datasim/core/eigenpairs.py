"""The strongest eigenvectors of a matrix's Gram matrix, without computing the rest."""

import numpy as np

from datasim.core.shape import Array
from datasim.core.workers import spans

NARROWEST = 30
"""Columns for each wanted vector, under which finding them all is the quicker."""
WIDEST_GRAM = 500
"""Up to this width the Gram matrix is made at once."""
COLUMNS_A_PASS = 100
"""Making it takes about as long as one pass over the matrix for this many of its columns."""
FLAT = 0.02
"""An error still above this share says that the spectrum is too flat to converge soon."""
SETTLED = 1e-10
ROUNDING = 1e-14
BAND_BYTES = 1 << 19


def gram_pairs(tall: Array, count: int) -> tuple[Array, Array]:
    """The largest eigenvalues of `tall.T @ tall`, falling, and their vectors as columns.

    By block Lanczos iteration, which also finds repeated eigenvalues. SciPy's solvers are of no
    use here: its BLAS threads and NumPy's stall each other.
    """
    width = tall.shape[1]
    gram = tall.T @ tall if width <= max(WIDEST_GRAM, NARROWEST * count) else None
    if width > NARROWEST * count:
        rng, steps = np.random.default_rng(0), width // (3 * count)
        basis = images = np.empty((0, width))
        block, next_look = rng.standard_normal((count, width)), 5
        for step in range(1, steps + 1):
            # A component that towers over the rest, as the mean of images does, needs few passes.
            if gram is None and step * COLUMNS_A_PASS > width:
                gram = tall.T @ tall
            for _ in range(2):
                block = np.linalg.qr((block - block @ basis.T @ basis).T).Q.T
            image = _through(block, tall) if gram is None else block @ gram
            basis, images = np.vstack([basis, block]), np.vstack([images, image])
            if step >= next_look:
                squares, mixtures = _strongest(basis @ images.T, count)
                errors = np.linalg.norm(images.T @ mixtures - basis.T @ mixtures * squares, axis=0)
                if np.all(errors <= SETTLED * squares + ROUNDING * squares[0]):
                    return squares, basis.T @ mixtures
                if width <= WIDEST_GRAM and errors[-1] > FLAT * squares[-1]:
                    break
                next_look += 1 + step // 4
            # A trace of noise gives new directions once those of a low rank are used up.
            block = image / (abs(image).max() or 1.0) + ROUNDING**1.5 * rng.random(image.shape)
    return _strongest(tall.T @ tall if gram is None else gram, count)


def _strongest(symmetric: Array, count: int) -> tuple[Array, Array]:
    squares, vectors = np.linalg.eigh(symmetric)
    return squares[::-1][:count], vectors[:, ::-1][:, :count]


def _through(block: Array, tall: Array) -> Array:
    """Band by band, so that the second product finds its rows in the cache."""
    bands = (tall[start:stop] for start, stop in spans(len(tall), BAND_BYTES // tall[0].nbytes))
    return np.asarray(sum(block @ band.T @ band for band in bands))
