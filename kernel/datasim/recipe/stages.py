"""Running blocks on an array that is at hand, and blaming the right one for what goes wrong."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from datasim.core.errors import DatasimError, RecipeError
from datasim.core.shape import Array
from datasim.core.workers import stop_if_cancelled
from datasim.recipe.checking import Stage

Stages = Sequence[Stage]


def apply(stages: Stages, values: Array) -> Array:
    """Run `stages` on all of `values` at once."""
    for stage in stages:
        stop_if_cancelled()
        before = stage.before.sized_like(values)
        given = values if stage.block.is_built_in() else _read_only(values)
        values = np.asarray(blamed(stage, stage.block.compute, given, before), np.float64)
        promised = stage.after if before is stage.before else stage.block.shape(before)
        if values.shape != promised.sizes:
            raise RecipeError(
                f"{stage.block.name} promised the shape {promised} but gave {values.shape}. "
                "Correct its shape rule or its computation.",
                stage.position,
            )
        require_finite_output(stage, values)
    return values


@np.errstate(all="ignore")
def blamed(stage: Stage, work: Callable[..., Any], *arguments: object) -> Any:
    """Pin what goes wrong in `work` on the block; overflow is reported by the scan that follows."""
    try:
        return work(*arguments)
    except (DatasimError, np.linalg.LinAlgError) as error:
        raise RecipeError(str(error), stage.position) from error
    except Exception as error:
        error.add_note(f"In block {stage.position + 1} of the recipe, {stage.block}.")
        raise


def require_finite_output(stage: Stage, values: Array) -> None:
    if not stage.block.always_finite and not np.isfinite(values).all():
        raise RecipeError(
            f"{stage.block.name} gave NaN or infinity on this data. Scale the data down, or "
            "change the blocks before it.",
            stage.position,
        )


def _read_only(values: Array) -> Array:
    """A user's block gets a view that cannot alter the user's data."""
    view = values.view()
    view.flags.writeable = False
    return view
