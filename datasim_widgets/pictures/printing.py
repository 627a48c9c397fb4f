"""A picture as a Matplotlib chart, to save."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from datasim.core.phrases import shortened
from datasim.core.shape import Array
from datasim.report.charts import OTHER_COLOUR, REAL_COLOUR, Chart
from datasim_widgets.pictures.picture import Picture, Ruler

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.axis import Axis
    from matplotlib.figure import Figure

MOST_TICKS = 12
LONGEST_LABEL = 24


def chart_of(picture: Picture, recipe: str) -> Chart:
    """A row for each other dataset: real, other and their difference."""
    caption = ", ".join([recipe or "data", *(axis.label(at) for axis, at in picture.sliders)])
    rows = max(1, len(picture.panels) - 1)
    return Chart(caption, functools.partial(_draw, picture, caption), (11.0, 0.4 + 3.2 * rows))


def _draw(picture: Picture, caption: str, figure: Figure) -> None:
    real, *others = picture.panels
    every = np.concatenate([values.ravel() for _, values in picture.panels])
    shared = (every.min(), every.max())
    grid = figure.subplots(len(others) or 1, 3 if others else 1, squeeze=False)
    figure.suptitle(caption)
    for row in grid:
        _panel(row[0], picture, *real, shared, REAL_COLOUR)
    for row, other in zip(grid, others, strict=False):
        _panel(row[1], picture, *other, shared, OTHER_COLOUR)
        if other[1].shape != real[1].shape:
            row[2].remove()
            continue
        gap = other[1] - real[1]
        largest = float(np.abs(gap).max()) or 1.0
        _panel(row[2], picture, f"{other[0]} minus {real[0]}", gap, (-largest, largest), None)


def _panel(
    axes: Axes,
    picture: Picture,
    title: str,
    values: Array,
    ends: tuple[float, float],
    colour: str | None,
) -> None:
    """Without a `colour` it is a difference."""
    axes.set_title(title)
    if picture.kind == "image" and picture.columns:
        scheme = "viridis" if colour else "RdBu_r"
        image = axes.imshow(values, scheme, vmin=ends[0], vmax=ends[1], aspect="auto")
        axes.figure.colorbar(image, ax=axes)
        _label(axes.xaxis, picture.columns, values.shape[1])
        _label(axes.yaxis, picture.rows, len(values))
        return
    if picture.kind == "bars":
        axes.bar(np.arange(len(values)), values[:, 0], color=colour or "grey")
    elif picture.columns:
        lines = axes.plot(values)
        axes.legend(lines, map(picture.columns.axis.label, range(len(lines))), fontsize=6)
    else:
        axes.plot(values, color=colour or "grey")
    axes.update_datalim([(0, ends[0]), (0, ends[1])])
    axes.set_ylabel(picture.unit)
    _label(axes.xaxis, picture.rows, len(values))


def _label(side: Axis, ruler: Ruler, count: int) -> None:
    places = range(0, count, -(-count // MOST_TICKS))
    labels = ruler.axis.labels
    texts = [
        shortened(labels[at * ruler.stride], LONGEST_LABEL) if labels else str(at * ruler.stride)
        for at in places
    ]
    is_slanted = bool(labels) and side is side.axes.xaxis
    side.set_ticks(places, texts, rotation=45 * is_slanted, ha="right" if labels else "center")
    side.set_label_text(ruler.axis.name)
