"""Rows that stay in a file or on a cluster, and the running of work on one part at a time."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from datasim.core.shape import Indices
from datasim.core.workers import in_parallel

PART_BYTES = 1 << 25

Outcome = TypeVar("Outcome")
Change = Callable[[Any], Any]
Job = tuple[Any, Change]
"""Where a part comes from, and what to do with it."""
Runner = Callable[[Sequence[Job]], Iterator[Any]]


def run_here(jobs: Sequence[Job]) -> Iterator[Any]:
    """For parts that each come from calling a function."""
    return in_parallel(lambda job: job[1](job[0]()), jobs)


@dataclass(frozen=True, eq=False)
class Store:
    sources: Sequence[Any]
    lengths: Indices
    run: Runner = run_here
    changes: tuple[Sequence[Change], ...] = ()
    """What is done to the parts as they are read: each entry has a function for every part."""

    @property
    def bounds(self) -> Indices:
        return np.append(0, np.cumsum(self.lengths))

    @property
    def is_local(self) -> bool:
        return self.run is run_here

    def guarded(self, guard: Callable[[], AbstractContextManager[None]]) -> Store:
        """With each local part read inside `guard`."""

        def read(source: Callable[[], Any]) -> Any:
            with guard():
                return source()

        return replace(self, sources=[functools.partial(read, source) for source in self.sources])

    def changed(self, change: Change) -> Store:
        return self.each_changed([change] * len(self.sources), self.lengths)

    def each_changed(self, changes: Sequence[Change], lengths: Indices) -> Store:
        return replace(self, lengths=lengths, changes=(*self.changes, changes))

    def visit(
        self, rows: Indices, work_for: Callable[[Indices, Indices], Callable[[Any], Outcome]]
    ) -> Iterator[tuple[Indices, Outcome]]:
        """Work on each part that has some of `rows`, wherever that part is.

        `work_for` is told the rising places in `rows` that a part has, and its own numbers for
        those rows. The places come back with each outcome.
        """
        bounds = self.bounds
        owners = np.searchsorted(bounds, rows, "right") - 1
        by_owner = np.argsort(owners.astype(np.min_scalar_type(len(bounds))), kind="stable")
        shares = np.split(by_owner, np.bincount(owners).cumsum()[:-1])
        jobs = []
        for at, places in enumerate(shares):
            if len(places):
                own = (rows[places] - bounds[at]).astype(np.min_scalar_type(self.lengths[at]))
                steps = [*(changes[at] for changes in self.changes), work_for(places, own)]
                jobs.append((self.sources[at], functools.partial(_in_turn, steps)))
        return zip(filter(len, shares), self.run(jobs), strict=True)


def _in_turn(steps: Sequence[Change], content: Any) -> Any:
    for step in steps:
        content = step(content)
    return content
