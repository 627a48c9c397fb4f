"""How close each sample comes to the real data.

Closeness is the distance to the nearest real sample over that to the next nearest. Being a ratio,
it is not fooled by dense regions, by a generator that stays near the middle, or by rows that the
real data itself repeats.
"""

import math
from dataclasses import dataclass
from functools import partial, reduce

import numpy as np

from datasim.core.shape import Array, Indices, Mask
from datasim.core.workers import in_parallel, spans
from datasim.data.dataset import Dataset
from datasim.data.sweeps import each_part_placed
from datasim.verdict.leaks.leaves import POINTS_A_LEAF, Leaves, depth_for
from datasim.verdict.leaks.neighbours import Nearest, Search
from datasim.verdict.leaks.points import Space
from datasim.verdict.resampling.dependence import Sampled

MOST_QUERIES = 3000
FEWEST_QUERIES = 500
COMPARISONS = 2e9
"""Queries are limited so that a search makes about this many comparisons at most."""
POINTS_AT_ONCE = 1 << 17
VALUES_READ = 1 << 18
ROUNDING = 1e-9
NO_GROUP = -9


@dataclass(frozen=True, eq=False)
class Closeness:
    """For each sample examined, the match of its closest passage."""

    samples: Indices
    ratios: Array
    is_verbatim: Mask
    real_samples: Indices
    real_passages: Indices
    shifts: Indices
    per_event: float
    """How many samples one chance meeting with the real data touches."""

    @property
    def chances(self) -> float:
        return len(self.ratios) / self.per_event

    def events(self, ratio: float) -> float:
        """Independent meetings at least this close. A real sample counts once."""
        return len(np.unique(self.real_passages[self.ratios <= ratio])) / self.per_event

    def share(self, ratio: float) -> float:
        return float(np.mean((self.ratios <= ratio) | self.is_verbatim))


class RealNeighbours:
    def __init__(self, real: Sampled) -> None:
        self.real, self.space = real, Space(real.data)
        self.samples, self.offsets = self.space.references(real)
        self.references = real.data.taking(self.samples)
        # Strides may be uneven, so a group spans more than a window's worth of neighbours.
        self.group_span = 1.5 * real.overlap if real.overlap > 1 else 1.0
        count = len(self.samples) * len(self.offsets)
        depth = depth_for(count)
        points = self.space.queries(self.references.thinned(POINTS_A_LEAF << depth))
        self.leaves = Leaves(points, depth)
        # Rows that repeat crowd into few leaves.
        crowd = count * np.sum((np.bincount(self.leaves.of(points)) / len(points)) ** 2)
        most = COMPARISONS / (crowd * (depth + 1) * len(self.space.query_offsets))
        self.most = int(np.clip(most, FEWEST_QUERIES, MOST_QUERIES))

    @property
    def group_count(self) -> int:
        return int(self.samples[-1] // self.group_span) + 1

    def closeness(self, side: Sampled, is_real: bool = False) -> Closeness:
        """With `is_real`, each sample is kept from itself and the windows that overlap it."""
        space, touching = self.space, int(self.real.overlap > 1)
        examined, passages = side.data.even_places(self.most), len(space.query_offsets)
        queries = space.queries(side.data.taking(examined))
        own = _groups(examined, self.group_span) if is_real else np.full(len(examined), NO_GROUP)
        search = Search(queries, own.repeat(passages), touching, self.leaves)
        work = partial(_nearest_in, search, space, self.offsets)
        parts = each_part_placed(
            self.references, lambda places: partial(work, self.group_span, self.samples[places])
        )
        found, first, second = search.two(reduce(Nearest.join, parts))
        usable = np.isfinite(second) & (second > 0)
        ratios = np.divide(first, second, out=np.ones_like(first), where=usable)
        closest = ratios.reshape(-1, passages).argmin(axis=1)
        best = closest + passages * np.arange(len(examined))
        samples, offsets = np.divmod(found[best].clip(0), space.steps)
        neighbours = max(1.0, side.overlap * len(examined) / len(side.data))
        return Closeness(
            samples=examined,
            ratios=ratios[best],
            is_verbatim=first.reshape(-1, passages).max(axis=1) < ROUNDING,
            real_samples=samples,
            real_passages=samples * space.steps + offsets * touching,
            shifts=offsets - space.query_offsets[closest],
            # One close pair of real samples is counted from both its ends.
            per_event=2 * neighbours if is_real else neighbours,
        )


def _nearest_in(
    search: Search,
    space: Space,
    offsets: Indices,
    group_span: float,
    samples: Indices,
    part: Dataset,
) -> Nearest:
    """Among the passages of `part`, which holds these `samples`. A name tells sample and offset."""

    def batch(span: tuple[int, int]) -> tuple[Array, Indices, Indices]:
        own = samples[slice(*span)]
        names = (own[:, np.newaxis] * space.steps + offsets).ravel()
        groups = _groups(own, group_span).repeat(len(offsets))
        pieces = spans(len(own), VALUES_READ * len(part) // math.prod(part.shape.sizes))
        rows = (part.rows(span[0] + start, span[0] + stop) for start, stop in pieces)
        return np.concatenate([space.points(x, offsets) for x in rows]), names, groups

    size = POINTS_AT_ONCE // len(offsets)
    return search.among(in_parallel(batch, spans(len(part), size)))


def _groups(samples: Indices, span: float) -> Indices:
    """Passages that may share steps have the same or neighbouring groups."""
    return (samples // span).astype(np.int64)
