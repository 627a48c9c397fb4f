"""One verdict per dataset from all that was found, and a ranking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from datasim.core.phrases import listed, percent
from datasim.core.shape import Axis
from datasim.recipe.recipe import Recipe
from datasim.verdict import pictures
from datasim.verdict.checks import Check
from datasim.verdict.copies import Copies
from datasim.verdict.findings import (
    CellReader,
    Finding,
    most_telling,
    size_word,
    whole_recipe_finding,
)
from datasim.verdict.joint import joint_p_values
from datasim.verdict.rules import Breach
from datasim.verdict.study import Study
from datasim.verdict.utility import Utility

LEVEL = 0.05
RULES_SHARE = 0.05
"""The part of the error rate that goes to rules, when they are tested."""
SURE_CHECK = 0.003
NOTABLE_DRIFT = 0.5
GROSS_DRIFT = 2.0
GROSS_RATIO = 1.8
NOTABLE_BREACH = 0.01
MOST_RULE_FINDINGS = 6

Verdict = Literal["matches", "differs", "copies", "inconclusive"]
BEST_FIRST: tuple[Verdict | None, ...] = (None, "matches", "inconclusive", "differs", "copies")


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
    features: Axis | None = None
    level_names: dict[float, str] = field(default_factory=dict, repr=False)


def decide(judgement: Judgement, study: Study, tolerance: float) -> None:
    """Fill in the verdict, p-value, size and findings from the checks, rules and copies."""
    tested = [check for check in judgement.checks if check.statistics is not None]
    corrected = _corrected(tested, 1 - RULES_SHARE if judgement.rules else 1)
    rule_ps = [min(1.0, rule.p_value / RULES_SHARE) for rule in judgement.rules]
    judgement.p_value = min([*corrected, *rule_ps], default=None)
    failed = [
        p <= LEVEL and _is_credible(check) for check, p in zip(tested, corrected, strict=True)
    ]
    differs = any(failed) or any(p <= LEVEL for p in rule_ps)

    findings, unsettled = [], []
    for check, p_value, has_failed in zip(tested, corrected, failed, strict=True):
        if has_failed or (differs and _is_sure(check)):
            findings += _findings(check, p_value, study)
        gross, unsure = _drifting(check, study)
        findings += gross
        unsettled += unsure
    breaches = _rule_findings(judgement.rules, rule_ps, differs)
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
    elif shortage or any(finding.size > tolerance for finding in unsettled):
        judgement.verdict = "inconclusive"
        findings += most_telling(unsettled)
        judgement.notes.append(shortage or _drift_note(judgement.name, unsettled))
    else:
        judgement.verdict = "matches"
        if findings or breaches:
            judgement.notes.append(f"{judgement.name}: every difference is within the tolerance.")
    by_size = sorted([*findings, *breaches], key=lambda finding: -finding.size)
    judgement.findings = [*_copy_finding(judgement.copies), *by_size]


def rank(judgements: Sequence[Judgement]) -> None:
    """By verdict, then by the share of copies, then by how far the distances pass their floors."""
    columns = list(zip(*(judgement.checks for judgement in judgements), strict=True))
    means = [sum(check.distance for check in column) / len(column) for column in columns]

    def badness(judgement: Judgement) -> tuple[int, float, float]:
        excess = sum(map(_excess, judgement.checks, means))
        broken = max((rule.share - rule.usual for rule in judgement.rules), default=0.0)
        share = judgement.copies.share if judgement.copies else 0.0
        return BEST_FIRST.index(judgement.verdict), share, excess + broken

    for place, judgement in enumerate(sorted(judgements, key=badness), start=1):
        judgement.rank = place


def _excess(check: Check, mean: float) -> float:
    """Standardised sizes add up as they are; other distances count in noise floors."""
    if check.cells and check.floor:
        return math.asinh(max(check.distance - check.floor.median, check.distance / 100))
    unit = check.floor.high if check.floor and check.floor.high > 0 else mean
    return check.distance / unit if unit > 0 else 0.0


def _corrected(checks: Sequence[Check], share: float) -> list[float]:
    groups = [check.statistics for check in checks if check.statistics is not None]
    joint = joint_p_values(groups) if groups else []
    return [min(1.0, max(p, c.p_value or 0) / share) for p, c in zip(joint, checks, strict=True)]


def _is_credible(check: Check) -> bool:
    """On data too slow for its stretches, a p-value needs the floor to agree."""
    is_slow = not check.cells and check.layout is not None and check.layout.too_slow
    return not is_slow or (check.floor is not None and check.distance > check.floor.high)


def _is_sure(check: Check) -> bool:
    """Whether its own p-value is tiny, or as small as it can be, so that it adds its findings."""
    assert check.layout
    assert check.statistics is not None
    least = max(SURE_CHECK, 3 * check.layout.smallest_p, 1 / check.statistics.shape[1])
    return (check.p_value or 1) <= min(least, LEVEL) and _is_credible(check)


def _reader(check: Check, study: Study) -> CellReader:
    view = study.view(Recipe(check.recipe))
    return CellReader(check, view.real, view.others[study.names.index(check.dataset)])


def _findings(check: Check, p_value: float, study: Study) -> list[Finding]:
    cells = check.cells
    if not cells:
        return [whole_recipe_finding(check, p_value)]
    # A slight fault in many cells can be certain though none of them is alone.
    named = cells.sure if cells.sure.any() else cells.evidence >= 0.7 * cells.evidence.max()
    return _reader(check, study).findings(np.flatnonzero(named).tolist(), p_value)


def _drifting(check: Check, study: Study) -> tuple[list[Finding], list[Finding]]:
    """Of the cells that no p-value covers, those too large to be drift, and those that may be."""
    cells = check.cells
    if not cells or not np.any(notable := cells.drift.drifting & (cells.sizes > NOTABLE_DRIFT)):
        return [], []
    reader = _reader(check, study)
    role = reader.quantity(int(notable.argmax())).role
    if role == "secondary":
        return [], []
    gross = notable & cells.drift.apart & (cells.sizes > GROSS_DRIFT)
    if role == "magnitude":
        gross = notable & (
            np.maximum(*cells.means) ** 2 > GROSS_RATIO * np.minimum(*cells.means) ** 2
        )
    sure, unsure = (
        reader.findings(np.flatnonzero(m).tolist(), None) for m in (gross, notable & ~gross)
    )
    return sure, [replace(f, text=f"{f.text}, which drift alone could explain") for f in unsure]


def _rule_findings(
    rules: Sequence[Breach], p_values: Sequence[float], differs: bool
) -> list[Finding]:
    findings = [
        Finding(
            f'{percent(rule.share)} of rows break the rule "{rule.text}"'
            + (f", where unseen real data would in {percent(rule.usual)}" if rule.usual else ""),
            rule.features,
            rule.share - rule.usual,
            size_word(2 * math.asin(math.sqrt(rule.share - rule.usual))),
            p_value,
            picture=pictures.bars(["rows that break it"], [rule.usual], [rule.share]),
        )
        for rule, p_value in zip(rules, p_values, strict=True)
        if rule.share > rule.usual
        and (p_value <= LEVEL or (differs and not rule.usual and rule.share >= NOTABLE_BREACH))
    ]
    findings.sort(key=lambda finding: ((finding.p_value or 0) > LEVEL, -finding.size))
    return findings[:MOST_RULE_FINDINGS]


def _copy_finding(copies: Copies | None) -> list[Finding]:
    if not (copies and copies.found):
        return []
    text = f"{percent(copies.share)} of samples are copies or near copies of real ones"
    picture = pictures.bars(["copied"], [0.0], [copies.share])
    return [Finding(text, (), copies.share, None, copies.p_value, picture=picture)]


def _shortage(judgement: Judgement) -> str:
    """Why no difference found would mean little, and how much data would do."""
    layouts = [check.layout for check in judgement.checks]
    draws = min(
        (c.statistics.shape[1] for c in judgement.checks if c.statistics is not None), default=0
    )
    if 0 < draws * LEVEL < 1:
        return f"{draws - 1} resamples cannot give a p-value under {LEVEL}. Use at least 99."
    needed = [
        layout.samples_needed if layout else 20
        for check, layout in zip(judgement.checks, layouts, strict=True)
        if not layout or layout.is_short or (layout.too_slow and not check.cells)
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
