"""The distance to a near neighbour, from a matrix of all distances."""

import numpy as np

from datasim.core.compiled import kernel
from datasim.core.shape import Array


@kernel
def kth_smallest(rows: Array, k: int) -> Array:
    """Of each row, counting from 0. For a small `k` few values get past the first comparison."""
    found, lowest = np.empty(len(rows)), np.empty(k + 1)
    for row in range(len(rows)):
        lowest[:], bar = np.inf, np.inf
        for cell in range(rows.shape[1]):
            if rows[row, cell] < bar:
                value = rows[row, cell]
                for at in range(k + 1):
                    lowest[at], value = min(lowest[at], value), max(lowest[at], value)
                bar = lowest[k]
        found[row] = bar
    return found
