"""One verdict per dataset from all that was found."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from datasim.core.phrases import listed
from datasim.core.shape import NO_FEATURES, Axis
from datasim.verdict.explaining.findings import Finding, most_telling
from datasim.verdict.explaining.sources import (
    check_findings,
    copy_finding,
    drift_findings,
    rule_findings,
)
from datasim.verdict.leaks.copies import Copies
from datasim.verdict.resampling.checks import Check
from datasim.verdict.resampling.joint import LEVEL, joint_p_values
from datasim.verdict.resampling.stretches import FEWEST_SAMPLES
from datasim.verdict.rules import Breach
from datasim.verdict.study import Study
from datasim.verdict.utility import Utility

CHECKS_SHARE, RULES_SHARE = 0.8, 0.05
"""How a suite divides its error rate. Copies take 0.05 more; the rest allows for approximation."""
SURE_CHECK = 0.003

Verdict = Literal["matches", "differs", "copies", "inconclusive"]


@dataclass
class Judgement:
    """All that a comparison says of one dataset."""

    name: str
    checks: list[Check]
    verdict: Verdict | None = None
    p_value: float | None = None
    size: float | None = None
    """Of the largest difference found."""
    rank: int = 1
    findings: list[Finding] = field(default_factory=list)
    copies: Copies | None = None
    rules: list[Breach] = field(default_factory=list)
    utility: Utility | None = None
    skipped: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    features: Axis = NO_FEATURES
    level_names: dict[float, str] = field(default_factory=dict, repr=False)


def decide(judgement: Judgement, study: Study, tolerance: float) -> None:
    """Fill in the verdict, p-value, size and findings from the checks, rules and copies."""
    tested = [check for check in judgement.checks if check.statistics is not None]
    corrected = _corrected(tested, _share_of_checks(judgement))
    rule_ps = [min(1.0, rule.p_value / RULES_SHARE) for rule in judgement.rules]
    judgement.p_value = min([*corrected, *rule_ps], default=None)
    failed = [
        p <= LEVEL and _is_credible(check) for check, p in zip(tested, corrected, strict=True)
    ]
    differs = any(failed) or any(p <= LEVEL for p in rule_ps)

    findings, unsettled = [], []
    for check, p_value, has_failed in zip(tested, corrected, failed, strict=True):
        if has_failed or (differs and _is_sure(check)):
            findings += check_findings(check, p_value, study)
        gross, unsure = drift_findings(check, study)
        findings += gross
        unsettled += unsure
    breaches = rule_findings(judgement.rules, rule_ps, differs)
    findings = most_telling(findings)
    judgement.size = max((finding.size for finding in (*findings, *breaches)), default=0.0)
    shortage = _shortage(judgement)

    if judgement.copies and judgement.copies.found:
        judgement.verdict = "copies"
    elif (findings or breaches) and (judgement.size > tolerance or not tolerance):
        judgement.verdict = "differs"
        if not differs:
            judgement.notes.append(
                f"{judgement.name}: the data drifts too slowly for a p-value to cover the "
                "difference, which is reported for its size alone."
            )
        judgement.notes += [
            f"{judgement.name}: the data drifts too slowly for {check.recipe} to find independent "
            "stretches, so its p-value may be too small."
            for check, has_failed in zip(tested, failed, strict=True)
            if has_failed and _is_slow(check)
        ]
    elif shortage or any(finding.size > tolerance for finding in unsettled):
        judgement.verdict = "inconclusive"
        findings += most_telling(unsettled)
        judgement.notes.append(shortage or _drift_note(judgement.name, unsettled))
    else:
        judgement.verdict = "matches"
        if findings or breaches:
            judgement.notes.append(f"{judgement.name}: every difference is within the tolerance.")
    by_size = sorted([*findings, *breaches], key=lambda finding: -finding.size)
    judgement.findings = [*copy_finding(judgement.copies), *by_size]


def _share_of_checks(judgement: Judgement) -> float:
    return CHECKS_SHARE if judgement.checks[0].name else 1.0


def _corrected(checks: Sequence[Check], share: float) -> list[float]:
    groups = [check.statistics for check in checks if check.statistics is not None]
    joint = joint_p_values(groups) if groups else []
    return [min(1.0, max(p, c.p_value or 0) / share) for p, c in zip(joint, checks, strict=True)]


def _is_slow(check: Check) -> bool:
    """`shift` deals with slow cells itself; other measures cannot."""
    return not check.cells and check.layout is not None and check.layout.too_slow


def _is_credible(check: Check) -> bool:
    """On data too slow for its stretches, a p-value needs the floor to agree."""
    return not _is_slow(check) or (check.floor is not None and check.distance > check.floor.high)


def _is_sure(check: Check) -> bool:
    """Whether its own p-value is tiny, or as small as it can be, so that it adds its findings."""
    assert check.layout
    assert check.statistics is not None
    least = max(SURE_CHECK, 3 * check.layout.smallest_p, 1 / check.statistics.shape[1])
    return (check.p_value or 1) <= min(least, LEVEL) and _is_credible(check)


def _shortage(judgement: Judgement) -> str:
    """Why no difference found would mean little, and how much data would do."""
    layouts = [check.layout for check in judgement.checks]
    draws = min(
        (c.statistics.shape[1] for c in judgement.checks if c.statistics is not None), default=0
    )
    if 0 < draws * LEVEL * _share_of_checks(judgement) < 1:
        return f"{draws - 1} resamples cannot give a p-value under {LEVEL}. Use at least 99."
    needed = [
        layout.samples_needed if layout else FEWEST_SAMPLES
        for check, layout in zip(judgement.checks, layouts, strict=True)
        if not layout or layout.is_short or _is_slow(check)
    ]
    if not needed:
        return ""
    return (
        f"{judgement.name}: too little independent data to tell. About {max(needed):,} samples "
        "on each side would do."
    )


def _drift_note(name: str, unsettled: Sequence[Finding]) -> str:
    features = listed(dict.fromkeys(feature for f in unsettled for feature in f.features))
    return (
        f"{name}: {features or 'the data'} drift so slowly that each dataset holds about one "
        "independent stretch. That needs at least 12 times the data, or several separate series; "
        "or compare changes or returns, which do not drift."
    )
