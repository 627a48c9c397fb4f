"""Sorting many short series at once, by a network of comparisons (Batcher, 1968)."""

import functools

import numpy as np

from datasim.core.compiled import kernel, plain
from datasim.core.shape import Array, Indices

LONGEST = 48
"""Beyond this length NumPy's sort of each series is as quick."""
LANES = 64


def sort_into(series: Array, out: Array) -> None:
    """Both are (outer, step, inner)."""
    outer, length, inner = series.shape
    if length <= LONGEST and outer * inner >= LANES:
        _sort(series.ravel(), length, inner, _network(length), out.ravel())
    else:
        out[...] = series
        out.sort(axis=1)


def sorted_rows(rows: Array) -> Array:
    out = np.empty(rows.shape)
    sort_into(plain(rows)[..., np.newaxis], out[..., np.newaxis])
    return out


@functools.lru_cache(maxsize=LONGEST)
def _network(length: int) -> Indices:
    """The pairs of places to put in order, one after another, for an odd-even merge sort."""
    pairs = [
        (low, low + gap)
        for merged in range((length - 1).bit_length())
        for gap in (1 << merged >> halving for halving in range(merged + 1))
        for low in range(length - gap)
        if low >> merged + 1 == low + gap >> merged + 1 and bool(low & gap) == (gap < 1 << merged)
    ]
    return np.array(pairs, np.int64).reshape(-1, 2)


@kernel
def _sort(values: Array, length: int, inner: int, pairs: Indices, out: Array) -> None:
    """Each series gets a lane of a tile, so that one SIMD step compares many."""
    count, tile, starts = (
        len(values) // length,
        np.zeros((length, LANES)),
        np.empty(LANES, np.int64),
    )
    for first in range(0, count, LANES):
        lanes = min(LANES, count - first)
        for lane in range(lanes):
            starts[lane] = (first + lane) // inner * inner * length + (first + lane) % inner
            for step in range(length):
                tile[step, lane] = values[np.uint64(starts[lane] + step * inner)]
        for pair in range(len(pairs)):
            low, high = np.uint64(pairs[pair, 0]), np.uint64(pairs[pair, 1])
            for lane in range(lanes):
                a, b = tile[low, lane], tile[high, lane]
                tile[low, lane], tile[high, lane] = b if b < a else a, a if b < a else b
        for lane in range(lanes):
            for step in range(length):
                out[np.uint64(starts[lane] + step * inner)] = tile[step, lane]
