"""Charts that show one result of each dataset."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from datasim.core.shape import STEP, Array
from datasim.report.charts import Chart

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANEL = 2.6
MOST_LABELS = 24


def heat_maps(
    caption: str, matrices: Mapping[str, Array], labels: Sequence[str], limits: tuple[float, float]
) -> Chart:
    def draw(figure: Figure) -> None:
        row = figure.subplots(1, len(matrices), sharey=True, squeeze=False)[0]
        for axes, (name, matrix) in zip(row, matrices.items(), strict=True):
            colours = "RdBu_r" if labels else "viridis"
            image = axes.imshow(matrix, colours, vmin=limits[0], vmax=limits[1], aspect="auto")
            axes.set(title=name, xlabel="" if labels else STEP)
            if 0 < len(labels) <= MOST_LABELS:
                axes.set_xticks(range(len(labels)), labels, rotation=90)
                axes.set_yticks(range(len(labels)), labels)
        figure.colorbar(image, ax=row, shrink=0.8)
        figure.suptitle(caption)

    return Chart(caption, draw, (PANEL * len(matrices) + 1, PANEL + (1.2 if labels else 0.5)))


def line_chart(caption: str, curves: Mapping[str, Array], across: str, up: str) -> Chart:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(title=caption, xlabel=across, ylabel=up)
        lines = [axes.plot(np.arange(len(y)) + 1, y, marker=".")[0] for y in curves.values()]
        axes.legend(lines, list(curves))

    return Chart(caption, draw)
