"""What the kernel tells the view. `src/builder/messages.ts` has the same as types."""

from typing import Any

from datasim.core.discovery import families
from datasim.core.errors import RecipeError
from datasim.core.measure import Measure
from datasim.core.parameters import AxisName, Choice, Parameter, literal
from datasim.core.phrases import byte_size
from datasim.core.shape import FEATURE, STEP, Shape
from datasim.core.step import Chain, Step
from datasim.recipe.checking import fitting_stages, make_plan
from datasim.recipe.previews import StepDone
from datasim.report import wording
from datasim.report.report import Report, check_dict
from datasim.verdict.resampling.checks import Check
from datasim_widgets.editing import ShapeFor, fits, slots

Message = dict[str, Any]

MOST_LINES = 10
FINDINGS_SHOWN = 3


def chain_message(chain: Chain, shape: ShapeFor | None, paired: bool) -> Message:
    """The palette and the chain, with the slots where each of their steps may be dropped."""

    def places(item: Step | int) -> list[int]:
        return [slot for slot in slots(chain) if shape and fits(chain, item, slot, shape, paired)]

    shapes, problem = [], None
    if shape:
        shapes = [
            shape(chain),
            *(stage.after for stage in fitting_stages(chain, shape(chain), paired)[0]),
        ]
        try:
            make_plan(chain, shapes[0], paired)
        except RecipeError as error:
            problem = problem_of(error)
    return {
        "type": "chain",
        "palette": [
            {
                "family": family,
                "items": [_described(step()) | {"fits": places(step())} for step in members],
            }
            for family, members in families().items()
        ],
        "steps": [
            _described(step)
            | {
                "fits": places(at),
                "fields": _fields(step, shapes[at] if at < len(shapes) else None),
            }
            for at, step in enumerate(chain)
        ],
        "links": [_link(shapes[slot]) if slot < len(shapes) else None for slot in slots(chain)],
        "problem": problem,
    }


def problem_of(error: Exception) -> Message:
    """An error and the step that it belongs to, if any."""
    return {"text": str(error), "position": getattr(error, "position", None)}


def picture_message(done: StepDone) -> tuple[Message, list[bytes]]:
    names = [axis.name for axis in done.axes]
    is_series = names in ([STEP, FEATURE], ["lag", FEATURE]) and done.axes[1].size <= MOST_LINES
    message = {
        "type": "picture",
        "position": done.position,
        "kind": "lines" if is_series or len(names) == 1 else "image",
        "caption": done.caption,
        "axes": [{"name": axis.name, "size": axis.size} for axis in done.axes],
        "range": [float(end) for end in done.range],
        "panels": [
            {"name": name, "rows": len(picture)}
            for name, picture in zip(done.names, done.pictures, strict=True)
        ],
    }
    return message, [picture.tobytes() for picture in done.pictures]


def check_message(check: Check) -> Message:
    _, distance, floor, p_value = wording.cells(check)
    texts = {"distance": distance, "floor": floor, "p_value": p_value}
    return {"type": "check", "dataset": check.dataset, "texts": texts} | check_dict(check)


def done_message(report: Report | None) -> Message:
    datasets = report.datasets if report else ()
    return {
        "type": "done",
        "verdicts": [{"dataset": entry.name, "verdict": entry.verdict} for entry in datasets],
        "notes": [
            *(
                f"{entry.name}: {f.text}"
                for entry in datasets
                for f in entry.findings[:FINDINGS_SHOWN]
                if f.magnitude or not f.recipe
            ),
            *wording.all_notes(datasets),
        ],
    }


def _described(step: Step) -> Message:
    return {
        "name": step.name,
        "text": str(step),
        "summary": step.summary(),
        "isMeasure": isinstance(step, Measure),
    }


def _link(shape: Shape) -> Message:
    return {"shape": str(shape), "rank": shape.rank, "size": byte_size(shape.nbytes)}


def _fields(step: Step, before: Shape | None) -> list[Message]:
    return [
        {
            "name": name,
            "help": f"{parameter.help} Takes {parameter.accepted}.",
            "value": literal(step.settings[name]) if name in step.settings else "",
            "default": "auto" if parameter.default is None else literal(parameter.default),
            "options": _options(parameter, before),
        }
        for name, parameter in step.parameters.items()
    ]


def _options(parameter: Parameter, before: Shape | None) -> list[str] | None:
    """The values for a drop-down, besides the default; None where any text may be typed."""
    (kind, *more) = parameter.kinds
    if isinstance(kind, Choice) and not more:
        return [literal(option) for option in kind.options if option != parameter.default]
    if isinstance(kind, AxisName) and before and not more:
        return [literal(name) for name in before.names]
    return None
