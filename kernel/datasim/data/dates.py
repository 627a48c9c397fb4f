"""Columns of dates, however they are spelt."""

import warnings

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from datasim.core.errors import DataError
from datasim.core.phrases import shown
from datasim.core.shape import Array

EXAMINED = 20


def seconds_in(column: pd.Series, where: str) -> Array | None:
    """The column as seconds since 1970, or None if it does not hold dates."""
    first, *others = date_readings(column) or [np.empty(0)]
    if any(not np.array_equal(first, other, equal_nan=True) for other in others):
        raise DataError(
            f"{where} has dates such as {shown(column.dropna().iloc[0])}, where day and month "
            "could be either way round. Write them as 2024-01-31."
        )
    return first if len(first) else None


def date_readings(column: pd.Series) -> list[Array]:
    """The column as seconds since 1970, in each format that reads all of it."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "M":
        return [_seconds(pd.to_datetime(column, utc=True))]
    if column.dtype.kind != "O":
        return []
    text = column.astype("string").str.strip()
    forms = sorted(_formats(text.dropna().iloc[:EXAMINED].tolist()))
    parsed = (pd.to_datetime(text, format=form, utc=True, errors="coerce") for form in forms)
    return [_seconds(dates) for dates in parsed if dates.count() == text.count()]


def _formats(examples: list[str]) -> set[str]:
    with warnings.catch_warnings(action="ignore"):
        guesses = {
            guess_datetime_format(example, dayfirst=dayfirst)
            for example in examples
            for dayfirst in (False, True)
        }
    # Nobody writes the day between the year and the month.
    dated = {g for g in guesses if g and "%Y" in g and len(g) > 4 and g[:2] + g[3:5] != "%Y%d"}
    return {"ISO8601" if form.startswith("%Y-%m-%d") else form for form in dated}


def _seconds(dates: pd.Series) -> Array:
    seconds = (dates - pd.Timestamp(0, tz="UTC").as_unit("s")).dt.total_seconds()
    return np.asarray(seconds, np.float64)
