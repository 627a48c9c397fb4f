"""A report as plain text, for terminals."""

from collections.abc import Sequence

from datasim.report.wording import HEADINGS, all_notes, cells, p_text, ranked
from datasim.verdict.judgement import Judgement


def render_text(datasets: Sequence[Judgement]) -> str:
    rows = [HEADINGS, *(cells(check) for dataset in datasets for check in dataset.checks)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]

    def line(row: Sequence[str]) -> str:
        return "   " + "  ".join(map(str.ljust, row, widths)).rstrip()

    lines = []
    for dataset in ranked(datasets):
        verdict = f": {dataset.verdict} (p = {p_text(dataset.p_value)})" if dataset.verdict else ""
        lines += [f"{dataset.rank}. {dataset.name}{verdict}", line(HEADINGS)]
        lines += [*(line(cells(check)) for check in dataset.checks), ""]
    lines += [f"Note: {note}" for note in all_notes(datasets)]
    return "\n".join(map(printable, lines)).rstrip()


def printable(text: str) -> str:
    """`text` with control characters spelt out, so that a name cannot steer a terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
