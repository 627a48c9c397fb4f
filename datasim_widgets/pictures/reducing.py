"""Reading no more of a dataset than a picture needs, and averaging it down to screen size."""

from collections.abc import Sequence

import numpy as np

from datasim.core.shape import Array
from datasim.data.dataset import Dataset
from datasim.recipe.previews import Side

MOST_ROWS_IN_CELL = 256


def matrix_of(side: Side, index: tuple[int, ...], strides: Sequence[int]) -> Array:
    """The values at `index` of the leading axes, with each `stride` positions as their mean."""
    if side.shape.leads_with_samples:
        values = side.sample(index[0])[index[1:]]
    elif side.shape.rank in (1, 2):
        values, strides = _some_rows(side.data, strides)
    else:
        values = side.data.whole()[index]
    values = np.atleast_1d(values).astype(float, copy=False)
    for axis, stride in enumerate(strides):
        starts = np.arange(0, values.shape[axis], stride)
        counts = np.diff(starts, append=values.shape[axis])
        sums = np.add.reduceat(values, starts, axis=axis).swapaxes(axis, -1)
        values = (sums / counts).swapaxes(axis, -1)
    return np.reshape(values, (len(values), -1))


def _some_rows(data: Dataset, strides: Sequence[int]) -> tuple[Array, list[int]]:
    """Of a long series, rows from all over each cell, and the strides among those rows."""
    stride, *rest = strides
    kept = min(stride, MOST_ROWS_IN_CELL)
    places = np.arange(-(-len(data) * kept // stride)) * stride // kept
    return data.taking(places).whole(), [kept, *rest]
