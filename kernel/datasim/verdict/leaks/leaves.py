"""Cutting space into leaves, so that a query meets only the references that lie near it."""

import math

import numpy as np

from datasim.core.compiled import loose_kernel
from datasim.core.shape import Array, Indices

LEAF_SIZE = 256
DEEPEST = 10
POINTS_A_LEAF = 8
CLIPPED = 3.0
"""Directions follow the bulk of the points, not their outliers."""


def depth_for(references: int) -> int:
    return min(DEEPEST, int(math.log2(max(references / LEAF_SIZE, 1))))


class Leaves:
    """A binary tree of planes, each of which halves its points along their main direction.

    A query visits its own leaf, and for each plane on its way the leaf that it would have reached
    on the other side. So it misses a neighbour only if two planes lie between them. Up to a depth
    of 1 it visits all.
    """

    def __init__(self, points: Array, depth: int) -> None:
        rng, width = np.random.default_rng(0), points.shape[1]
        self.count = 1 << depth
        self.normals = np.empty((self.count - 1, width), points.dtype)
        self.offsets = np.empty(self.count - 1, points.dtype)
        nodes = points[np.resize(rng.permutation(len(points)), POINTS_A_LEAF << depth)][np.newaxis]
        for level in range(depth):
            half, here = nodes.shape[1] // 2, slice((1 << level) - 1, (2 << level) - 1)
            # A random part keeps the plane off values that many rows share in one column.
            start = rng.standard_normal((len(nodes), 1, width)).astype(points.dtype)
            normals = start
            for _ in range(3):
                heights = (nodes @ normals.mT)[..., 0]
                order = heights.argsort(axis=1, kind="stable")
                nodes = nodes[np.arange(len(nodes))[:, np.newaxis], order]
                self.normals[here] = normals[:, 0]
                bulk = nodes.clip(-CLIPPED, CLIPPED)
                gap = (bulk[:, half:] - bulk[:, :half]).mean(axis=1, keepdims=True)
                normals = gap + start * (np.linalg.norm(gap, axis=2, keepdims=True) + 1e-9) / width
            middle = np.take_along_axis(heights, order[:, half - 1 : half + 1], axis=1)
            self.offsets[here] = middle.mean(axis=1)
            nodes = nodes.reshape(2 * len(nodes), half, width)

    def of(self, points: Array) -> Indices:
        return _descend(points, self.normals, self.offsets, -1)

    def visited_by(self, queries: Array) -> Indices:
        """As (visit, query)."""
        turns = range(-1, self.count.bit_length() - 1)
        return np.array([_descend(queries, self.normals, self.offsets, turn) for turn in turns])

    def by_leaf(self, leaves: Indices) -> tuple[Indices, Indices]:
        """The order that groups points by their `leaves`, and the bounds of the groups."""
        bounds = np.append(0, np.bincount(leaves, minlength=self.count).cumsum())
        return leaves.astype(np.uint16).argsort(kind="stable"), bounds


@loose_kernel
def _descend(points: Array, normals: Array, offsets: Array, wrong_turn: int) -> Indices:
    """A level at a time, so that the processor can work on several points at once."""
    nodes, level = np.zeros(len(points), np.int64), 0
    while (2 << level) - 1 <= len(offsets):
        for row in range(len(points)):
            node = nodes[row]
            height = -offsets[node]
            for at in range(points.shape[1]):
                height += points[row, at] * normals[node, at]
            nodes[row] = 2 * node + 1 + ((height > 0) != (level == wrong_turn))
        level += 1
    for row in range(len(points)):
        nodes[row] -= len(offsets)
    return nodes
