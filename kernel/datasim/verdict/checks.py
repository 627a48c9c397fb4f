"""What a comparison finds and reports as it goes."""

from dataclasses import dataclass

from datasim.core.events import Event
from datasim.verdict.floor import Floor


@dataclass(frozen=True)
class Check(Event):
    """One recipe's result on one dataset. It is reported twice: as a bare distance, then whole."""

    dataset: str
    recipe: str
    distance: float
    floor: Floor | None = None
    p_value: float | None = None
    smallest_p: float = 1.0
    """The smallest p-value that this much data and this many resamples could give."""
    too_slow: bool = False
    """Whether the data drifts too slowly to hold enough independent stretches."""
