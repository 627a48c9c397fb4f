"""Judging a recipe for which the order of samples does not matter."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from datasim.core.events import Run, within
from datasim.core.shape import Array
from datasim.recipe.checking import Plan
from datasim.recipe.execution import execute_together, split_learnt
from datasim.verdict.checks import Check
from datasim.verdict.dependence import Sampled
from datasim.verdict.floor import Floor, floor_distances
from datasim.verdict.permutation import lay_out, p_value, permutations, testable_sizes, thinned
from datasim.verdict.redrawing import Score, Units, redrawer
from datasim.verdict.stretches import Dependence


class UnorderedJudge:
    """Judges other datasets by one recipe, doing the work on the real data once."""

    def __init__(self, recipe: str, plan: Plan, real: Sampled, resamples: int, seed: int) -> None:
        assert plan.measure
        self.recipe, self.real, self.resamples, self.seed = recipe, real, resamples, seed
        self.learnt, rest = split_learnt(plan.stages)
        self.redrawer = redrawer(rest, plan.measure, plan.result)
        self._alone: tuple[Sampled, Units] | None = None
        self._floors: dict[int, Array] = {}

    def check(self, other: Sampled) -> Run[Check]:
        sides, pool = yield from within(self._prepare(other), "running blocks", 0.0, 0.3)
        score = self.redrawer.scorer(pool)
        check = Check(other.data.name, self.recipe, self.redrawer.distance(pool, score))
        yield check
        if len(self.real.data) < 2:
            return check
        floor = yield from within(self._floor(pool[1].size), "noise floor", 0.3, 0.6)
        check = dataclasses.replace(check, floor=Floor.of(floor))
        return (yield from within(self._test(check, sides, pool, score), "p-value", 0.6, 1.0))

    def _prepare(self, other: Sampled) -> Run[tuple[list[Sampled], list[Units]]]:
        if self.learnt:
            sides = yield from self._learn([self.real, other])
            real_units = yield from self.redrawer.units(sides[0].data)
        else:
            sides = [self.real, other]
            _, real_units = yield from self._real_alone()
        return sides, [real_units, (yield from self.redrawer.units(sides[1].data))]

    def _learn(self, sides: Sequence[Sampled]) -> Run[list[Sampled]]:
        if not self.learnt:
            return list(sides)
        outputs = yield from execute_together(self.learnt, [side.data for side in sides])
        return [side.with_data(data) for side, data in zip(sides, outputs, strict=True)]

    def _real_alone(self) -> Run[tuple[Sampled, Units]]:
        if self._alone is None:
            (real,) = yield from self._learn([self.real])
            self._alone = real, (yield from self.redrawer.units(real.data))
        return self._alone

    def _floor(self, size: int) -> Run[Array]:
        if size not in self._floors:
            real, units = yield from self._real_alone()
            rng = np.random.default_rng([self.seed, 0])
            self._floors[size] = yield from floor_distances(
                self.redrawer, real.data, units, _dependence(real, units), size, self.resamples, rng
            )
        return self._floors[size]

    def _test(
        self, check: Check, sides: list[Sampled], pool: list[Units], score: Score
    ) -> Run[Check]:
        sizes = testable_sizes(
            (sides[0], sides[1]), self.redrawer.most_units, self.redrawer.is_extreme
        )
        for at, size in enumerate(sizes):
            if size < pool[at].size:
                sides[at] = thinned(sides[at], size)
                pool[at] = yield from self.redrawer.units(sides[at].data)
                score = self.redrawer.scorer(pool)
        layout = lay_out((_dependence(sides[0], pool[0]), _dependence(sides[1], pool[1])))
        rng = np.random.default_rng([self.seed, 1])
        left, right = permutations((len(pool[0]), len(pool[1])), layout, self.resamples, rng)
        distances = yield from self.redrawer.scores(score, left, right, sizes)
        return dataclasses.replace(
            check,
            p_value=max(p_value(distances[0], distances[1:]), layout.smallest_p),
            smallest_p=max(layout.smallest_p, 1 / (self.resamples + 1)),
            too_slow=layout.too_slow,
        )


def _dependence(side: Sampled, units: Units) -> Dependence:
    # Samples that were put in random order have no memory to look for.
    memory = max(units.memory, side.memory) if side.reach > 1 else 0.0
    return Dependence(units.size, units.size / len(units), side.overlap, memory)
