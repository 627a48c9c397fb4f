"""The numeric columns of a data frame."""

import re
from collections import Counter

import numpy as np
import pandas as pd

from datasim.core.errors import DataError
from datasim.core.phrases import listed, shown
from datasim.core.shape import FEATURE, SAMPLE, Array, Axis, Shape
from datasim.data.dataset import Dataset

UNNAMED = re.compile(r"|Unnamed: \d+")
DECIMAL_COMMA = r"[-+]?(?:\d{1,3}(?:\.\d{3})+|\d*)(?:,\d+)?(?:[eE][-+]?\d+)?"
DECIMAL_POINT = r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?"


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
        return column.astype("Float64").to_numpy(np.float64, na_value=np.nan)
    text = column.astype("string").str.strip()
    return _numbers_in_text(text.mask(text == ""), where)


def _numbers_in_text(text: pd.Series, where: str) -> Array | None:
    present = text.dropna()
    has_digit = present.str.contains(r"\d")
    as_point = present.str.fullmatch(DECIMAL_POINT) & has_digit
    as_comma = present.str.fullmatch(DECIMAL_COMMA) & has_digit
    if max(as_point.sum(), as_comma.sum()) <= 0.8 * len(present):
        return None
    with_comma = present[present.str.contains(",")]
    if as_point.all() and as_comma.all() and len(with_comma):
        raise DataError(
            f"{where} has {shown(with_comma.iloc[0])}, whose comma may mark decimals or "
            "thousands. Save the numbers with a decimal point and no thousands separator."
        )
    if as_point.all():
        plain = text.str.replace(",", "")
    elif as_comma.all():
        plain = text.str.replace(".", "").str.replace(",", ".")
    else:
        odd = present[~(as_point if as_point.sum() >= as_comma.sum() else as_comma)]
        raise DataError(
            f"{where} holds numbers, but also {shown(odd.iloc[0])}. Correct that value, leave "
            "it empty if it is missing, or remove a second header row."
        )
    return np.asarray(plain.fillna("nan").to_numpy(object), dtype=np.float64)
