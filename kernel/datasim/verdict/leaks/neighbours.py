"""Each query's nearest reference, and the nearest that is unrelated to that one."""

from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from datasim.core.compiled import kernel
from datasim.core.shape import Array, Indices
from datasim.core.workers import CORES, in_parallel, spans
from datasim.verdict.leaks.leaves import Leaves

TILE = 64
COORDINATES_AT_ONCE = 4
MOST_THREADS = 4
"""Each arranges all the references for itself, so more would gain little."""


class Nearest(NamedTuple):
    """Each query's nearest references so far, no two of one group, as (query, rank)."""

    squares: Array
    names: Indices
    groups: Indices

    def join(self, other: "Nearest") -> "Nearest":
        """Take in what a search among other references found."""
        _join(self, other)
        return self


class Search:
    """Queries that meet the references a batch at a time. How those are batched plays no part.

    References are related if their groups are within `touching`, and a query never matches those
    related to its `own` group. The number of coordinates is a multiple of `COORDINATES_AT_ONCE`.
    """

    def __init__(self, queries: Array, own: Indices, touching: int, leaves: Leaves) -> None:
        self.queries, self.touching, self.leaves = queries, touching, leaves
        self.barred = np.column_stack([own - touching, own + touching])
        visited, self.visits = leaves.visited_by(queries), []
        for start, stop in spans(len(queries), -(-len(queries) // min(CORES, MOST_THREADS))):
            order, bounds = leaves.by_leaf(visited[:, start:stop].ravel())
            self.visits.append((start + order % (stop - start), bounds))

    def among(self, batches: Iterable[tuple[Array, Indices, Indices]]) -> Nearest:
        """Each batch has references, and the name and the group of each."""
        # The nearest group, those that touch it, and so at least one that is unrelated.
        shape = (len(self.queries), 2 + 2 * self.touching)
        best = Nearest(np.full(shape, np.inf), np.full(shape, -1), np.full(shape, -1))
        for references, names, groups in batches:
            residence = self.leaves.by_leaf(self.leaves.of(references))
            meet = partial(
                _search, self.queries, self.barred, references, names, groups, residence, best
            )
            list(in_parallel(meet, self.visits))
        return best

    def two(self, best: Nearest) -> tuple[Indices, Array, Array]:
        """The nearest reference, its distance, and the distance to the nearest unrelated one."""
        related = abs(best.groups - best.groups[:, :1]) <= self.touching
        second = np.where(related, np.inf, best.squares).min(axis=1)
        return best.names[:, 0], np.sqrt(best.squares[:, 0]), np.sqrt(second)


@kernel
def _search(
    queries: Array,
    barred: Indices,
    references: Array,
    names: Indices,
    groups: Indices,
    residence: tuple[Indices, Indices],
    best: Nearest,
    visits: tuple[Indices, Indices],
) -> None:
    (visitors, visitor_bounds), (residents, bounds) = visits, residence
    best_squares, best_names, best_groups = best
    width = queries.shape[1]
    tile, squares = np.zeros((width, TILE), queries.dtype), np.empty(TILE, queries.dtype)
    for leaf in range(len(bounds) - 1):
        for start in range(bounds[leaf], bounds[leaf + 1], TILE):
            count = min(TILE, bounds[leaf + 1] - start)
            for place in range(count):
                for at in range(width):
                    tile[at, place] = references[residents[start + place], at]
            for visit in range(visitor_bounds[leaf], visitor_bounds[leaf + 1]):
                query = visitors[visit]
                for place in range(TILE):
                    squares[place] = 0
                for at in range(0, width, COORDINATES_AT_ONCE):
                    w, x = queries[query, at], queries[query, at + 1]
                    y, z = queries[query, at + 2], queries[query, at + 3]
                    for place in range(TILE):
                        a, b = tile[at, place] - w, tile[at + 1, place] - x
                        c, d = tile[at + 2, place] - y, tile[at + 3, place] - z
                        squares[place] += (a * a + b * b) + (c * c + d * d)
                worst, nearer = squares.dtype.type(best_squares[query, -1]), False
                for place in range(TILE):
                    nearer |= squares[place] < worst
                for place in range(count if nearer else 0):
                    if squares[place] < worst:
                        found = residents[start + place]
                        if not barred[query, 0] <= groups[found] <= barred[query, 1]:
                            entry = np.float64(squares[place]), names[found], groups[found]
                            _enter(best_squares, best_names, best_groups, query, *entry)
                            worst = squares.dtype.type(best_squares[query, -1])


@kernel
def _join(best: Nearest, new: Nearest) -> None:
    (squares, names, groups), (new_squares, new_names, new_groups) = best, new
    for query in range(len(squares)):
        for rank in range(squares.shape[1]):
            entry = new_squares[query, rank], new_names[query, rank], new_groups[query, rank]
            _enter(squares, names, groups, query, *entry)


@kernel
def _enter(
    squares: Array,
    names: Indices,
    groups: Indices,
    query: int,
    square: float,
    name: int,
    group: int,
) -> None:
    """In place of the reference of its own group, or else of the farthest, if it is nearer."""
    rank = 0
    while rank < squares.shape[1] - 1 and groups[query, rank] not in (group, -1):
        rank += 1
    # Overlapping windows hold the same passage, and the first of them is to be named.
    if (square, name) < (squares[query, rank], names[query, rank]):
        while rank and (square, name) < (squares[query, rank - 1], names[query, rank - 1]):
            squares[query, rank], names[query, rank] = (
                squares[query, rank - 1],
                names[query, rank - 1],
            )
            groups[query, rank] = groups[query, rank - 1]
            rank -= 1
        squares[query, rank], names[query, rank], groups[query, rank] = square, name, group
