"""Blocks that describe each column of a table on its own."""

from dataclasses import replace

import numpy as np

from datasim.blocks.medians import medians
from datasim.blocks.tables import TableBlock, present, scale_of
from datasim.core.compiled import kernel, plain
from datasim.core.learner import Learner
from datasim.core.phrases import percent
from datasim.core.quantity import Cell, Quantity
from datasim.core.shape import Array, Axis, Indices, Shape


class Level(TableBlock, Learner[Array]):
    """Give each number or date of a table as standard deviations from its column's mean.

    Shape: (sample, feature) -> (sample, feature), without categories
    Formula: y = (x - mean) / sd
    Example: flatten | level | shift
    """

    def learn(self, values: Array, shape: Shape) -> Array:
        columns = map(present, self.ordered_columns(values, shape))
        return np.array([(column.mean(), scale_of(column), 0.0) for column in columns])

    def apply(self, state: Array, values: Array, shape: Shape) -> Array:
        return _scores(plain(values), np.array(self.ordered(shape)), state, False)

    def quantity(self, of: Quantity, cell: Cell, shape: Shape) -> Quantity:
        at = self.place(cell, shape)
        column = self.columns(shape).column(at)
        mean = Quantity(of.within("mean"), of.features, column.show, columns=(at,))
        if column.kind == "flag":
            mean = replace(mean, phrase="share of true or 1", show=percent)
        return replace(mean, statistic=lambda rows: float(present(rows[:, at]).mean()))


class Deviation(TableBlock, Learner[Array]):
    """Give each number's distance from its column's median, in standard deviations.

    Shape: (sample, feature) -> (sample, feature), without categories
    Formula: y = |x - median| / sd
    Example: flatten | deviation | shift
    """

    def learn(self, values: Array, shape: Shape) -> Array:
        learnt = []
        for column in map(present, self.ordered_columns(values, shape)):
            median = medians(column)
            learnt.append((median, scale_of(column), abs(column - median).mean()))
        return np.array(learnt)

    def apply(self, state: Array, values: Array, shape: Shape) -> Array:
        return _scores(plain(values), np.array(self.ordered(shape)), state, True)

    def quantity(self, of: Quantity, cell: Cell, shape: Shape) -> Quantity:
        at = self.place(cell, shape)
        return Quantity(
            of.within("standard deviation"),
            of.features,
            self.columns(shape).column(at).show_gap,
            lambda rows: float(present(rows[:, at]).std()),
            (at,),
            "secondary",
        )


class Missing(TableBlock):
    """Mark each missing value of a table with 1, and in a last cell the rows with several.

    Shape: (sample, feature) -> (sample, cell)
    Formula: y = 1 if x is missing, else 0
    Example: flatten | missing | shift
    """

    per_sample = always_finite = True

    def shape(self, shape: Shape) -> Shape:
        size = self.columns(shape).size
        return Shape((shape.axes[0], Axis("cell", size + 1)))

    def compute(self, values: Array, shape: Shape) -> Array:
        marks = np.empty((len(values), values.shape[1] + 1))
        np.isnan(values, out=marks[:, :-1])
        marks[:, -1] = marks[:, :-1] @ np.ones(values.shape[1]) > 1
        return marks

    def quantity(self, of: Quantity, cell: Cell, shape: Shape) -> Quantity:
        at, axis = cell.at.get("cell", 0), self.columns(shape)
        if at == axis.size:
            return Quantity("share of rows with several missing values", show=percent)
        return Quantity("share of missing values", (axis.label(at),), percent)


@kernel
def _scores(values: Array, columns: Indices, learnt: Array, is_size: bool) -> Array:
    """`learnt` holds each column's centre, its scale, and the deviation that a gap gets."""
    scores = np.empty((len(values), len(columns)))
    for row in range(len(values)):
        for at in range(len(columns)):
            deviation = values[row, columns[at]] - learnt[at, 0]
            deviation = learnt[at, 2] if np.isnan(deviation) else deviation
            scores[row, at] = (abs(deviation) if is_size else deviation) / learnt[at, 1]
    return scores
