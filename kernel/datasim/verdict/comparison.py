"""Every recipe on every dataset, as one stream of events."""

from collections.abc import Iterator, Sequence

import numpy as np

from datasim.core.errors import DatasimError
from datasim.core.events import Run, within
from datasim.core.phrases import shown
from datasim.data.dataset import Dataset
from datasim.recipe.distance import Plans, finite_distance, measured, plan_pair
from datasim.recipe.recipe import Recipe
from datasim.verdict.checks import Check
from datasim.verdict.ordered import OrderedJudge
from datasim.verdict.study import Study
from datasim.verdict.unordered import UnorderedJudge

DEFAULT_RESAMPLES = 499
MOST_RESAMPLES = 100_000


def run_checks(
    study: Study, recipes: Sequence[Recipe], resamples: int | None, seed: int
) -> Run[list[Check]]:
    """Yield progress and each `Check` as it grows; return the finished ones."""
    if resamples is None:
        # Enough for one recipe among many to reach significance after the correction.
        resamples = max(DEFAULT_RESAMPLES, 100 * len(recipes) - 1)
    _require_count("resamples", resamples, MOST_RESAMPLES)
    _require_count("seed", seed, 2**64 - 1)
    # Every recipe is checked against every dataset before any work starts.
    plans = [
        [plan_pair(recipe.steps, study.real, other, study.paired) for other in study.others]
        for recipe in recipes
    ]
    total = len(recipes) * len(study.others)
    checks: list[Check] = []
    for recipe, recipe_plans in zip(recipes, plans, strict=True):
        for other, run in _runs(study, str(recipe), recipe_plans, int(resamples), int(seed)):
            done = len(checks) / total
            check = yield from within(run, other.name, done, done + 1 / total)
            finite_distance(
                check.distance + (check.floor.high if check.floor else 0), recipe_plans[0][0]
            )
            checks.append(check)
            yield check
    return checks


def _runs(
    study: Study, recipe: str, plans: list[Plans], resamples: int, seed: int
) -> Iterator[tuple[Dataset, Run[Check]]]:
    judge = None
    for other, pair in zip(study.others, plans, strict=True):
        if not resamples:
            yield other, _bare(recipe, pair, study.real, other)
        elif pair[0].reads_order:
            yield other, OrderedJudge(recipe, pair, study.real, resamples, seed).check(other)
        else:
            real = study.sampled(study.real)
            judge = judge or UnorderedJudge(recipe, pair[0], real, resamples, seed)
            yield other, judge.check(study.sampled(other))


def _bare(recipe: str, plans: Plans, real: Dataset, other: Dataset) -> Run[Check]:
    return Check(other.name, recipe, (yield from measured(plans, real, other)))


def _require_count(name: str, value: object, most: int) -> None:
    if isinstance(value, bool) or not isinstance(value, int | np.integer) or not 0 <= value <= most:
        raise DatasimError(
            f"{name} must be a whole number from 0 to {most:,}, but it is {shown(value)}."
        )
