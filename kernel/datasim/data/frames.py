"""The numeric columns of a data frame."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from datasim.core.errors import DataError
from datasim.core.phrases import listed
from datasim.core.shape import FEATURE, SAMPLE, Array, Axis, Shape
from datasim.data.dataset import Dataset
from datasim.data.number_text import numbers_in_text

UNNAMED = re.compile(r"|Unnamed: \d+")


def from_frame(frame: pd.DataFrame, name: str) -> Dataset:
    """A (sample, feature) dataset. Columns that hold no numbers are skipped and listed."""
    if frame.empty:
        raise DataError(f"{name} has {len(frame)} rows and {frame.shape[1]} columns. Give it data.")
    labels = [str(label).strip() for label in frame.columns]
    kept: list[tuple[str, Array]] = []
    skipped, notes = [], []
    for at, label in enumerate(labels):
        column = frame.iloc[:, at]
        if UNNAMED.fullmatch(label) and len(labels) > 1 and (at == 0 or column.isna().all()):
            notes.append(
                f"{name}: column {at + 1} has no name, like a saved index, and is left out."
            )
        elif (numbers := _numbers(column, f"{name}: column {label}")) is None:
            skipped.append(label)
        else:
            kept.append((label, numbers))
    if not kept:
        raise DataError(f"{name} has no column of numbers, only {listed(labels)}. Add one.")
    names = tuple(label for label, _ in kept)
    if repeated := [label for label, count in Counter(names).items() if count > 1]:
        raise DataError(f"Column names must differ, but {name} repeats {listed(repeated)}. Rename.")
    if skipped:
        notes.append(f"{name}: left out for holding no numbers: {listed(skipped)}.")
    is_unlabelled = names == tuple(map(str, range(len(names))))
    features = Axis(FEATURE, len(kept), None if is_unlabelled else names)
    values = np.stack([numbers for _, numbers in kept], axis=1)
    shape = Shape((Axis(SAMPLE, len(frame)), features))
    return Dataset(values, shape, name, tuple(skipped), tuple(notes))


def _numbers(column: pd.Series, where: str) -> Array | None:
    """The column as floats, or None if it holds something else, such as text or dates."""
    column = column.infer_objects()
    if column.dtype.kind in "biuf":
        return None if column.isna().all() else column.to_numpy(np.float64, na_value=np.nan)
    if column.dtype.kind != "O" or isinstance(column.dtype, pd.CategoricalDtype):
        return None
    if pd.api.types.infer_dtype(column) == "boolean":
        return np.asarray(column.astype("Float64").fillna(np.nan), np.float64)
    return numbers_in_text(column, where)
