"""Judging a recipe for which the order of samples does not matter."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from datasim.core.events import Run, within
from datasim.core.measure import MixtureMeasure
from datasim.core.shape import SAMPLE, Array
from datasim.recipe.checking import Plan
from datasim.recipe.chunking import blends_samples, split_head
from datasim.recipe.distance import moments_stage
from datasim.recipe.learning import learns, taught
from datasim.recipe.stages import Stages
from datasim.verdict.resampling.cells import weigh_cells
from datasim.verdict.resampling.checks import Check
from datasim.verdict.resampling.dependence import Sampled
from datasim.verdict.resampling.drift import Drift
from datasim.verdict.resampling.floor import Floor, floor_distances
from datasim.verdict.resampling.from_cells import FromCells
from datasim.verdict.resampling.from_samples import FromMoments, FromSamples, FromWeights
from datasim.verdict.resampling.from_summaries import FromSummaries
from datasim.verdict.resampling.permutation import lay_out, made_alike, permutations, unit_draws
from datasim.verdict.resampling.redrawing import ENOUGH_UNITS, MOST_UNITS, Redrawer, Score, Units
from datasim.verdict.resampling.stretches import Dependence

MOST_FLOOR_DRAWS = 499
"""Three percentiles need fewer draws than a small p-value."""


class UnorderedJudge:
    """Judges other datasets by one recipe, doing the work on the real data once."""

    def __init__(self, recipe: str, plan: Plan, real: Sampled, resamples: int, seed: int) -> None:
        self.recipe, self.plan, self.real = recipe, plan, real
        self.resamples, self.seed = resamples, seed
        self._alone: dict[int, tuple[Redrawer, Units]] = {}
        self._floors: dict[tuple[int, int], Array] = {}

    def check(self, other: Sampled) -> Run[Check]:
        most = _most_units(self.real, other)
        engine, pool = yield from within(self._prepare(other, most), "running blocks", 0.0, 0.3)
        score = engine.scorer(pool)
        check = Check(other.data.name, self.recipe, engine.distance(pool, score))
        yield check
        if len(self.real.data) < 2:
            return check
        floor = yield from within(self._floor(pool[1].size, most), "noise floor", 0.3, 0.6)
        check = dataclasses.replace(check, floor=Floor.of(floor))
        test = self._test(check, engine, [self.real, other], pool, score)
        return (yield from within(test, "p-value", 0.6, 1.0))

    def _prepare(self, other: Sampled, most: int) -> Run[tuple[Redrawer, list[Units]]]:
        if learns(self.plan.stages):
            engine, real = yield from self._real_under([self.real, other], most)
        else:
            engine, real = yield from self._real_alone(most)
        return engine, [real, (yield from engine.units_of(other))]

    def _real_under(self, teachers: Sequence[Sampled], most: int) -> Run[tuple[Redrawer, Units]]:
        stages = yield from taught(self.plan.stages, [side.data for side in teachers])
        engine = redrawer(stages, self.plan)
        engine.most_units = min(engine.most_units, most)
        return engine, (yield from engine.units_of(self.real))

    def _real_alone(self, most: int) -> Run[tuple[Redrawer, Units]]:
        if most not in self._alone:
            self._alone[most] = yield from self._real_under([self.real], most)
        return self._alone[most]

    def _floor(self, size: int, most: int) -> Run[Array]:
        if (size, most) not in self._floors:
            engine, units = yield from self._real_alone(most)
            draws = min(self.resamples, MOST_FLOOR_DRAWS)
            self._floors[size, most] = yield from floor_distances(
                engine, self.real.data, units, _dependence(self.real, units), size, draws, self.seed
            )
        return self._floors[size, most]

    def _test(
        self, check: Check, engine: Redrawer, sides: list[Sampled], whole: list[Units], score: Score
    ) -> Run[Check]:
        given = list(map(_dependence, sides, whole))
        alike, pool = made_alike(sides, given, engine.most_units), list(whole)
        for at, side in enumerate(alike):
            if len(side.data) < whole[at].size:
                pool[at] = yield from engine.units(side.data)
        layout = lay_out(list(map(_dependence, alike, pool)), given)
        draws = permutations(layout.stretches, self.resamples, self.seed)
        if isinstance(engine, FromCells):
            cells, moments = self.plan.result.without(SAMPLE), list(map(engine.moments, whole))
            drift = Drift.of(whole, given, cells)
            statistics, weighed = weigh_cells(pool, layout, draws, cells, moments, drift)
            return check.tested(statistics, layout, weighed)
        pool = list(map(engine.merged, pool, layout.stretches))
        if pool != whole:
            score = engine.scorer(pool)
        left = unit_draws(draws, layout, (len(pool[0]), len(pool[1])))
        distances = yield from engine.scores(score, left, 1 - left, (pool[0].size, pool[1].size))
        return check.tested(distances[np.newaxis], layout)


def redrawer(stages: Stages, plan: Plan) -> Redrawer:
    """The quickest way to redraw for `plan`, whose stages once taught are `stages`."""
    head, rest = split_head(stages)
    measure, shape = plan.measure, plan.result
    assert measure
    if blend := moments_stage(stages, plan):
        return FromCells(head, [blend], measure, shape)
    if rest and blends_samples(rest[0]):
        return FromSummaries(head, rest, measure, shape)
    if not rest and isinstance(measure, MixtureMeasure):
        return FromWeights(head, rest, measure, shape)
    first = rest[0] if rest and rest[0].before.leads_with_samples else None
    if first and first.block.components_used(first.before):
        return FromMoments(head, rest, measure, shape)
    return FromSamples(head, rest, measure, shape)


def _most_units(real: Sampled, other: Sampled) -> int:
    """A stretch is a unit of the larger side or more, so unequal sides need finer ones."""
    small, large = sorted((len(real.data), len(other.data)))
    return ENOUGH_UNITS if real.reach == other.reach == 1 and large <= 2 * small else MOST_UNITS


def _dependence(side: Sampled, units: Units) -> Dependence:
    # Samples that were put in random order have no memory to look for.
    memory = max(units.memory, side.memory) if side.reach > 1 else 0.0
    bounds = side.series
    series = len(bounds) - 1 if bounds is not None and np.isin(bounds, units.bounds).all() else 0
    return Dependence(units.size, units.size / len(units), side.overlap, memory, series)
