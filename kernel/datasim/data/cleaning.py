"""Missing, infinite and absurdly large values."""

import numpy as np

from datasim.core.errors import DataError
from datasim.core.phrases import listed
from datasim.core.shape import FEATURE, Array
from datasim.data.dataset import Dataset

LARGEST_VALUE = 1e100
"""Squares and sums of values up to this stay finite."""


def require_finite(dataset: Dataset) -> None:
    """Raise unless every value is an ordinary number."""
    if has_missing(dataset):
        raise DataError(
            f"Blocks take no missing values, but {dataset.name} has some{_where(dataset)}. "
            "Fill them in or drop those rows."
        )


def complete_samples(dataset: Dataset) -> Dataset:
    """The samples that have no missing value, with a note on the others."""
    if not has_missing(dataset):
        return dataset
    others = tuple(range(1, dataset.shape.rank))
    complete = np.flatnonzero(~np.isnan(dataset.values.min(axis=others)))
    lost = f"{len(dataset) - len(complete):,} of {len(dataset):,} samples have missing values"
    if 2 * len(complete) < len(dataset):
        raise DataError(
            f"At least half of the samples must be complete, but in {dataset.name} "
            f"{lost}{_where(dataset)}. Fill them in or drop those columns."
        )
    return dataset.taking(complete).noting(f"{dataset.name}: {lost}{_where(dataset)}; left out.")


def has_missing(dataset: Dataset) -> bool:
    """Whether there is a NaN. Infinite and huge values are an error."""
    values = dataset.values
    if not values.size or (values.min() >= -LARGEST_VALUE and values.max() <= LARGEST_VALUE):
        return False
    extremes = np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)
    for extreme in extremes:
        if abs(extreme) > LARGEST_VALUE:
            raise DataError(
                f"Values must be finite and within {LARGEST_VALUE:g}, but {dataset.name} has "
                f"{extreme:g}{_where(dataset, extreme)}. Correct it or drop that row."
            )
    return True


def _where(dataset: Dataset, value: float | None = None) -> str:
    """The features that hold `value`, by default NaN, as a phrase."""
    if FEATURE not in dataset.shape:
        return ""
    columns: Array = np.moveaxis(dataset.values, dataset.shape.index(FEATURE), 0)
    hit = [(np.isnan(column) if value is None else column == value).any() for column in columns]
    return " in " + listed(
        name for name, bad in zip(dataset.feature_names, hit, strict=True) if bad
    )
