"""Whether a dataset lies closer to real samples than unseen real data would.

A sample's closeness is its distance to the nearest real one over that to the next nearest. Being
a ratio, it is not fooled by dense regions, by a generator that stays near the middle, or by rows
that the real data itself repeats.
"""

import itertools
from dataclasses import dataclass

import numpy as np

from datasim.core.shape import Array, Indices
from datasim.data.dataset import Dataset
from datasim.verdict.counting import excess_p
from datasim.verdict.dependence import Sampled
from datasim.verdict.neighbours import nearest_two
from datasim.verdict.overlap import Hashes, row_hashes, step_hashes
from datasim.verdict.points import Points, Space

RATIOS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65)
MOST_QUERIES = 3000
FEWEST_QUERIES = 500
COMPARISONS = 2e9
"""Queries are limited so that the search makes about this many comparisons at most."""
FEWEST_REAL = 8
FEWEST_GROUPS = 12
"""With fewer unrelated real passages, the next nearest is far for any sample."""
MOST_DIMENSIONS = 20
PAIRS_SHOWN = 5
MOST_CROWDING = 10
RAREST_IN_TABLES = 0.01
RAREST_IN_SERIES = 1e-5
"""The fewest close samples to expect of unseen data. Rows can coincide; long passages cannot."""
LEVEL = 0.0025


@dataclass(frozen=True, eq=False)
class Pair:
    """A sample beside its nearest real one; positions are those in the data as given."""

    other: int
    real: int
    closeness: float
    shift: int
    """How many steps later the matching passage starts in the real window."""
    other_values: Array
    real_values: Array


@dataclass(frozen=True, eq=False)
class Copies:
    share: float
    """Beyond what unseen real data would show; 0 unless that is significant."""
    p_value: float
    pairs: list[Pair]

    @property
    def found(self) -> bool:
        return self.p_value <= LEVEL


@dataclass(frozen=True, eq=False)
class Closeness:
    """For each sample examined, its best passage's match."""

    samples: Indices
    ratios: Array
    is_verbatim: Array
    matches: Indices
    shifts: Indices
    per_event: float
    """How many samples one chance meeting with the real data touches."""


