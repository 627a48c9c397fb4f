"""How often other rows break the rules that the real data always obeys."""

from dataclasses import dataclass

import numpy as np

from datasim.core.shape import FEATURE, SAMPLE, STEP, Array, Mask
from datasim.verdict.resampling.counting import excess_p
from datasim.verdict.resampling.dependence import Sampled
from datasim.verdict.rule_learning import LearntRules, Rule

MOST_ROWS = 1_000_000
MOST_VALUES = 1 << 24


@dataclass(frozen=True)
class Breach:
    text: str
    features: tuple[str, ...]
    share: float
    usual: float
    p_value: float
    """Corrected for all the rules that could have been learnt."""


class Rules:
    def __init__(self, real: Sampled) -> None:
        self.axis = real.data.shape.features
        rows, self._steps = _rows(real)
        self._real, self._row_count = real, len(rows)
        learnt = LearntRules(rows, self.axis, real.data.level_names, real.reach > 1)
        self.rules, self._candidates = learnt.rules, learnt.candidates

    def breaches(self, other: Sampled) -> list[Breach]:
        """How each rule fares on `other`."""
        rows, steps = _rows(other)
        found = [
            self._breach(rule, rule.broken(rows), steps, other.reach > 1) for rule in self.rules
        ]
        return found + ([self._completeness(other)] if STEP in other.data.shape else [])

    def _completeness(self, other: Sampled) -> Breach:
        """Windows with missing values are left out of every check, so they are counted here."""
        (usual, chances), (share, trials) = (
            (1 - len(side.data) / side.data.length_given, side.data.length_given / side.overlap)
            for side in (self._real, other)
        )
        p_value = excess_p(share * trials, trials, 1 + usual * chances, chances)
        return Breach(
            "a window has no missing value",
            (),
            share,
            usual,
            min(1.0, p_value * max(self._candidates, 1)),
        )

    def _breach(self, rule: Rule, broken: Mask, steps: int, in_time: bool) -> Breach:
        span = max(steps, round(rule.reach) if in_time else 1)
        events = np.logical_or.reduceat(broken, np.arange(0, len(broken), span))
        chances = self._row_count / max(self._steps, rule.reach, span)
        # Rare events come in bursts where rows are in time order; a burst counts once.
        continued = np.sum(events[1:] & events[:-1]) if in_time and events.mean() < 0.2 else 0
        count = events.sum() - continued
        p_value = excess_p(count, len(events), 1 + rule.usual * chances, chances)
        features = tuple(map(self.axis.label, rule.columns))
        share = float(broken.mean())
        return Breach(rule.text, features, share, rule.usual, min(1.0, p_value * self._candidates))


def _rows(side: Sampled) -> tuple[Array, int]:
    """Every step once, as (row, column), and how many rows come from one independent sample."""
    data = side.data
    width = data.shape.features.size
    most = min(MOST_ROWS, MOST_VALUES // width)
    if STEP not in data.shape:
        data = data.thinned(most) if len(data) > most else data
        at = data.shape.index(FEATURE) if width > 1 else -1
        return data.whole().swapaxes(at, -1).reshape(-1, width), 1
    steps, skip = data.shape[STEP].size, max(1, round(side.overlap))
    skip = max(skip, len(data) * steps // most)
    values = data.taking(np.arange(0, len(data), skip)).whole()
    order = [data.shape.index(name) for name in (SAMPLE, STEP)]
    return np.moveaxis(values, order, (0, 1)).reshape(-1, width), 1 if side.overlap > 1 else steps
