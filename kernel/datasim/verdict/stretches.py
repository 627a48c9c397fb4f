"""How long a stretch must be to count as independent of its neighbours."""

from dataclasses import dataclass

MEMORIES_WANTED = 8
"""A stretch of this many memories understates a variance by about 6%."""
MEMORIES_NEEDED = 3
OVERLAPS_NEEDED = 2
FEWEST_STRETCHES = 6
"""Six a side can be split in 462 ways, enough for a p-value near 0.002."""
UNITS_NEEDED = 4
"""Dependence shorter than a unit cannot be seen, so a stretch spans several."""


@dataclass(frozen=True)
class Dependence:
    """What ties the samples of one dataset together, all counted in samples."""

    size: int
    unit: float
    overlap: float
    memory: float

    @property
    def is_independent(self) -> bool:
        return self.overlap == 1 and self.memory == 0

    def stretch(self, available: float | None = None) -> float:
        """The length to use when stretches are cut from `available` samples, by default all."""
        if self.is_independent:
            return self.unit
        wanted = max(MEMORIES_WANTED * max(self.memory, self.overlap / 2), UNITS_NEEDED * self.unit)
        affordable = (available or self.size) / FEWEST_STRETCHES
        return max(min(wanted, affordable), OVERLAPS_NEEDED * (self.overlap - 1), self.unit)

    def is_too_slow_for(self, stretch: float) -> bool:
        return stretch < MEMORIES_NEEDED * self.memory
