"""The means of products of columns, each distinct product once.

A sorted tuple of columns is cut into a head and a tail, and its moment is the dot product of the
head's product with the tail's. Only tails that start at or after the head's last column are
needed: about a third of the symmetric matrix product for order 4. A leading column of ones
makes the lower orders part of the same product.
"""

import functools
from typing import NamedTuple

import numpy as np

from datasim.core.compiled import kernel, loose_kernel
from datasim.core.events import Progress, Run
from datasim.core.multisets import multisets, packed_length
from datasim.core.shape import Array, Indices
from datasim.core.workers import in_parallel, spans

Four = tuple[float, float, float, float]

CHUNK_ROWS = 512
PANEL_HEADS = 96
"""The products of this many heads over one chunk stay in the second-level cache."""
PRODUCTS_PER_TASK = 800_000_000
MOST_TASK_CHUNKS = 64


class _Halves(NamedTuple):
    heads: Indices
    """Sorted by their last column."""
    tails: Indices
    first_tails: Indices
    """For each head, the first tail that may follow it."""
    offsets: Indices
    """For each head, what to add to a tail's number to get the place of the two together."""


def central_moments(rows: Array, mean: Array, order: int) -> Run[Array]:
    """The moments about `mean` of orders 0 to `order`, packed as `Multisets` says."""
    length, halves = packed_length(len(mean), order), _halves(len(mean) + 1, order)

    def summed(span: tuple[int, int]) -> Array:
        part = rows[span[0] * CHUNK_ROWS : span[1] * CHUNK_ROWS]
        return _summed_products(part, mean, *halves, length)

    chunks_a_task = min(PRODUCTS_PER_TASK // (length * CHUNK_ROWS), MOST_TASK_CHUNKS)
    tasks, total = spans(-(-len(rows) // CHUNK_ROWS), chunks_a_task), np.zeros(length)
    for done, sums in enumerate(in_parallel(summed, tasks), 1):
        total += sums
        yield Progress("moments", done / len(tasks))
    return total / len(rows)


@functools.lru_cache(maxsize=4)
def _halves(width: int, order: int) -> _Halves:
    sets = multisets(width, order - order // 2)
    heads, tails = sets.tuples(order // 2), sets.tuples(order - order // 2)
    lasts = sets.lasts[sets.span(order // 2)]
    firsts = np.searchsorted(tails[:, 0], lasts)
    offsets = np.cumsum(len(tails) - firsts) - len(tails)
    by_last = np.argsort(lasts, kind="stable")
    return _Halves(heads[by_last], tails, firsts[by_last], offsets[by_last])


@kernel
def _aligned_zeros(count: int, length: int) -> Array:
    """Rows that start on cache lines: loads that straddle two take twice as long."""
    room = np.zeros(count * length + 8)
    start = (-np.int64(room.ctypes.data) % 64) // 8
    return room[start : start + count * length].reshape(count, length)


@kernel
def _deviations(rows: Array, mean: Array, columns: Array) -> None:
    """Fill in the ones, then one row a column, padded with zeros."""
    if len(rows) < columns.shape[1]:
        columns[:] = 0.0
    columns[0, : len(rows)] = 1.0
    for column in range(len(mean)):
        deviations, centre = columns[column + 1], mean[column]
        for row in range(len(rows)):
            deviations[row] = rows[row, column] - centre


@loose_kernel
def _multiply(columns: Array, tuples: Indices, start: int, products: Array) -> None:
    for at in range(min(len(products), len(tuples) - start)):
        indices, product = tuples[start + at], products[at]
        if len(indices) == 0:
            product[:] = 1.0
        elif len(indices) == 1:
            first = columns[indices[0]]
            for row in range(len(product)):
                product[row] = first[row]
        else:
            first, second = columns[indices[0]], columns[indices[1]]
            for row in range(len(product)):
                product[row] = first[row] * second[row]
        for index in indices[2:]:
            for row in range(len(product)):
                product[row] *= columns[index, row]


@loose_kernel
def _plus(sums: Four, factor: float, by: Four) -> Four:
    a, b, c, d = sums
    return a + factor * by[0], b + factor * by[1], c + factor * by[2], d + factor * by[3]


@loose_kernel
def _dot_products(heads: Array, at: int, tails: Array) -> tuple[Four, Four, Four, Four]:
    """Four heads with four tails at once, so that each value loaded is used four times."""
    a = b = c = d = (0.0, 0.0, 0.0, 0.0)
    for row in range(tails.shape[1]):
        tail = tails[0, row], tails[1, row], tails[2, row], tails[3, row]
        a, b = _plus(a, heads[at, row], tail), _plus(b, heads[at + 1, row], tail)
        c, d = _plus(c, heads[at + 2, row], tail), _plus(d, heads[at + 3, row], tail)
    return a, b, c, d


@loose_kernel
def _summed_products(
    rows: Array,
    mean: Array,
    heads: Indices,
    tails: Indices,
    firsts: Indices,
    offsets: Indices,
    length: int,
) -> Array:
    size, sums = min(CHUNK_ROWS, -(-len(rows) // 8) * 8), np.zeros(length)
    columns, of_tails = _aligned_zeros(len(mean) + 1, size), _aligned_zeros(4, size)
    of_heads = _aligned_zeros(min(PANEL_HEADS, len(heads) + 3), size)
    for start in range(0, len(rows), size):
        _deviations(rows[start : start + size], mean, columns)
        for panel in range(0, len(heads), PANEL_HEADS):
            _multiply(columns, heads, panel, of_heads)
            for tail in range(firsts[panel], len(tails), 4):
                _multiply(columns, tails, tail, of_tails)
                for head in range(panel, min(panel + PANEL_HEADS, len(heads)), 4):
                    if firsts[head] >= tail + 4:
                        break
                    products = _dot_products(of_heads, head - panel, of_tails)
                    for i in range(head, min(head + 4, len(heads))):
                        for j in range(max(tail, firsts[i]), min(tail + 4, len(tails))):
                            sums[offsets[i] + j] += products[i - head][j - tail]
    return sums
