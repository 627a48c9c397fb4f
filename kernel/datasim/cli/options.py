"""The options that several subcommands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from datasim.core.saving import require_not_data

Seed = Annotated[int, Option(help="The same seed gives the same numbers.")]
Entity = Annotated[
    list[str] | None,
    Option(metavar="COLUMN", help="Says which series a row belongs to. May be repeated."),
]
Time = Annotated[
    list[str] | None, Option(metavar="COLUMN", help="Orders the rows of a series. May be repeated.")
]
AsJson = Annotated[bool, Option("--json", help="Print the result as JSON.")]


def _page(path: Path | None) -> Path | None:
    # With its own name forgotten, --html would take that of a dataset.
    if path:
        require_not_data(path)
    return path


HtmlFile = Annotated[
    Path | None, Option(help="Also save the result as one HTML file.", callback=_page)
]
