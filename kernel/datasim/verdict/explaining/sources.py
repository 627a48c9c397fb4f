"""Findings from each kind of result: checks, drift, rules and copies."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from datasim.core.phrases import amount, percent
from datasim.recipe.recipe import Recipe
from datasim.verdict.explaining import pictures
from datasim.verdict.explaining.cell_reading import CellReader
from datasim.verdict.explaining.findings import Finding, size_word
from datasim.verdict.leaks.copies import Copies
from datasim.verdict.resampling.checks import Check
from datasim.verdict.resampling.joint import LEVEL
from datasim.verdict.rules import Breach
from datasim.verdict.study import Study

NOTABLE_DRIFT = 0.5
GROSS_DRIFT = 2.0
GROSS_RATIO = 1.8
NOTABLE_BREACH = 0.01
MOST_RULE_FINDINGS = 6


def _reader(check: Check, study: Study) -> CellReader:
    view = study.view(Recipe(check.recipe))
    sides = view.real, view.others[study.names.index(check.dataset)]
    real, other = (view.sampled(side).data for side in sides)
    return CellReader(check, real, other, was_scaled=view.divisors is not None)


def check_findings(check: Check, p_value: float, study: Study) -> list[Finding]:
    cells = check.cells
    if not cells:
        return [_whole_recipe_finding(check, p_value)]
    # A slight fault in many cells can be certain though none of them is alone.
    named = cells.sure if cells.sure.any() else cells.evidence >= 0.7 * cells.evidence.max()
    return _reader(check, study).findings(np.flatnonzero(named).tolist(), p_value)


def drift_findings(check: Check, study: Study) -> tuple[list[Finding], list[Finding]]:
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


def rule_findings(
    rules: Sequence[Breach], p_values: Sequence[float], differs: bool
) -> list[Finding]:
    findings = [
        Finding(
            f"{percent(rule.share)} of {'rows' if rule.features else 'samples'} "
            f'break the rule "{rule.text}"'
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


def copy_finding(copies: Copies | None) -> list[Finding]:
    if not (copies and copies.found):
        return []
    text = f"{percent(copies.share)} of samples are copies or near copies of real ones"
    picture = pictures.bars(["copied"], [0.0], [copies.share])
    return [Finding(text, (), copies.share, None, copies.p_value, picture=picture)]


def _whole_recipe_finding(check: Check, p_value: float) -> Finding:
    """For a measure that does not say where the difference lies."""
    assert check.floor
    text = (
        f"{check.recipe} is {amount(check.distance)}, where real against real gives "
        f"{amount(check.floor.low)} to {amount(check.floor.high)}"
    )
    picture = pictures.bars([""], [check.floor.median], [check.distance], amount)
    return Finding(text, (), check.distance, None, p_value, check.recipe, picture)
