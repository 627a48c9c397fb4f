"""Judging a recipe that reads its first axis in order: a single series, or paired rows."""

import dataclasses
import math
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from datasim.core.events import Progress, Run, finished, within
from datasim.core.shape import Array
from datasim.core.workers import in_parallel
from datasim.data.dataset import Dataset
from datasim.recipe.checking import Plan
from datasim.recipe.distance import measured
from datasim.verdict.resampling.checks import Check
from datasim.verdict.resampling.floor import Floor
from datasim.verdict.resampling.memory import series_memory
from datasim.verdict.resampling.permutation import lay_out
from datasim.verdict.resampling.stretches import Dependence

Draw = Callable[[np.random.Generator], tuple[Array, Array]]


class OrderedJudge:
    """Builds each resample from whole stretches, joined in random order to the original length."""

    def __init__(
        self, recipe: str, plans: tuple[Plan, Plan], real: Dataset, resamples: int, seed: int
    ) -> None:
        self.recipe, self.plans, self.real = recipe, plans, real
        self.resamples, self.seed = resamples, seed

    def check(self, other: Dataset) -> Run[Check]:
        distance = yield from within(
            measured(self.plans, self.real, other), "running blocks", 0, 0.1
        )
        check = Check(other.name, self.recipe, distance)
        yield check
        first, second = self.real.whole(), other.whole()
        if min(len(first), len(second)) < 2:
            return check
        dependence = [_dependence(first), _dependence(second)]
        span = round(dependence[0].stretch())

        # Every stretch that can start in the real data, running on from its end to its start.
        wrapped = np.concatenate([first, first[: span - 1]])
        stretches = np.moveaxis(sliding_window_view(wrapped, span, axis=0), -1, 1)

        def joined(wanted: int, rng: np.random.Generator) -> Array:
            taken = stretches[rng.integers(len(first), size=math.ceil(wanted / span))]
            return taken.reshape(-1, *first.shape[1:])[:wanted]

        def from_real(rng: np.random.Generator) -> tuple[Array, Array]:
            return joined(len(first), rng), joined(len(second), rng)

        length = min(round(max(side.stretch() for side in dependence)), len(first), len(second))
        swapped = partial(_swapped, np.concatenate([first, second]), len(first), length)

        floor = yield from within(self._resampled(from_real, other, 0), "noise floor", 0.1, 0.55)
        null = yield from within(self._resampled(swapped, other, 1), "p-value", 0.55, 1.0)
        check = dataclasses.replace(check, floor=Floor.of(floor))
        return check.tested(np.append(distance, null)[np.newaxis], lay_out(dependence, dependence))

    def _resampled(self, draw: Draw, other: Dataset, stream: int) -> Run[Array]:
        def one(index: int) -> float:
            left, right = draw(np.random.default_rng([self.seed, stream, index]))
            sides = self.real.holding(left, self.real.shape), other.holding(right, other.shape)
            return finished(measured(self.plans, *sides))

        distances = np.empty(self.resamples)
        for index, distance in enumerate(in_parallel(one, range(self.resamples))):
            distances[index] = distance
            yield Progress("resampling", (index + 1) / self.resamples)
        return distances


def _dependence(values: Array) -> Dependence:
    return Dependence(len(values), 1.0, 1.0, series_memory(values.reshape(len(values), -1)))


def _swapped(
    pooled: Array, first: int, length: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Stretches of `length`, and the shorter one at the end, in random order and cut at `first`."""
    whole, rest = np.split(pooled, [len(pooled) // length * length])
    stretches = whole.reshape(-1, length, *pooled.shape[1:])
    order = rng.permutation(math.ceil(len(pooled) / length))
    at = int(order.argmax()) if len(rest) else len(order)
    before, after = (
        stretches[some].reshape(-1, *pooled.shape[1:]) for some in (order[:at], order[at + 1 :])
    )
    rows = np.concatenate([before, rest, after])
    return rows[:first], rows[first:]
