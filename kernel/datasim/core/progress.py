"""A progress bar for runs that take a while, in a terminal or a notebook."""

import functools
import time
from typing import TYPE_CHECKING

from datasim.core.events import Event, Progress, Result, Run, finished
from datasim.core.phrases import printable

if TYPE_CHECKING:
    from rich.console import Console

QUIET_SECONDS = 1.0
"""In a notebook, a run that ends sooner shows no bar."""


def with_progress_bar(run: Run[Result]) -> Result:
    """Run to the end. The bar goes to standard error, never to a pipe, and leaves no trace."""
    console = _console()
    if not (console.is_terminal or console.is_jupyter):
        return finished(run)

    from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
    from rich.progress import Progress as Bar

    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    bar = Bar(*columns, console=console, transient=True)
    task, start = bar.add_task("starting", total=1.0), time.monotonic()

    def show(event: Event) -> None:
        if isinstance(event, Progress):
            bar.update(task, description=printable(event.label), completed=event.share)
            if not console.is_jupyter or time.monotonic() - start > QUIET_SECONDS:
                bar.start()

    try:
        return finished(run, show)
    finally:
        if bar.live.is_started:
            bar.stop()


@functools.cache
def _console() -> "Console":
    from rich.console import Console

    return Console(stderr=True)
