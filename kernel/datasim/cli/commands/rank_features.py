"""`datasim rank-features`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from datasim.cli.options import AsJson, HtmlFile
from datasim.cli.outputs import deliver, require_fresh


def rank_features(
    data: Annotated[Path, Argument(help="A table of numbers.")],
    keep: Annotated[int | None, Option(help="How many features to keep: half by default.")] = None,
    method: Annotated[str, Option(help="The target: hosvd, norm or mev.")] = "hosvd",
    order: Annotated[int, Option(help="3 for skew, 4 for heavy tails.")] = 4,
    scale: Annotated[bool, Option(help="Standardise columns, so that units do not decide.")] = True,
    json: AsJson = False,
    html: HtmlFile = None,
) -> None:
    """Rank columns by the non-Gaussian structure that their cumulants show."""
    from datasim.tools import cumulants

    require_fresh([html], [data])
    deliver(cumulants.rank_features(data, keep, method, order, scale), json, html)
