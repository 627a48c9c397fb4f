"""Medians by one selection, where NumPy's own takes several."""

import numpy as np

from datasim.core.shape import Array


def medians(rows: Array) -> Array:
    """Along the last axis, of values without gaps."""
    half, is_odd = divmod(rows.shape[-1], 2)
    parted = np.partition(rows, half)
    return np.asarray((parted[..., half] + parted[..., : half + is_odd].max(axis=-1)) / 2)
