"""The bare distance between two datasets."""

import math

from datasim.core.errors import DataError, RecipeError
from datasim.core.events import Run
from datasim.core.step import Step
from datasim.data.dataset import Dataset
from datasim.recipe.checking import Plan, make_plan
from datasim.recipe.execution import execute, execute_together, split_learnt

Plans = tuple[Plan, Plan]


def plan_pair(steps: tuple[Step, ...], real: Dataset, other: Dataset, paired: bool) -> Plans:
    """A plan for each side, if the recipe ends in a measure that can take both results."""
    first, second = make_plan(steps, real.shape, paired), make_plan(steps, other.shape, paired)
    if not first.measure:
        ending = f"this one ends in {steps[-1].name}" if steps else "this one is empty"
        raise RecipeError(
            f"To compare, a recipe must end in a measure, but {ending}. Add one, such as "
            "euclidean after mean, or energy."
        )
    if first.result != second.result:
        free = first.measure.free_axis(first.result) or ""
        if first.result.without(free).sizes != second.result.without(free).sizes:
            raise DataError(
                f"{first.measure.name} needs arrays of one shape, but {real.name} gives "
                f"{first.result} and {other.name} gives {second.result}. Cut them to one length, "
                "or use a measure for unequal ones, such as dtw or energy."
            )
    return first, second


def finite_distance(distance: float, plan: Plan) -> float:
    if not math.isfinite(distance):
        raise RecipeError(
            f"{plan.measure} gave NaN or infinity. Scale the data down, or use another measure.",
            len(plan.stages),
        )
    return distance


def measured(plans: Plans, real: Dataset, other: Dataset) -> Run[float]:
    """Run each side's plan, learning from both together, and measure the results."""
    learnt, _ = split_learnt(plans[0].stages)
    sides = (yield from execute_together(learnt, [real, other])) if learnt else [real, other]
    results = []
    for plan, side in zip(plans, sides, strict=True):
        results.append((yield from execute(plan.stages[len(learnt) :], side)).whole())
    assert plans[0].measure
    distance = plans[0].measure.compute(results[0], results[1], plans[0].result)
    return finite_distance(float(distance), plans[0])