class CopyFinder:
    def __init__(self, real: Sampled, holdout: Sampled | None) -> None:
        self.real, self.space = real, Space(real)
        self.references = self.space.references(real)
        self.groups = self._groups(self.references)
        most = COMPARISONS / len(self.groups) / (3 if self.space.steps > 1 else 1)
        self.most = int(np.clip(most, FEWEST_QUERIES, MOST_QUERIES))
        self.own = self._closeness(real, is_real=True)
        self.unseen = self._closeness(holdout) if holdout else None
        hashes = step_hashes(real.data)
        self.hashes, self.firsts, self.repeats = np.unique(
            row_hashes(hashes), return_index=True, return_counts=True
        )
        self.holdout = holdout
        # In d dimensions a ratio under t has chance t^d; 3/4 of d errs on the safe side.
        dimension = -1 / min(np.log(self.own.ratios.clip(1e-3)).mean(), -1 / MOST_DIMENSIONS)
        is_rich = len(np.unique(self.groups)) >= FEWEST_GROUPS
        self.exponent = 0.75 * dimension if is_rich else 2.0
        self.ratios = RATIOS if is_rich else RATIOS[:2]
        is_continuous = self.space.steps > 1 and len(np.unique(hashes[:, 0])) > 0.9 * len(hashes)
        self.rarest = RAREST_IN_SERIES if is_continuous else RAREST_IN_TABLES

    def find(self, other: Sampled) -> Copies:
        close = self._closeness(other)
        hashes = row_hashes(step_hashes(other.data))
        crowding = self._crowding(hashes)
        tests = [self._near(close, ratio, crowding) for ratio in self.ratios]
        tests.append(self._verbatim(hashes, other.overlap, crowding))
        p_value = min(1.0, len(tests) * min(p for p, _ in tests))
        shares = [share for p, share in tests if len(tests) * p <= LEVEL]
        return Copies(
            float(max(shares, default=0.0)), p_value, self._pairs(close, hashes, other.data)
        )

    def _crowding(self, hashes: Hashes) -> float:
        """How many times more often than unseen real data this would meet a real row by chance.

        A generator that favours common rows meets its own rows more often too, and that bounds
        how often it meets the real ones (Cauchy-Schwarz).
        """
        own, real = _collisions(np.unique(hashes, return_counts=True)[1]), _collisions(self.repeats)
        return float(np.clip(np.sqrt(own / real), 1, MOST_CROWDING)) if real else 1.0

    def _near(self, close: Closeness, ratio: float, crowding: float) -> tuple[float, float]:
        """The p-value and the excess share of samples at least this close."""
        events, trials = self._events(close, ratio)
        seen, chances = self._events(self.own, ratio)
        baseline = self.own
        if self.unseen:
            more, more_chances = self._events(self.unseen, ratio)
            if more / more_chances > seen / chances:
                seen, chances, baseline = 0.0, 0.0, self.unseen
            seen, chances = seen + more, chances + more_chances
        prior = np.clip(chances * ratio**self.exponent, self.rarest, 1.0)
        share, usual = (np.mean((c.ratios <= ratio) | c.is_verbatim) for c in (close, baseline))
        return excess_p(events, trials, crowding * seen + prior, chances), _excess(share, usual)

    def _events(self, close: Closeness, ratio: float) -> tuple[float, float]:
        """Independent close meetings and chances of one. A real sample counts once."""
        met = len(np.unique(close.matches[close.ratios <= ratio]))
        return np.ceil(
            met / close.per_event
        ) if close is not self.own else met / close.per_event, len(close.ratios) / close.per_event

    def _verbatim(self, hashes: Hashes, overlap: float, crowding: float) -> tuple[float, float]:
        """Exact copies among all samples, however many and however often real rows repeat."""
        count, total = len(hashes), self.repeats.sum()
        repeats = self._repeats(hashes)
        lone, pairs = np.sum(self.repeats == 1), 2 * np.sum(self.repeats == 2)
        usual, usual_lone = 1 - lone / total, pairs / total
        if self.holdout:
            unseen = self._repeats(row_hashes(step_hashes(self.holdout.data)))
            usual, usual_lone = (
                max(usual, np.mean(unseen > 0)),
                max(usual_lone, np.mean(unseen == 1)),
            )
        share = np.mean(repeats > 0)
        trials, chances = count / overlap, total / max(self.real.overlap, 1.0) / 2
        # A generator that favours common rows hits many too, but not the rows seen only once.
        if np.mean(repeats == 1) < 0.8 * lone / total * _excess(share, usual):
            return 1.0, 0.0
        if usual > 0.5 and share < 0.99:
            hits, rate = np.mean(repeats == 1), usual_lone
        else:
            hits, rate = share, usual
        rate = 1 - (1 - rate) ** crowding
        prior = self.rarest if rate == 0 else 1.0
        return excess_p(hits * trials, trials, rate * chances + prior, chances), _excess(
            share, usual
        )

    def _repeats(self, hashes: Hashes) -> Indices:
        """How often the real data has each sample."""
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, self.repeats[places], 0)

    def _groups(self, points: Points) -> Indices:
        """Passages that may share steps have the same or neighbouring groups."""
        if self.real.overlap == 1:
            return points.samples
        # Strides may be uneven, so a group spans a whole window's worth of neighbours.
        return (points.samples // (1.5 * self.real.overlap)).astype(np.int64)

    def _closeness(self, side: Sampled, is_real: bool = False) -> Closeness:
        queries, touching = self.space.queries(side.data, self.most), int(self.real.overlap > 1)
        own = self._groups(queries) if is_real else np.full(len(queries.samples), -9)
        barred = np.column_stack([own - touching, own + touching])
        found, first, second = nearest_two(
            queries.coordinates, self.references.coordinates, self.groups, touching, barred
        )
        usable = np.isfinite(second) & (second > 0)
        ratios = np.divide(first, second, out=np.ones_like(first), where=usable)
        examined = len(np.unique(queries.samples))
        best = ratios.reshape(examined, -1).argmin(axis=1) + np.arange(examined) * (
            len(ratios) // examined
        )
        real = found[best]
        shifts = self.references.offsets[real] - queries.offsets[best]
        # One close pair of real samples is counted from both its ends.
        per_event = max(1.0, side.overlap * examined / len(side.data)) * (2 if is_real else 1)
        matches = self.references.samples[real] * self.space.steps + (
            self.references.offsets[real] if touching else 0
        )
        is_verbatim = (first.reshape(examined, -1) < 1e-9).all(axis=1)
        return Closeness(
            queries.samples[best], ratios[best], is_verbatim, matches, shifts, per_event
        )

    def _pairs(self, close: Closeness, hashes: Hashes, other: Dataset) -> list[Pair]:
        """Verbatim copies of one-off real samples, then the closest of those examined."""
        verbatim = np.flatnonzero(self._repeats(hashes) == 1)
        originals = self.firsts[np.searchsorted(self.hashes, hashes[verbatim])]
        order = np.argsort(close.ratios, kind="stable")
        near = (close.samples, close.matches // self.space.steps, close.ratios, close.shifts)
        candidates = itertools.chain(
            ((row, real, 0.0, 0) for row, real in zip(verbatim, originals, strict=True)),
            zip(*(column[order] for column in near), strict=True),
        )
        pairs: dict[int, Pair] = {}
        for row, real, ratio, shift in candidates:
            if all(abs(real - earlier) >= self.real.overlap for earlier in pairs):
                (at, values), (real_at, real_values) = (
                    _sample(other, row),
                    _sample(self.real.data, real),
                )
                pairs[real] = Pair(at, real_at, float(ratio), int(shift), values, real_values)
            if len(pairs) == PAIRS_SHOWN:
                break
        return list(pairs.values())


def _sample(data: Dataset, row: int) -> tuple[int, Array]:
    return int(data.original_rows(np.array([row]))[0]), data.rows(row, row + 1)[0].copy()


def _collisions(repeats: Indices) -> float:
    """The chance that two samples are the same."""
    total = float(repeats.sum())
    return float(repeats @ (repeats - 1.0)) / max(total * (total - 1), 1)


def _excess(share: float, usual: float) -> float:
    """The share that must be copies, if the rest is close as often as `usual`."""
    return max(0.0, (share - usual) / (1 - usual)) if usual < 1 else 0.0
