"""The columns that say which series a row belongs to, and when."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from datasim.core.errors import DataError
from datasim.core.phrases import listed, shown
from datasim.core.shape import FEATURE, Axis, Indices
from datasim.data.dataset import Dataset
from datasim.data.dates import date_readings, time_order
from datasim.data.stored import Stored
from datasim.data.sweeps import each_part
from datasim.data.targets import target_place

Columns = str | int | Sequence[str | int]
"""One column or several, each by name or, in an array, by position."""
Names = tuple[str, ...]


class Keys(NamedTuple):
    entity: Names
    time: Names


class KeyColumns:
    """The index and the columns of a dataset, any of which may be a key."""

    def __init__(self, dataset: Dataset) -> None:
        self.name, self._whole, dataset = dataset.name, dataset, dataset.model
        is_turned = dataset.shape.names[0] == FEATURE
        values = dataset.whole().T if is_turned else dataset.whole()
        self.length = len(values) if is_turned else len(self._whole)
        self.index = [] if dataset.index is None else list(dataset.index.columns)
        is_table = values.ndim == 2 and FEATURE in dataset.shape
        self._numbers = dict(zip(dataset.feature_names, values.T, strict=True)) if is_table else {}
        frames = [frame for frame in (dataset.index, dataset.texts) if frame is not None]
        self.others = {str(name): column for frame in frames for name, column in frame.items()}
        self.names = list(dict.fromkeys([*self._numbers, *self.others]))
        self._has_names = bool(self.others or (is_table and dataset.shape[FEATURE].labels))
        self._gathered = functools.cache(self._gather)
        self.codes = functools.cache(self._codes)
        self.times = functools.cache(self._times)
        self._dates = functools.cache(lambda name: date_readings(self[name], self._where(name)))

    def __getitem__(self, name: str) -> pd.Series:
        if isinstance(self._whole, Stored):
            return self._gathered(name)
        if name in self._numbers:
            return pd.Series(self._numbers[name], copy=False)
        return self.others[name]

    def levels(self, name: str) -> int:
        return int(self.codes(name).max()) + 1

    def holds_dates(self, name: str) -> bool:
        return name in self.others and bool(self._dates(name))

    def has(self, keys: Keys) -> bool:
        return {*keys.entity, *keys.time} <= set(self.names)

    def named(self, columns: Columns, role: str) -> Names:
        """The names of the columns that the user means."""
        wanted = [*columns] if isinstance(columns, list | tuple) else [columns]
        if wanted in ([], [""]):
            return ()
        if not self.names:
            raise DataError(f"{self.name} has no columns, so none is its {role}. Give a table.")
        if self._has_names:
            wanted = list(map(str, wanted))
        role = f"{role} column of {self.name}"
        places = (target_place(self.names, column, role) for column in wanted)
        return tuple(self.names[at] for at in places)

    def groups(self, names: Sequence[str]) -> Indices:
        """A number from 0 for each combination of values, in order of first appearance."""
        groups = np.zeros(self.length, np.int64)
        for codes in map(self.codes, names):
            groups = pd.factorize(groups * (codes.max() + 2) + codes)[0]
        return groups

    def arrangement(self, keys: Keys) -> tuple[Indices | None, Indices]:
        """The rows by entity and time, None if they stand so, and how many each entity has."""
        if not keys.entity and not keys.time:
            return None, np.array([self.length])
        for name in (*keys.entity, *keys.time):
            self._require_filled(name)
        groups, times = self.groups(keys.entity), [self._required_times(n) for n in keys.time]
        rows = np.argsort(groups, kind="stable")
        if times and np.all(steps_within(groups, times[0]) <= 0) and np.ptp(times[0]):
            # Rows of one time are then newest first too.
            rows = rows[::-1]
        rows = rows[np.lexsort([key[rows] for key in (*times[::-1], groups)])]
        return None if np.all(np.diff(rows) == 1) else rows, np.bincount(groups)

    def dataset_without(self, dataset: Dataset, keys: Keys) -> Dataset:
        """`dataset` less the keys among its numbers."""
        gone = [name for name in (*keys.entity, *keys.time) if name in self._numbers]
        if not gone:
            return dataset
        kept = {name: at for at, name in enumerate(self._numbers) if name not in gone}
        if not kept:
            raise DataError(
                f"Series need numbers besides {listed(gone)}, but {self.name} has none."
            )
        labels = tuple(kept) if dataset.shape[FEATURE].labels else None
        rest = dataset.picking(list(kept.values()), Axis(FEATURE, len(kept), labels))
        return rest.leaving_out(gone, "as entity or time")

    def _gather(self, name: str) -> pd.Series:
        parts = each_part(self._whole, lambda part: KeyColumns(part)[name].copy())
        return pd.concat(parts, ignore_index=True)

    def _codes(self, name: str) -> Indices:
        column = self[name]
        return pd.factorize(column.astype("string") if column.dtype == object else column)[0]

    def _times(self, name: str) -> Indices | None:
        return time_order(self[name], self._dates(name), self._where(name))

    def _where(self, name: str) -> str:
        return f"{self.name}: column {name}"

    def _required_times(self, name: str) -> Indices:
        if (times := self.times(name)) is None:
            raise DataError(
                f"A time column must hold numbers or dates in one spelling, but {name} of "
                f"{self.name} has {shown(self[name].iloc[0])}. Write dates as 2024-01-31."
            )
        return times

    def _require_filled(self, name: str) -> None:
        if len(empty := np.flatnonzero(self[name].isna())):
            raise DataError(
                f"Each row of a series needs its {name}, but row {empty[0] + 1:,} of {self.name} "
                f"has none ({len(empty):,} in all). Fill them in or drop those rows."
            )


def steps_within(groups: Indices, times: Indices) -> Indices:
    """The change of time from each row to the next of its group."""
    rows = np.argsort(groups, kind="stable")
    return np.asarray(np.diff(times[rows])[np.diff(groups[rows]) == 0])
