"""Races against peers that take seconds, which vary too little to be worth many turns."""

from functools import partial

from cases import Case
from timing import CLOCK, LONG_SECONDS, Work, median_seconds

QUICK_SECONDS = 0.2


def _seconds(work: Work) -> float:
    start = CLOCK()
    work()
    return CLOCK() - start


def _sparing(ours: Work, theirs: Work) -> list[float]:
    """A slow peer gets the better of two runs, or a single very long one."""
    if (first := _seconds(theirs)) < QUICK_SECONDS:
        return median_seconds(ours, theirs)
    return [*median_seconds(ours), first if first > LONG_SECONDS else min(first, _seconds(theirs))]


tool_case = partial(Case, timer=_sparing)
