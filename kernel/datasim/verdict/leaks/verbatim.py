"""Exact copies among all samples, however many, and however often real rows repeat."""

from collections.abc import Iterator

import numpy as np

from datasim.core.errors import DataError
from datasim.core.phrases import percent
from datasim.core.shape import Hashes, Indices
from datasim.data.hashing import sample_hashes
from datasim.verdict.resampling.counting import excess_p, excess_share
from datasim.verdict.resampling.dependence import Sampled

MOST_CROWDING = 10
MOST_OFFERED = 50


class RealHashes:
    def __init__(self, real: Sampled, holdout: Sampled | None) -> None:
        self.each = sample_hashes(real.data)
        self.hashes, self.counts = np.unique(self.each, return_counts=True)
        total = len(real.data)
        # Each real sample is compared with the rest, which counts every equal pair twice.
        self.chances = total / real.overlap / 2
        self.one_offs = float(np.sum(self.counts == 1) / total)
        self.usual = 1 - self.one_offs
        """The share of unseen real samples that equal a real one."""
        self.usual_one_off = float(2 * np.sum(self.counts == 2) / total)
        """The share that equal one that the real data has just once."""
        self.one_off_noise = 1 + 1.5 * np.sum(self.counts == 3) / max(np.sum(self.counts == 2), 1)
        """Its variance over that of a plain count, as for any Good-Turing estimate."""
        if holdout:
            self._allow_for(self.repeats(np.sort(sample_hashes(holdout.data))))

    def repeats(self, hashes: Hashes) -> Indices:
        """How often the real data has each sample. Sorted ones are looked up far quicker."""
        places = np.searchsorted(self.hashes, hashes).clip(max=len(self.hashes) - 1)
        return np.where(self.hashes[places] == hashes, self.counts[places], 0)

    def copies_of_one_offs(self, hashes: Hashes) -> Iterator[tuple[int, int]]:
        """Some samples that equal a real one that has no twin, each with that real one."""
        ordered = np.sort(hashes)
        for copied in np.unique(ordered[self.repeats(ordered) == 1])[:MOST_OFFERED]:
            yield int(np.argmax(hashes == copied)), int(np.argmax(self.each == copied))

    def crowding(self, hashes: Hashes) -> float:
        """How many times more often than unseen real data this would meet a real row by chance.

        A generator that favours common rows meets its own rows more often too, and that bounds
        how often it meets the real ones (Cauchy-Schwarz).
        """
        own, real = _collisions(np.unique(hashes, return_counts=True)[1]), _collisions(self.counts)
        return float(np.clip(np.sqrt(own / real), 1, MOST_CROWDING)) if real else 1.0

    def excess(
        self, hashes: Hashes, overlap: float, crowding: float, rarest: float
    ) -> tuple[float, float]:
        """The p-value and the share of exact copies beyond the usual."""
        repeats = self.repeats(np.sort(hashes))
        share, one_offs = float(np.mean(repeats > 0)), float(np.mean(repeats == 1))
        copied = excess_share(share, self.usual)
        # A generator that favours common rows hits many too, but not the rows seen only once.
        if one_offs < 0.8 * self.one_offs * copied:
            return 1.0, 0.0
        is_blurred = self.usual > 0.5 and share < 0.99
        hits, rate = (one_offs, self.usual_one_off) if is_blurred else (share, self.usual)
        chances = self.chances / self.one_off_noise if is_blurred else self.chances
        expected = (1 - (1 - rate) ** crowding) * chances + (1.0 if rate else rarest)
        trials = len(hashes) / overlap
        return excess_p(hits * trials, trials, expected, chances), copied

    def _allow_for(self, repeats: Indices) -> None:
        share = float(np.mean(repeats > 0))
        if self.usual < 0.5 and excess_share(share, self.usual) > 0.9 and len(repeats) >= 10:
            raise DataError(
                f"The holdout must be data that is not in the real data, but {percent(share)} of "
                "it is, which would hide every copy. Remove its rows from the real data."
            )
        self.usual = max(self.usual, share)
        self.usual_one_off = max(self.usual_one_off, float(np.mean(repeats == 1)))


def _collisions(counts: Indices) -> float:
    """The chance that two samples are the same."""
    total = float(counts.sum())
    return float(counts @ (counts - 1.0)) / max(total * (total - 1), 1)
