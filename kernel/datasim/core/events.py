"""What a run reports while it works. A run is a generator: stop reading it and it stops."""

from collections.abc import Callable, Generator
from contextlib import closing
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


def finished(run: Run[Result], listener: Callable[[Event], None] | None = None) -> Result:
    """Run to the end, telling `listener` of each event."""
    with closing(run):
        while True:
            try:
                event = next(run)
            except StopIteration as stop:
                result: Result = stop.value
                return result
            if listener:
                listener(event)


def within(run: Run[Result], label: str | None, start: float, end: float) -> Run[Result]:
    """Pass on a run's events, with its progress counted as one part of a larger whole."""
    while True:
        try:
            event = next(run)
        except StopIteration as stop:
            result: Result = stop.value
            return result
        if isinstance(event, Progress):
            event = Progress(label or event.label, start + (end - start) * event.share)
        yield event
