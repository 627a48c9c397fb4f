"""Whether a dataset lies closer to real samples than unseen real data would."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from datasim.core.shape import Array, Hashes
from datasim.data.dataset import Dataset
from datasim.data.hashing import sample_hashes, step_hashes
from datasim.verdict.leaks.closeness import Closeness, RealNeighbours
from datasim.verdict.leaks.verbatim import RealHashes
from datasim.verdict.resampling.counting import excess_p, excess_share
from datasim.verdict.resampling.dependence import Sampled

LEVEL = 0.0025
RATIOS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65)
FEWEST_REAL = 8
FEWEST_GROUPS = 12
"""With fewer unrelated real passages, the next nearest is far for any sample."""
MOST_DIMENSIONS = 20
PAIRS_SHOWN = 5
ROWS_EXAMINED = 5000
# The fewest close samples to expect of unseen data. Rounded rows can coincide; rows of several
# unrounded numbers hardly can, and long passages cannot.
RAREST, RAREST_UNROUNDED, RAREST_IN_SERIES = 0.01, 5e-4, 1e-5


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


class CopyFinder:
    def __init__(self, real: Sampled, holdout: Sampled | None) -> None:
        self.real = real
        self.hashes, self.neighbours = RealHashes(real, holdout), RealNeighbours(real)
        self.own = self.neighbours.closeness(real, is_real=True)
        self.unseen = self.neighbours.closeness(holdout) if holdout else None
        # In d dimensions a ratio under t has chance t^d; 3/4 of d errs on the safe side.
        dimension = -1 / min(np.log(self.own.ratios.clip(1e-3)).mean(), -1 / MOST_DIMENSIONS)
        is_rich = self.neighbours.group_count >= FEWEST_GROUPS
        self.exponent = 0.75 * dimension if is_rich else 2.0
        self.ratios: tuple[float, ...] = RATIOS if is_rich else RATIOS[:2]
        self.rarest_near, self.rarest_verbatim = _rarest(real.data, self.neighbours.space.steps)

    def find(self, other: Sampled) -> Copies:
        close, hashes = self.neighbours.closeness(other), sample_hashes(other.data)
        crowding = self.hashes.crowding(hashes)
        tests = [self._near(close, ratio, crowding) for ratio in self.ratios]
        tests.append(self.hashes.excess(hashes, other.overlap, crowding, self.rarest_verbatim))
        p_value = min(1.0, len(tests) * min(p for p, _ in tests))
        share = max((share for p, share in tests if len(tests) * p <= LEVEL), default=0.0)
        return Copies(share, p_value, self._pairs(close, hashes, other.data))

    def _near(self, close: Closeness, ratio: float, crowding: float) -> tuple[float, float]:
        """The p-value and the excess share of samples at least this close."""
        baselines = [self.own, self.unseen] if self.unseen else [self.own]
        own_rate, *unseen_rate = (each.events(ratio) / each.chances for each in baselines)
        # A holdout that comes closer than the real data does to itself knows better.
        baselines = baselines[1:] if unseen_rate and unseen_rate[0] > own_rate else baselines
        seen, chances = sum(b.events(ratio) for b in baselines), sum(b.chances for b in baselines)
        prior = min(max(chances * ratio**self.exponent, self.rarest_near), 1.0)
        events = math.ceil(close.events(ratio))
        p_value = excess_p(events, close.chances, crowding * seen + prior, chances)
        return p_value, excess_share(close.share(ratio), baselines[0].share(ratio))

    def _pairs(self, close: Closeness, hashes: Hashes, other: Dataset) -> list[Pair]:
        """Verbatim copies of one-off real samples, then the closest of those examined."""
        verbatim = self.hashes.copies_of_one_offs(hashes)
        order = np.argsort(close.ratios, kind="stable")
        near = (close.samples, close.real_samples, close.ratios, close.shifts)
        candidates = itertools.chain(
            ((row, real, 0.0, 0) for row, real in verbatim),
            zip(*(column[order] for column in near), strict=True),
        )
        pairs: dict[int, Pair] = {}
        for row, real, ratio, shift in candidates:
            if all(abs(real - earlier) >= self.real.overlap for earlier in pairs):
                at, values = _sample(other, row)
                real_at, real_values = _sample(self.real.data, real)
                pairs[real] = Pair(at, real_at, float(ratio), int(shift), values, real_values)
            if len(pairs) == PAIRS_SHOWN:
                break
        return list(pairs.values())


def _rarest(real: Dataset, steps: int) -> tuple[float, float]:
    """The fewest near and the fewest verbatim meetings to expect of unseen data."""
    part = real.taking(np.arange(min(len(real), real.affordable(ROWS_EXAMINED))))
    if steps > 1:
        is_continuous = len(np.unique(step_hashes(part)[:, 0])) > 0.9 * len(part)
        return (RAREST_IN_SERIES, RAREST_IN_SERIES) if is_continuous else (RAREST, RAREST)
    columns = part.whole().reshape(len(part), -1).T
    unrounded = sum(len(np.unique(column)) >= 0.99 * len(part) for column in columns)
    return RAREST, RAREST_UNROUNDED if unrounded >= 2 else RAREST


def _sample(data: Dataset, row: int) -> tuple[int, Array]:
    return int(data.original_rows(np.array([row]))[0]), data.rows(row, row + 1)[0].copy()
