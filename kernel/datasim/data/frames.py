"""A data frame as a dataset, and back."""

from dataclasses import replace

import numpy as np
import pandas as pd

from datasim.core.errors import DataError
from datasim.core.shape import FEATURE, SAMPLE, STEP, Array, Axis, Shape
from datasim.data.dataset import Dataset
from datasim.data.tidying import column_labels, decoded, notes_of, tidy

NUMBER_KINDS = "biufm"


def from_frame(frame: pd.DataFrame, name: str) -> Dataset:
    """A (sample, feature) dataset. Columns that hold no numbers travel beside it."""
    frame = tidy(frame, name)
    notes, index = notes_of(frame), index_columns(frame.index)
    is_unnamed = isinstance(frame.columns, pd.RangeIndex)
    frame = frame.reset_index(drop=True).rename(columns=str)
    is_number = np.array([dtype.kind in NUMBER_KINDS for dtype in frame.dtypes])
    values = _matrix(frame.loc[:, is_number])
    # An empty column may be of any kind, which the other dataset will tell.
    if (is_empty := np.isnan(values[0])).any():
        is_empty[is_empty] = np.isnan(values[:, is_empty]).all(axis=0)
        is_number[is_number], values = ~is_empty, values.compress(~is_empty, axis=1)
    labels = None if is_unnamed and is_number.all() else tuple(frame.columns[is_number])
    shape = Shape((Axis(SAMPLE, len(frame)), Axis(FEATURE, values.shape[1], labels)))
    texts = None if is_number.all() else frame.loc[:, ~is_number]
    order = () if texts is None else tuple(frame.columns)
    return Dataset(values, shape, name, notes=notes, texts=texts, index=index, column_order=order)


def from_frame_like(model: Dataset, frame: pd.DataFrame) -> Dataset:
    """One part of a table, read as `model` was whatever its own values suggest."""
    index = index_columns(frame.index)
    frame = frame.set_axis(column_labels(frame), axis=1).reset_index(drop=True)
    if index is None and model.index is not None:
        # The dates that a saved index left in a first column without a name.
        index = frame.iloc[:, :1].set_axis(model.index.columns, axis=1)
    texts = pd.DataFrame() if model.texts is None else model.texts
    numbers = list(model.shape.features.labels or map(str, range(model.shape.features.size)))
    kinds = dict.fromkeys(numbers, NUMBER_KINDS)
    kinds |= {str(name): "M" for name, dtype in texts.dtypes.items() if dtype.kind == "M"}
    for name, allowed in kinds.items():
        if frame[name].dtype.kind not in allowed and frame[name].notna().any():
            frame[name] = tidy(frame[[name]], model.name).iloc[:, 0]
            if frame[name].dtype.kind not in allowed:
                raise DataError(
                    f"{model.name}: column {name} holds {'dates' if allowed == 'M' else 'numbers'} "
                    "in most parts but not in all. Give it one type."
                )
    own = None if model.texts is None else frame[list(texts.columns)].apply(decoded)
    shape = model.shape.with_length(len(frame))
    return replace(model, values=_matrix(frame[numbers]), shape=shape, texts=own, index=index)


def as_series(column: Dataset) -> Dataset:
    """A table of one column as (step,), if that holds numbers."""
    if column.texts is not None:
        return column
    return replace(column, values=column.values[:, 0], shape=Shape((Axis(STEP, len(column)),)))


def to_frame(dataset: Dataset) -> pd.DataFrame:
    """Undo `from_frame`, for a dataset of rank 1 or 2."""
    names = dataset.shape.features.labels
    numbers = pd.DataFrame(dataset.whole(), columns=names and list(names))
    if dataset.texts is None:
        return numbers
    frame = pd.concat([numbers, dataset.texts], axis=1)
    first = [name for name in dataset.column_order if name in frame]
    return frame[[*first, *frame.columns.drop(first)]]


def index_columns(index: pd.Index) -> pd.DataFrame | None:
    """The levels of an index, unless it only numbers the rows."""
    if index.names == [None] and index.dtype.kind in "iuf":
        return None
    names = [
        f"index {at + 1}" if name is None else str(name) for at, name in enumerate(index.names)
    ]
    return pd.DataFrame({name: index.get_level_values(at) for at, name in enumerate(names)})


def _matrix(numbers: pd.DataFrame) -> Array:
    durations = [name for name, dtype in numbers.dtypes.items() if dtype.kind == "m"]
    if durations:
        numbers = numbers.assign(**{str(n): numbers[n].dt.total_seconds() for n in durations})
    return np.array(numbers.to_numpy(np.float64, na_value=np.nan), order="C")
