"""A finding, and which of many are worth telling."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from datasim.verdict.explaining.pictures import Picture

MOST_PER_FEATURE = 3
MOST_FINDINGS = 20
ECHO = 0.6
"""A secondary finding is dropped beside a primary one on its feature of this share of its size."""
LARGE = 1.5
"""Shares give huge sizes once two sets barely overlap, so no echo counts as larger."""
SIZE_WORDS = ((0.05, "trivial"), (0.3, "small"), (0.8, "medium"), (np.inf, "large"))


@dataclass(frozen=True)
class Finding:
    text: str
    features: tuple[str, ...] = ()
    size: float = 0.0
    """In standard deviations of the samples; for a rule or for copies, the share of rows."""
    magnitude: str | None = None
    """The size in a word."""
    p_value: float | None = None
    recipe: str | None = None
    picture: Picture | None = field(default=None, compare=False, repr=False)
    is_secondary: bool = False
    is_joint: bool = False
    """Whether it is about its features together, not about each."""


def size_word(size: float) -> str:
    return next(word for limit, word in SIZE_WORDS if size < limit)


def most_telling(findings: Sequence[Finding]) -> list[Finding]:
    """Largest first, without echoes, and not so many on one feature that they hide another."""
    kept: dict[str, Finding] = {}
    told: Counter[tuple[str, ...]] = Counter()
    for finding in sorted(findings, key=lambda finding: -finding.size):
        subject = finding.features[:2] if finding.is_joint else finding.features[:1]
        key = (finding.recipe or "",) if finding.is_joint else subject
        is_crowded = bool(subject) and told[key] >= MOST_PER_FEATURE + finding.is_joint
        if not (is_crowded or finding.text in kept or _is_echo(finding, findings)):
            told[key] += 1
            kept[finding.text] = finding
    return list(kept.values())[:MOST_FINDINGS]


def _is_echo(finding: Finding, findings: Sequence[Finding]) -> bool:
    """Whether a plainer finding on some of its features explains it."""
    features = set(finding.features)

    def explains(other: Finding) -> bool:
        if other.is_joint:
            return finding.is_joint and set(other.features) < features
        covers = (
            features & set(other.features) if finding.is_joint else features <= set(other.features)
        )
        return bool(covers) and (finding.is_joint or not other.is_secondary)

    least = ECHO * min(finding.size, LARGE)
    return finding.is_secondary and any(
        explains(other) for other in findings if other.size >= least
    )
