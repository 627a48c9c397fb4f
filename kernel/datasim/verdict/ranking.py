"""Ordering datasets from best to worst."""

import math
from collections.abc import Sequence

from datasim.verdict.judgement import Judgement, Verdict
from datasim.verdict.resampling.checks import Check

BEST_FIRST: tuple[Verdict | None, ...] = (None, "matches", "inconclusive", "differs", "copies")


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
