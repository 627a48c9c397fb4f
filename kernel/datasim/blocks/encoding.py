"""What the encoders share: every series along an axis becomes a square image."""

import functools
import math
from abc import abstractmethod

import numpy as np

from datasim.core.block import AxisBlock
from datasim.core.compiled import plain
from datasim.core.errors import MisfitError
from datasim.core.parameters import FLAG, Integer, Share, param
from datasim.core.shape import SAMPLE, Array, Axis, Indices, Shape

SIZE = param(None, "Side of the image: the series' length by default.", Integer(1), Share())
OVERLAPPING = param(False, "Shrink with segments of equal length, which may overlap.", FLAG)


class Encoder(AxisBlock, base=True):
    """Removes an axis and appends two."""

    family = "Encode"
    always_finite = True

    @abstractmethod
    def side(self, length: int) -> int:
        """The side of the image of a series of this length, or `MisfitError`."""

    @abstractmethod
    def encode(self, series: Array, images: Array) -> None:
        """Write the image of each row of `series`."""

    def shape(self, shape: Shape) -> Shape:
        axis = self.axis(shape)
        side = self.side(axis.size)
        name = "row" if axis.name == SAMPLE else axis.name
        image_axis = Axis(name, side, axis.labels if side == axis.size else None)
        return shape.without(axis.name).appending(image_axis, image_axis)

    def compute(self, values: Array, shape: Shape) -> Array:
        out = np.empty(self.shape(shape).sizes)
        self.fill(values, shape, out)
        return out

    def fill(self, values: Array, shape: Shape, out: Array) -> None:
        self.encode(self.series(values, shape), out.reshape(-1, *out.shape[-2:]))

    def series(self, values: Array, shape: Shape) -> Array:
        """Every series as a row of one matrix."""
        at = self.position(shape)
        others = [axis for axis in range(values.ndim) if axis != at]
        return plain(values.transpose(*others, at)).reshape(-1, values.shape[at])


def counted(amount: int | float, length: int) -> int:
    """A whole number as it is, or a share of `length` rounded up."""
    return math.ceil(amount * length) if isinstance(amount, float) else amount


def image_side(size: int | float | None, length: int) -> int:
    side = length if size is None else counted(size, length)
    if side > length:
        raise MisfitError(
            f"needs series of at least {side} values for size={size}",
            f"Use a size of at most {length}.",
        )
    return side


@functools.lru_cache(maxsize=64)
def segments(length: int, side: int, overlapping: bool) -> tuple[Indices, Indices]:
    """Where each of the `side` segments that shrink a series starts and stops, as in pyts."""
    width = -(-length // side)
    if overlapping or length % side == 0:
        setbacks = np.linspace(0, side * width - length, side).astype(np.int64)
        starts = width * np.arange(side) - setbacks
        return starts, starts + width
    bounds = np.linspace(0, length, side + 1).astype(np.int64)
    return bounds[:-1], bounds[1:]


def between(low: Array, high: Array, weight: Array | float) -> Array:
    """Interpolate to the last bit as `numpy.percentile` does: ties with an edge depend on it."""
    gap = high - low
    return np.where(np.less(weight, 0.5), low + gap * weight, high - gap * (1 - weight))
