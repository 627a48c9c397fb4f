"""Choosing which part of a step's output to draw, and how."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from datasim.core.shape import FEATURE, SAMPLE, STEP, Axis, Shape
from datasim.recipe.previews import Side, StepOutput
from datasim_widgets.pictures.histograms import histograms
from datasim_widgets.pictures.picture import Picture, Ruler
from datasim_widgets.pictures.reducing import matrix_of

IMAGE_SIDE = 128
CURVE_POINTS = 512
MOST_LINES = 10
MOST_BARS = 48


def picture_of(output: StepOutput, at: Mapping[str, int], averaged: bool = False) -> Picture:
    """The last two axes, at the positions `at` of the others, or else at their first.

    Samples of two datasets are no pairs, so where a sample is a row of unrelated numbers, the
    picture is the distribution of one of them.
    """
    sides, shape = output.sides, output.sides[0].shape
    if not shape.leads_with_samples:
        return _sliced(sides, at)
    if averaged:
        return _sliced([side.averaged for side in sides], at)
    if shape.rank == 1 or (shape.rank == 2 and STEP not in shape):
        return histograms(sides, _sliders(shape.axes[1:], at))
    return _sliced(sides, at)


def _sliced(sides: Sequence[Side], at: Mapping[str, int]) -> Picture:
    shapes = [side.shape for side in sides]
    fixed = max(shapes[0].rank - 2, shapes[0].leads_with_samples)
    # Series, and sets of samples, may differ in length.
    by_axis = list(zip(*shapes, strict=True))
    sliders = _sliders([min(axes, key=_size) for axes in by_axis[:fixed]], at)
    drawn = [max(axes, key=_size) for axes in by_axis[fixed:]] or [Axis("value", 1, ("",))]
    is_turned = len(drawn) == 2 and _is_line_each(drawn[0], drawn[1])
    way = -1 if is_turned else 1
    kind = _kind(drawn[::way])
    most = IMAGE_SIDE if kind == "image" else CURVE_POINTS
    rulers = [Ruler(axis, math.ceil(axis.size / most)) for axis in drawn]
    index = tuple(position for _, position in sliders)
    matrices = [matrix_of(side, index, [ruler.stride for ruler in rulers]) for side in sides]
    panels = [
        (side.data.name, matrix.T if is_turned else matrix)
        for side, matrix in zip(sides, matrices, strict=True)
    ]
    rows, *columns = rulers[::way]
    return Picture(kind, panels, rows, columns[0] if columns else None, sliders)


def _kind(drawn: Sequence[Axis]) -> Literal["image", "lines", "bars"]:
    if len(drawn) == 2:
        return "lines" if _is_line_each(drawn[1], drawn[0]) else "image"
    is_unordered = bool(drawn[0].labels) or drawn[0].name == FEATURE or drawn[0].size == 1
    return "bars" if is_unordered and drawn[0].size <= MOST_BARS else "lines"


def _is_line_each(axis: Axis, along: Axis) -> bool:
    """Whether each position of `axis` is best drawn as a line that runs `along` the other."""
    is_course = along.name in (STEP, "lag", "frequency") and not along.labels and along.size > 1
    return axis.name == FEATURE and axis.size <= MOST_LINES and is_course


def _sliders(axes: Sequence[Axis], at: Mapping[str, int]) -> list[tuple[Axis, int]]:
    return [(axis, max(0, min(at.get(axis.name, 0), axis.size - 1))) for axis in axes]


def _size(axis: Axis) -> int:
    return axis.size


def can_average(shape: Shape) -> bool:
    """Whether the mean over samples means anything: it does not for categories and gaps."""
    return shape.leads_with_samples and not any(axis.columns for axis in shape.without(SAMPLE))
