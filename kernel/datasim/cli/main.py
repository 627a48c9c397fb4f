"""The `datasim` command."""

import io
import sys

import typer

from datasim.cli.blocks import blocks
from datasim.cli.compare import compare
from datasim.cli.lab import lab
from datasim.core.errors import DatasimError
from datasim.report.text import printable

BAD_INPUT = 2

app = typer.Typer(
    help="Is this data like the real data? Exit status: 0 ran, 1 a --fail-on verdict, 2 bad input.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(compare)
app.command()(blocks)
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(lab)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show must not cost the user the result.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="datasim")
    except DatasimError as error:
        print(f"Error: {printable(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
