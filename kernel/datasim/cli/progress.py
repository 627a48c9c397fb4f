"""A progress bar on standard error."""

from rich.console import Console
from rich.progress import BarColumn, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from datasim.core.events import Event, Progress, Result, Run, finished
from datasim.report.text import printable


def with_progress_bar(run: Run[Result]) -> Result:
    """Run to the end. The bar shows in a terminal only, and leaves no trace."""
    console = Console(stderr=True)
    label = TextColumn("{task.description}", markup=False)
    columns = (label, BarColumn(), TaskProgressColumn(), TimeElapsedColumn())
    with Bar(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("starting", total=1.0)

        def show(event: Event) -> None:
            if isinstance(event, Progress):
                bar.update(task, description=printable(event.label), completed=event.share)

        return finished(run, show)
