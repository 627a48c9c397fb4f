"""Each query's nearest reference, and the nearest that is unrelated to that one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from datasim.core.compiled import kernel
from datasim.core.shape import Array, Indices
from datasim.verdict.leaks.leaves import Leaves

KEPT = 4
"""The nearest group, its two neighbours, and so at least one that is unrelated."""
TILE = 64
COORDINATES_AT_ONCE = 4


class Nearest(NamedTuple):
    """Each query's nearest references so far, no two of one group, as (query, rank)."""

    squares: Array
    names: Indices
    groups: Indices

    @classmethod
    def none(cls, queries: int) -> "Nearest":
        shape = (queries, KEPT)
        return cls(np.full(shape, np.inf), np.full(shape, -1), np.full(shape, -1))

    def joined(self, others: Iterable["Nearest"]) -> "Nearest":
        """With what other searches found."""
        for other in others:
            _join(self, other)
        return self

    def two(self, touching: int) -> tuple[Indices, Array, Array]:
        """The nearest reference, its distance, and the distance to the nearest unrelated one.

        References are related if their groups are within `touching`.
        """
        related = abs(self.groups - self.groups[:, :1]) <= touching
        second = np.where(related, np.inf, self.squares).min(axis=1)
        return self.names[:, 0], np.sqrt(self.squares[:, 0]), np.sqrt(second)


class Search:
    """Queries that meet the references a batch at a time. How those are batched plays no part.

    A query never matches the groups from the first to the second number of its row in `barred`.
    The number of coordinates must be a multiple of `COORDINATES_AT_ONCE`.
    """

    def __init__(self, queries: Array, barred: Indices, leaves: Leaves) -> None:
        self.queries, self.barred, self.leaves = queries, barred, leaves
        order, bounds = leaves.by_leaf(leaves.visited_by(queries).ravel())
        self.visits = order % len(queries), bounds

    def among(self, references: Array, names: Indices, groups: Indices) -> Nearest:
        best = Nearest.none(len(self.queries))
        residents = self.leaves.by_leaf(self.leaves.of(references))
        _search(self.queries, self.barred, self.visits, references, names, groups, residents, best)
        return best


@kernel
def _search(
    queries: Array,
    barred: Indices,
    visits: tuple[Indices, Indices],
    references: Array,
    names: Indices,
    groups: Indices,
    residence: tuple[Indices, Indices],
    best: Nearest,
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
                worst, nearer = squares.dtype.type(best_squares[query, KEPT - 1]), False
                for place in range(TILE):
                    nearer |= squares[place] < worst
                for place in range(count if nearer else 0):
                    if squares[place] < best_squares[query, KEPT - 1]:
                        found = residents[start + place]
                        if not barred[query, 0] <= groups[found] <= barred[query, 1]:
                            entry = np.float64(squares[place]), names[found], groups[found]
                            _enter(best_squares, best_names, best_groups, query, *entry)


@kernel
def _join(best: Nearest, new: Nearest) -> None:
    (squares, names, groups), (new_squares, new_names, new_groups) = best, new
    for query in range(len(squares)):
        for rank in range(KEPT):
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
    while rank < KEPT - 1 and groups[query, rank] not in (group, -1):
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
