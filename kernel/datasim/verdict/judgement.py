"""One verdict per dataset from all of its checks, and a ranking."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from datasim.data.dataset import Dataset
from datasim.verdict.checks import Check
from datasim.verdict.study import Study

LEVEL = 0.05

Verdict = Literal["matches", "differs", "copies", "inconclusive"]


@dataclass(frozen=True)
class Finding:
    text: str
    features: tuple[str, ...] = ()


@dataclass
class Judgement:
    """All that a comparison says of one dataset."""

    name: str
    checks: list[Check]
    verdict: Verdict | None = None
    p_value: float | None = None
    rank: int = 1
    findings: list[Finding] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def judge(study: Study, checks: Sequence[Check], resampled: bool) -> list[Judgement]:
    """The judgements in the order of the datasets."""
    judgements = [
        _judgement(study.real, other, [c for c in checks if c.dataset == other.name], resampled)
        for other in study.others
    ]
    # Without a floor, recipes are weighed by their mean distance over the datasets.
    units = [
        sum(check.distance for check in column) / len(column)
        for column in zip(*(judgement.checks for judgement in judgements), strict=True)
    ]

    def badness(judgement: Judgement) -> tuple[bool, float]:
        pairs = zip(judgement.checks, units, strict=True)
        return judgement.verdict == "differs", sum(_excess(check, unit) for check, unit in pairs)

    for rank, judgement in enumerate(sorted(judgements, key=badness), start=1):
        judgement.rank = rank
    return judgements


def _judgement(real: Dataset, other: Dataset, checks: list[Check], resampled: bool) -> Judgement:
    judgement = Judgement(other.name, checks)
    judgement.skipped = list(dict.fromkeys((*real.skipped, *other.skipped)))
    judgement.notes = list(dict.fromkeys((*real.notes, *other.notes)))
    if not resampled:
        return judgement
    # Bonferroni's correction: one error rate for all recipes together.
    corrected = {c: min(1.0, c.p_value * len(checks)) for c in checks if c.p_value is not None}
    judgement.p_value = min(corrected.values(), default=None)
    failed = [c for c, p in corrected.items() if p <= LEVEL and (not c.too_slow or _is_above(c))]
    failed.sort(key=lambda check: -_excess(check, check.distance))
    judgement.findings = [Finding(_describe(check)) for check in failed]
    blind = any(check.smallest_p * len(checks) > LEVEL for check in checks)
    slow = [check.recipe for check in checks if check.too_slow]
    judgement.verdict = "differs" if failed else "inconclusive" if blind or slow else "matches"
    if blind and not failed:
        judgement.notes.append(
            f"{other.name}: too few independent stretches or resamples for any p-value to reach "
            f"{LEVEL}. Give more data, or more resamples."
        )
    judgement.notes += [
        f"{other.name}: the data drifts too slowly for {recipe} to find independent stretches, so "
        "its p-value may be too small. Longer data, or a recipe blind to trends, would settle it."
        for recipe in slow
    ]
    return judgement


def _is_above(check: Check) -> bool:
    return check.floor is not None and check.distance > check.floor.high


def _excess(check: Check, fallback: float) -> float:
    """The distance in noise floors."""
    unit = check.floor.high if check.floor and check.floor.high > 0 else fallback
    return check.distance / unit if unit > 0 else 0.0


def _describe(check: Check) -> str:
    assert check.floor
    return (
        f"{check.recipe} is {check.distance:.3g}, where real against real gives "
        f"{check.floor.low:.3g} to {check.floor.high:.3g}"
    )
