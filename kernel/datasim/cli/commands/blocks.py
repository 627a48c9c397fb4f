"""`datasim blocks`."""

from typing import Annotated

from typer import Argument, Option


def blocks(
    name: Annotated[str | None, Argument(help="A block or measure to describe in full.")] = None,
    markdown: Annotated[bool, Option("--markdown", help="Print the whole reference.")] = False,
) -> None:
    """List the blocks and measures that recipes are made of."""
    from datasim.report import reference

    if markdown:
        print(reference.markdown_reference())
    else:
        print(reference.description(name) if name else reference.overview())
