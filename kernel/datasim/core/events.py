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

    def rescaled(event: Event) -> Event:
        if not isinstance(event, Progress):
            return event
        return Progress(label or event.label, start + (end - start) * event.share)

    return relayed(run, rescaled)


def progress_of(run: Run[Result]) -> Run[Result]:
    """Pass on a run's progress, and none of its other events."""
    return relayed(run, lambda event: event if isinstance(event, Progress) else None)


def relayed(run: Run[Result], change: Callable[[Event], Event | None]) -> Run[Result]:
    """Pass on what `change` makes of each event, if anything."""
    while True:
        try:
            event = change(next(run))
        except StopIteration as stop:
            result: Result = stop.value
            return result
        if event:
            yield event
