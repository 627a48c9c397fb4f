"""The p-value: how often swapping whole stretches between the sides gives as large a distance."""

import math
from dataclasses import dataclass

import numpy as np

from datasim.core.shape import Array, Indices
from datasim.verdict.dependence import Sampled, even_bounds
from datasim.verdict.stretches import Dependence

TIE = 1e-9


@dataclass(frozen=True)
class Layout:
    """How many stretches each side is cut into."""

    stretches: tuple[int, int]
    too_slow: bool
    """Whether the data drifts so slowly that neighbouring stretches are still alike."""
    samples_needed: int
    """How many samples a side would need for a test with some power."""
    is_short: bool

    @property
    def smallest_p(self) -> float:
        first, second = (min(count, 500) for count in self.stretches)
        return (2 if first == second else 1) / math.comb(first + second, first)


def testable_sizes(
    sides: tuple[Sampled, Sampled], most_units: int, is_extreme: bool
) -> tuple[int, int]:
    """How many samples of each side the test can use.

    Stretches of one length can be swapped only if both sides were sampled in the same way. If
    one overlaps and the other does not, the test still holds for sides of equal size cut into
    equally many stretches, so the larger is thinned.
    """
    first, second = (len(side.data) for side in sides)
    overlaps, reaches = sorted(s.overlap for s in sides), sorted(s.reach for s in sides)
    smaller = min(first, second)
    if reaches[1] == 1:
        most = smaller * max(1, most_units // 8)
    else:
        alike = overlaps[1] <= 1.5 * overlaps[0] and reaches[1] <= 3 * reaches[0]
        fits = max(first, second) <= smaller * most_units / 8
        most = max(first, second) if alike and fits else smaller
        if is_extreme and not alike:
            # An extreme grows with the number of different values, so none may count twice.
            most = max(1, min(int(len(side.data) / side.overlap) for side in sides))
    return min(first, most), min(second, most)


def thinned(side: Sampled, size: int) -> Sampled:
    """`size` samples spread evenly over all of `side`."""
    share = size / len(side.data)
    data = side.data.taking(even_bounds(len(side.data), size)[:-1])
    return Sampled(data, max(1.0, side.overlap * share), side.memory * share)


def lay_out(sides: tuple[Dependence, Dependence]) -> Layout:
    """Cut both sides into stretches of about one length."""
    sizes = [side.size for side in sides]
    length = max(side.stretch(sum(sizes) / 2) for side in sides)
    fewer = max(1, math.floor(min(sizes) / length + 0.25))
    length = min(sizes) / fewer
    first, second = (min(round(s.size / length), round(s.size / s.unit)) for s in sides)
    needed = max(side.samples_needed for side in sides)
    too_slow = any(side.is_too_slow_for(length) for side in sides)
    return Layout((first, second), too_slow, needed, any(side.is_short for side in sides))


def permutations(layout: Layout, draws: int, rng: np.random.Generator) -> Indices:
    """A row per draw with 1 for each stretch that goes left: as observed, then at random."""
    observed = np.repeat([1, 0], layout.stretches)
    return np.vstack([observed, rng.permuted(np.tile(observed, (draws, 1)), axis=1)])


def unit_draws(draws: Indices, layout: Layout, units: tuple[int, int]) -> Indices:
    """The same with a column per unit."""
    lengths = [np.diff(even_bounds(*pair)) for pair in zip(units, layout.stretches, strict=True)]
    return np.repeat(draws, np.concatenate(lengths), axis=1)


def p_value(observed: float, resampled: Array) -> float:
    """The share of draws at or above `observed`, counting it as one of them."""
    slack = TIE * max(abs(observed), float(np.abs(resampled).max()))
    return float(np.sum(resampled >= observed - slack) + 1) / (len(resampled) + 1)
