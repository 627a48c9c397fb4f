"""How several columns of a table go together."""

from typing import NamedTuple

import numpy as np

from datasim.blocks.tables import Structure, level_rule, present, quantile_edges
from datasim.core.columns import commonest
from datasim.core.compiled import kernel, plain
from datasim.core.learner import Learner
from datasim.core.parameters import Integer, param
from datasim.core.phrases import listed, percent
from datasim.core.quantity import Cell, Quantity
from datasim.core.shape import Array, Axis, Indices, Shape

LEVELS_PER_SPLIT = 4


class Splits(NamedTuple):
    """A rule holds where its column lies from low to high."""

    columns: Indices
    """As (tree, depth): one column for each depth, so that no rule repeats or undoes another."""
    lows: Array
    """As (tree, node), breadth first."""
    highs: Array


class Regions(Structure, Learner[Splits]):
    """Cut a table into regions by random rules on a few columns, and mark those each row is in.

    It sees what pairs cannot: curves, clusters, and rules on three or four columns.

    Shape: (sample, feature) -> (sample, region)
    Formula: y[region] = 1 if the row obeys all the rules of the region, else 0
    Example: flatten | regions | shift
    """

    always_finite = True
    trees: int = param(48, "How many times the table is cut up.", Integer(1, 1000))
    depth: int = param(4, "How many rules make a region.", Integer(1, 8))

    def shape(self, shape: Shape) -> Shape:
        self.columns(shape)
        return Shape((shape.axes[0], Axis("region", self.trees << self.depth)))

    def learn(self, values: Array, shape: Shape) -> Splits:
        axis, rng = self.columns(shape), np.random.default_rng(0)
        drawn = [np.resize(rng.permutation(axis.size), self.depth) for _ in range(self.trees)]
        columns = np.repeat(drawn, 2 ** np.arange(self.depth), axis=1)
        chances = rng.random(columns.shape)
        lows, highs = np.full(columns.shape, -np.inf), np.empty(columns.shape)
        for at in np.unique(columns):
            here, known = columns == at, present(values[:, at])
            if axis.column(at).is_ordered:
                highs[here] = quantile_edges(np.sort(known), 0.25 + chances[here] / 2)
            else:
                levels = commonest(known)[0][:LEVELS_PER_SPLIT]
                lows[here] = highs[here] = levels[(chances[here] * len(levels)).astype(int)]
        return Splits(np.array(drawn), lows, highs)

    def apply(self, state: Splits, values: Array, shape: Shape) -> Array:
        return _mark_regions(plain(values), *state)

    def learnt_quantity(self, state: Splits, of: Quantity, cell: Cell, shape: Shape) -> Quantity:
        axis, leaves = self.columns(shape), 1 << self.depth
        tree, leaf = divmod(cell.at.get("region", 0), leaves)
        node = leaf + leaves - 1
        rules: list[str] = []
        for at in reversed(state.columns[tree].tolist()):
            node, fails = divmod(node - 1, 2)
            limit = state.highs[tree, node]
            if not axis.column(at).is_ordered:
                rule = level_rule(axis, at, limit, cell, "is not" if fails else "is")
            else:
                rule = f"{axis.label(at)} {'>' if fails else '<='} {axis.column(at).show(limit)}"
            rules.insert(0, rule)
        columns = tuple(dict.fromkeys(state.columns[tree].tolist()))
        phrase = f"share of rows where {listed(dict.fromkeys(rules))}"
        features = tuple(map(axis.label, columns))
        return Quantity(phrase, features, percent, columns=columns, role="secondary")


@kernel
def _mark_regions(values: Array, columns: Indices, lows: Array, highs: Array) -> Array:
    trees, depth = columns.shape
    marks, nodes = np.zeros((len(values), trees << depth)), np.empty(trees, np.uint64)
    for row in range(len(values)):
        nodes[:] = 0
        # The trees take each step together, so that none waits for its own last answer.
        for level in range(depth):
            for tree in range(trees):
                value, node = values[row, columns[tree, level]], nodes[tree]
                passes = (lows[tree, node] <= value) & (value <= highs[tree, node])
                nodes[tree] = 2 * np.int64(node) + 2 - passes
        for tree in range(trees):
            marks[row, ((tree - 1) << depth) + np.int64(nodes[tree]) + 1] = 1.0
    return marks
