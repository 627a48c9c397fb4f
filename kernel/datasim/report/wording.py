"""The words and number formats that every view of a report shares."""

from collections.abc import Sequence

from datasim.verdict.checks import Check
from datasim.verdict.judgement import Judgement

HEADINGS = ("Recipe", "Distance", "Real against real", "p")


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if 1000 <= value < 1e9 else f"{value:.4g}"


def p_text(p_value: float | None) -> str:
    return "-" if p_value is None else f"{p_value:.2g}"


def cells(check: Check) -> tuple[str, str, str, str]:
    """A check under `HEADINGS`."""
    floor = f"{number(check.floor.low)} to {number(check.floor.high)}" if check.floor else "-"
    return check.recipe, number(check.distance), floor, p_text(check.p_value)


def ranked(datasets: Sequence[Judgement]) -> list[Judgement]:
    return sorted(datasets, key=lambda dataset: dataset.rank)


def all_notes(datasets: Sequence[Judgement]) -> list[str]:
    """Each note once, although those on the real data stand with every dataset."""
    return list(dict.fromkeys(note for dataset in datasets for note in dataset.notes))
