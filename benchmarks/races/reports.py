"""Turning a result into its HTML page, beside the work that cannot be left out."""

import io
from collections.abc import Iterator
from functools import partial

import pandas as pd

import datasim
from cases import RNG, SAME_CALL, Case
from datasim.report.sheet import Sheet
from scenarios import series, table

SMALL_SHARE = 10.0
"""A report's page should add no more than a tenth to its comparison."""


def cases() -> Iterator[Case]:
    for rows, columns, window in ((500, 4, None), (3685, 6, 24), (5000, 100, None)):
        real = series(RNG, rows, columns) if window else table(RNG, rows, columns)
        others = {"shifted": 1.3 * RNG.permutation(real) + 0.3, "copy": real}
        compare = partial(datasim.compare, real, others, window=window)
        size, page = f"{rows} x {columns}", compare().to_html
        yield Case("`compare`'s HTML page", size, "the comparison", page, compare, SMALL_SHARE)
    for rows, columns in ((500, 4), (20_000, 12)):
        frames = [pd.DataFrame(table(RNG, rows, columns)).add_prefix("x") for _ in range(2)]
        scores, size = datasim.evaluate(*frames), f"{rows} x {columns}"
        peer, theirs = "Matplotlib on its charts", partial(_saved_charts, scores)
        yield Case("`evaluate`'s HTML page", size, peer, scores.to_html, theirs, SAME_CALL)


def _saved_charts(sheet: Sheet) -> None:
    for chart in sheet.charts:
        chart.figure().savefig(io.BytesIO(), format="png")
