"""What a run reports while it works. A run is a generator: stop reading it and it stops."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TypeVar

Result = TypeVar("Result")


class Event:
    """Base of everything that a run yields."""


@dataclass(frozen=True)
class Progress(Event):
    """`share` of the work called `label` is done."""

    label: str
    share: float


Run = Generator[Event, None, Result]
"""Yields events, then returns its result."""


def finished(run: Run[Result]) -> Result:
    """Run to the end, ignoring events."""
    while True:
        try:
            next(run)
        except StopIteration as stop:
            result: Result = stop.value
            return result


def within(run: Run[Result], label: str, start: float, end: float) -> Run[Result]:
    """Pass on a run's events, with its progress counted as one part of a larger whole."""
    while True:
        try:
            event = next(run)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        if isinstance(event, Progress):
            event = Progress(label, start + (end - start) * event.share)
        yield event
