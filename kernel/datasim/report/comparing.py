"""`compare`, whole or as a stream of events."""

from collections.abc import Sequence

from datasim.core.errors import DataError, RecipeError
from datasim.core.events import Run, finished
from datasim.data.loading import Source
from datasim.recipe.recipe import Recipe
from datasim.report.report import Report
from datasim.verdict.comparison import run_checks
from datasim.verdict.judgement import judge
from datasim.verdict.study import Study

Recipes = str | Recipe | Sequence[str | Recipe]


def compare(
    real: Source,
    others: Source,
    *,
    recipe: Recipes | None = None,
    window: int | None = None,
    seed: int = 0,
    resamples: int | None = None,
    scale: bool = True,
    paired: bool = False,
) -> Report:
    """Measure how far other datasets are from real data, beside what real against real gives.

    Args:
        real: Anything that `load` takes.
        others: One dataset, a list of them, or a dict by name. Their sizes may differ.
        recipe: Recipe text, a `Recipe`, or a list of them; each must end in a measure.
        window: Cut rank-1 and rank-2 data into all its sliding windows of this many steps.
        seed: The same seed gives the same numbers.
        resamples: Draws for each noise floor and p-value: 499 by default, 0 for distances alone.
        scale: Divide each feature of every dataset by its standard deviation in the real data.
        paired: Say that rows correspond, so that a recipe may read them in order.
    """
    recipes = as_recipes(recipe)
    return finished(comparing(Study(real, others, window, scale, paired), recipes, resamples, seed))


def comparing(
    study: Study, recipes: Sequence[Recipe], resamples: int | None = None, seed: int = 0
) -> Run[Report]:
    """`compare` as a generator that yields progress and checks, and returns the report."""
    if not study.others:
        raise DataError("There is nothing to compare the real data with. Give another dataset.")
    checks = yield from run_checks(study, recipes, resamples, seed)
    return Report(judge(study, checks, resampled=resamples != 0))


def as_recipes(recipe: Recipes | None) -> list[Recipe]:
    given = list(recipe) if isinstance(recipe, list | tuple) else [recipe]
    if recipe is None or not given:
        raise RecipeError(
            'A comparison needs a recipe (--recipe), such as "gaf | mean | euclidean" for windows '
            'of a series or "energy" for a table.'
        )
    return [part if isinstance(part, Recipe) else Recipe(part) for part in given]
