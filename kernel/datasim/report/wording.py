"""The words and number formats that every view of a report shares."""

from collections.abc import Sequence

from datasim.core.phrases import amount, percent
from datasim.verdict.explaining.findings import Finding
from datasim.verdict.judgement import Judgement
from datasim.verdict.resampling.checks import Check

HEADINGS = ("Recipe", "Distance", "Real against real", "p")


def p_text(p_value: float | None) -> str:
    if p_value is None:
        return "-"
    return "<1e-6" if p_value < 1e-6 else f"{p_value:.2g}"


def _p_clause(p_value: float) -> str:
    return f"p = {p_text(p_value)}".replace("= <", "< ")


def cells(check: Check) -> tuple[str, str, str, str]:
    """A check under `HEADINGS`."""
    floor = f"{amount(check.floor.low)} to {amount(check.floor.high)}" if check.floor else "-"
    return check.recipe, amount(check.distance), floor, p_text(check.p_value)


def ranked(datasets: Sequence[Judgement]) -> list[Judgement]:
    return sorted(datasets, key=lambda dataset: dataset.rank)


def all_notes(datasets: Sequence[Judgement]) -> list[str]:
    """Each note once, although those on the real data stand with every dataset."""
    return list(dict.fromkeys(note for dataset in datasets for note in dataset.notes))


def summary(dataset: Judgement) -> str:
    """What follows the verdict: how much is copied, or how large and how sure the difference is."""
    if dataset.copies and dataset.copies.found:
        return f"{percent(dataset.copies.share)} of samples"
    parts = []
    largest = dataset.findings[0] if dataset.findings else None
    if dataset.size and largest and largest.magnitude:
        parts.append(f"largest difference {largest.magnitude}")
    if dataset.p_value is not None:
        parts.append(_p_clause(dataset.p_value))
    return ", ".join(parts)


def weight(finding: Finding) -> str:
    """How large and how sure a finding is."""
    size = f"{finding.size:.2g} sd" if finding.recipe and finding.magnitude else None
    sure = "too slow for a p-value" if finding.p_value is None else _p_clause(finding.p_value)
    return ", ".join(filter(None, [finding.magnitude, size, sure]))


def utility_text(dataset: Judgement) -> str:
    scores = dataset.utility
    assert scores
    return (
        f"Predicting {scores.target} on held-out real data, {scores.metric} is "
        f"{scores.trained_on_other:z.3f} when trained on {dataset.name} and "
        f"{scores.trained_on_real:z.3f} when trained on real data; a naive guess gets "
        f"{scores.baseline:z.3f}."
    )
