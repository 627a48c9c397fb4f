"""Edits to a chain, and which of them the rank check allows."""

from collections.abc import Callable

from datasim.core.errors import RecipeError
from datasim.core.measure import Measure
from datasim.core.shape import Shape
from datasim.core.step import Chain, Step
from datasim.recipe.checking import fitting_stages, make_plan
from datasim.recipe.parsing import parse_value

ShapeFor = Callable[[Chain], Shape]
"""The shape that a chain starts from: table blocks see more columns than others."""


def slots(chain: Chain) -> range:
    """The places to drop into: slot i is just before step i. None follows a measure."""
    return range(len(chain) + (not _is_closed(chain)))


def dropped(chain: Chain, item: Step | int, slot: int) -> tuple[Chain, int]:
    """The chain with a new step, or the step at a position, put in `slot`; and where it went."""
    if isinstance(item, int):
        slot -= slot > item
        chain, item = removed(chain, item), chain[item]
    elif isinstance(item, Measure) and _is_closed(chain) and slot == len(chain) - 1:
        chain = chain[:-1]
    return (*chain[:slot], item, *chain[slot:]), slot


def removed(chain: Chain, position: int) -> Chain:
    return (*chain[:position], *chain[position + 1 :])


def with_setting(chain: Chain, position: int, name: str, text: str) -> Chain:
    """The chain with one parameter set from a form's text; empty text means the default."""
    step = chain[position]
    value = parse_value(text) if text.strip() else step.parameters[name].default
    return (*chain[:position], step.changed(**{name: value}), *chain[position + 1 :])


def fits(chain: Chain, item: Step | int, slot: int, shape: ShapeFor, paired: bool) -> bool:
    """Whether the dropped step fits, and leaves no more of the chain unfit than before."""
    edited, position = dropped(chain, item, slot)
    unfit = _unfit(edited, shape, paired)
    return position < len(edited) - unfit and unfit <= _unfit(chain, shape, paired)


def refusal(chain: Chain, item: Step | int, slot: int, shape: ShapeFor, paired: bool) -> str:
    """Why a drop does not fit."""
    try:
        edited, _ = dropped(chain, item, slot)
        make_plan(edited, shape(edited), paired)
    except RecipeError as error:
        return str(error)
    return ""


def _unfit(chain: Chain, shape: ShapeFor, paired: bool) -> int:
    """How many steps there are from the first misfit on."""
    stages, misfit = fitting_stages(chain, shape(chain), paired)
    return len(chain) - len(stages) if misfit else 0


def _is_closed(chain: Chain) -> bool:
    return bool(chain) and isinstance(chain[-1], Measure)
