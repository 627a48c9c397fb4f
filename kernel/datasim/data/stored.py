"""A dataset that is never in memory whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from datasim.core import memory
from datasim.core.shape import Array, Indices
from datasim.data.dataset import Dataset
from datasim.data.store import Outcome, Store

LARGE_BYTES = 1 << 29


def is_large(nbytes: int) -> bool:
    """Whether to leave this much where it is. Reading it whole takes a few times its size."""
    return nbytes > min(LARGE_BYTES, memory.limit() // 4)


@dataclass(frozen=True, eq=False, kw_only=True)
class Stored(Dataset):
    """Each part of its store is a dataset in memory, on which the usual code runs."""

    values: Array = field(init=False, repr=False)
    """Never set: reading it is a mistake, and should fail."""
    store: Store
    excerpt: Dataset
    """Evenly spaced rows, from which the kinds of the columns are read."""

    @classmethod
    def like(cls, excerpt: Dataset, store: Store) -> Stored:
        return cls(
            excerpt.shape.with_length(int(store.bounds[-1])),
            excerpt.name,
            excerpt.skipped,
            excerpt.notes,
            store=store,
            excerpt=excerpt,
        )

    @classmethod
    def of_one_part(cls, part: Dataset) -> Stored:
        return cls.like(
            part.copy_of_rows(np.array([0])), Store([lambda: part], np.array([len(part)]))
        )

    @property
    def model(self) -> Dataset:
        return replace(self.excerpt, name=self.name, skipped=self.skipped, notes=self.notes)

    @property
    def length_given(self) -> int:
        return int(self.store.bounds[-1])

    def changed(self, change: Callable[[Dataset], Dataset]) -> Stored:
        whole = Stored.like(change(self.model), self.store.changed(change))
        return replace(whole, shape=whole.shape.with_length(len(self)), order=self.order)

    def in_parts(
        self, work_for: Callable[[Indices], Callable[[Dataset], Outcome]]
    ) -> Iterator[tuple[Indices, Outcome]]:
        """For each part, the rising places of its samples and the outcome of the work for those."""
        return self.store.visit(
            np.arange(len(self)) if self.order is None else self.order,
            lambda places, own: partial(_on_rows, work_for(places), own, self.divisors),
        )

    def rows(self, start: int, stop: int) -> Array:
        return self.copy_of_rows(np.arange(start, min(stop, len(self)))).values

    def may_share_memory(self, array: Array) -> bool:
        return False

    def in_memory(self) -> Dataset:
        return self.copy_of_rows(np.arange(len(self)))

    def copy_of_rows(self, rows: Indices) -> Dataset:
        chosen = self.taking(rows)
        memory.require_room(chosen.shape.nbytes, f"Holding {len(rows):,} samples of {self.name}")
        values, texts = np.empty(chosen.shape.sizes), []
        for places, part in chosen.in_parts(lambda _: _copied):
            values[places] = part.values
            texts += [] if part.texts is None else [part.texts.set_axis(places)]
        return replace(
            self.model,
            values=values,
            shape=chosen.shape,
            order=None,
            columns=None,
            hashes=None,
            texts=pd.concat(texts).sort_index() if texts else None,
            level_names=self.level_names,
            index=None,
        )


def _on_rows(
    work: Callable[[Dataset], Outcome], rows: Indices, divisors: Array | None, part: Dataset
) -> Outcome:
    if len(rows) < len(part) or not np.array_equal(rows, np.arange(len(part))):
        part = part.taking(rows.astype(np.int64))
    return work(replace(part, divisors=divisors))


def _copied(part: Dataset) -> Dataset:
    return part.copy_of_rows(np.arange(len(part)))
