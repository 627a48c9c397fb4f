"""Plain and named arrays as datasets."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from datasim.core.errors import DataError
from datasim.core.shape import FEATURE, SAMPLE, STEP, Array, Axis, Shape
from datasim.data.dataset import Dataset

if TYPE_CHECKING:
    import xarray as xr

COLUMN = "column "
"""Put before the name of a column that is called like an axis."""
AXES_BY_RANK = {1: (STEP,), 2: (SAMPLE, FEATURE), 3: (SAMPLE, STEP, FEATURE)}


def from_array(source: Any, name: str) -> Dataset:
    values = numbers_in(source, name)
    return Dataset(values, shape_of(values.shape, name), name)


def from_named(source: xr.DataArray, name: str) -> Dataset:
    texts = _other_columns(source)
    has_only_texts = texts is not None and not source.size
    values = source.values if has_only_texts else numbers_in(source.values, name)
    skipped, notes, order = (_stored(source, key) for key in ("skipped", "notes", "columns"))
    shape = named_shape(source)
    return Dataset(values, shape, name, skipped, notes, texts=texts, column_order=order)


def floats_in(source: Any, name: str) -> Array:
    return np.asarray(numbers_in(source, name), np.float64)


def numbers_in(source: Any, name: str) -> Array:
    """As float64, or as they are if they are float32."""
    try:
        values = np.asarray(source)
        if values.dtype.kind not in "biufO":
            raise TypeError(f"its values are of type {values.dtype}")
        if values.dtype != np.float32:
            values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        raise DataError(
            f"{name} must be a path, a frame or an array of numbers with rows of equal length, but "
            f"it is a {type(source).__name__} that cannot be read as one: {error}."
        ) from error
    if not values.size:
        raise DataError(f"{name} is empty: its shape is {values.shape}. Give it data.")
    if isinstance(source, np.ma.MaskedArray):
        return np.where(np.ma.getmaskarray(source), np.nan, values)
    return values


def shape_of(sizes: tuple[int, ...], name: str) -> Shape:
    if len(sizes) not in AXES_BY_RANK:
        raise DataError(
            f"An array must be (step,), (sample, feature) or (sample, step, feature), but {name} "
            f"has shape {sizes}. Reshape it, or name its axes with xarray.DataArray."
        )
    return _usual_shape(sizes)


def named_shape(source: xr.DataArray) -> Shape:
    axes = []
    for dim, size in zip(source.dims, source.shape, strict=True):
        index = source.indexes.get(dim) if dim not in (SAMPLE, STEP) else None
        is_labelled = index is not None and (dim == FEATURE or index.dtype.kind == "O")
        labels = tuple(map(str, index)) if index is not None and is_labelled else None
        axes.append(Axis(str(dim), size, labels))
    return Shape(tuple(axes))


@functools.lru_cache(maxsize=64)
def _usual_shape(sizes: tuple[int, ...]) -> Shape:
    return Shape(tuple(map(Axis, AXES_BY_RANK[len(sizes)], sizes)))


def _stored(array: xr.DataArray, key: str) -> tuple[str, ...]:
    """What `load` stored, and not a user's attribute of the same name."""
    attribute = array.attrs.get(key)
    return tuple(map(str, attribute)) if isinstance(attribute, list) else ()


def _other_columns(table: xr.DataArray) -> pd.DataFrame | None:
    """The columns that `load` stored as coordinates of the samples."""
    if table.dims != (SAMPLE, FEATURE) or not len(table):
        return None
    names = {f"{COLUMN}{axis}": axis for axis in table.dims}
    columns = {
        names.get(str(key), str(key)): coordinate.values
        for key, coordinate in table.coords.items()
        if coordinate.dims == (SAMPLE,) and key != SAMPLE
    }
    return pd.DataFrame(columns) if columns else None
