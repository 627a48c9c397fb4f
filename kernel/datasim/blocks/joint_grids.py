"""What the blocks share that lay two columns on one grid."""

import numpy as np

from datasim.blocks.grids import Grid, Gridded
from datasim.blocks.reshaping import place_of
from datasim.core.errors import MisfitError
from datasim.core.parameters import Integer, Label, param
from datasim.core.shape import FEATURE, SAMPLE, Array, Axis, Shape


class Joint(Gridded, base=True):
    """A grid over two columns."""

    first: int | str = param(0, "The column along the first axis.", Integer(), Label())
    second: int | str = param(1, "The column along the second.", Integer(), Label())

    def columns(self, shape: Shape) -> str:
        return FEATURE if FEATURE in shape else shape.names[-1]

    def plane(self, shape: Shape, side: Axis) -> Shape:
        if shape.rank < 2 or self.columns(shape) in (SAMPLE, self.along):
            raise MisfitError("needs rows of at least two columns")
        self._places(shape)
        return self.kept(shape).without(self.columns(shape)).appending(side, side)

    def means(self, grid: Grid, values: Array, shape: Shape) -> Array:
        pair, rest = self._pair(values, shape), shape.without(self.columns(shape))
        if self.along:
            pair = np.moveaxis(pair, 1 + rest.index(self.along), -1)
        pools = pair.reshape(2, -1, pair.shape[-1] if self.along else pair[0].size).swapaxes(0, 1)
        return self.on_grid(pools, grid).reshape(self.shape(shape).sizes)

    def _by_column(self, values: Array, shape: Shape) -> Array:
        return self._pair(values, shape).reshape(2, -1)

    def _as_pools(self, columns: Array) -> Array:
        return columns[np.newaxis]

    def _pair(self, values: Array, shape: Shape) -> Array:
        at = shape.index(self.columns(shape))
        return np.array([np.moveaxis(values, at, 0)[place] for place in self._places(shape)])

    def _places(self, shape: Shape) -> list[int]:
        return [place_of(item, shape[self.columns(shape)]) for item in (self.first, self.second)]
