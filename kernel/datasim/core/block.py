"""How a block is declared: a shape rule, a computation, and how it treats samples."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from enum import Enum, auto
from typing import ClassVar

import numpy as np

from datasim.core.compiled import plain
from datasim.core.errors import MisfitError
from datasim.core.parameters import AxisName, param
from datasim.core.phrases import listed
from datasim.core.quantity import Cell, Quantity
from datasim.core.shape import SAMPLE, STEP, Array, Axis, Indices, Shape
from datasim.core.step import Step


class Treatment(Enum):
    """What a block does with the samples it is given, which decides how it is run."""

    ALONE = auto()
    """Each sample by itself: run once, in chunks, however often samples are redrawn."""
    LEARNS = auto()
    """Keeps the samples but learns from them all: see `Learner`."""
    TOGETHER = auto()
    """All at once, in any order: run again on every resample."""
    IN_ORDER = auto()
    """Depends on the order of the samples: a comparison needs `paired=True`."""


class Block(Step, base=True):
    """Turns one array with named axes into another."""

    per_sample: ClassVar[bool] = False
    """Whether each sample's output depends on that sample alone."""
    always_finite: ClassVar[bool] = False
    """Whether finite input cannot give NaN or infinity, so that the output needs no scan."""

    def quantity(self, of: Quantity, cell: Cell, shape: Shape) -> Quantity:
        """What a cell of the output means, given what the input means."""
        return Quantity(of.within(str(self)), of.features)

    def components_used(self, shape: Shape) -> int | None:
        """If the output depends only on this many leading components of the samples, how many.

        Such a block is resampled on a small stand-in for the samples.
        """
        return None

    def shape(self, shape: Shape) -> Shape:
        """The shape of the output, or `MisfitError`. Computes nothing."""
        return shape

    @abstractmethod
    def compute(self, values: Array, shape: Shape) -> Array:
        """The output for `values`, whose axes `shape` names. Must not write to `values`."""

    def fill(self, values: Array, shape: Shape, out: Array) -> None:
        """Compute into the contiguous array `out`. Override it to save a copy."""
        out[...] = self.compute(values, shape)

    def treatment(self, shape: Shape) -> Treatment:
        """How samples are treated, for a `shape` that has them."""
        return Treatment.ALONE if self.per_sample else Treatment.TOGETHER


class AxisBlock(Block, base=True):
    """A block that works along one named axis."""

    along: str | None = param(None, "Axis to work along: step if any, else the last.", AxisName())

    def default_axis(self, shape: Shape) -> str:
        return STEP if STEP in shape else shape.names[-1]

    def axis(self, shape: Shape) -> Axis:
        if not shape.rank:
            raise MisfitError("needs an axis to work along")
        name = self.along or self.default_axis(shape)
        if name not in shape:
            choices = listed((f'along="{known}"' for known in shape.names), "or")
            raise MisfitError(f"needs a {name} axis", f"Use {choices}.")
        return shape[name]

    def position(self, shape: Shape) -> int:
        return shape.index(self.axis(shape).name)

    def series(self, values: Array, shape: Shape) -> Array:
        """Every series as a row of one matrix."""
        at = self.position(shape)
        others = [axis for axis in range(values.ndim) if axis != at]
        return plain(values.transpose(*others, at)).reshape(-1, values.shape[at])

    def placed(self, rows: Array, shape: Shape) -> Array:
        """Undo `series`, for rows that may have another length."""
        at = self.position(shape)
        return np.moveaxis(rows.reshape(*shape.sizes[:at], *shape.sizes[at + 1 :], -1), -1, at)

    def long_axis(self, shape: Shape, least: int) -> Axis:
        """The axis to work along, if it is long enough."""
        axis = self.axis(shape)
        if axis.size < least:
            raise MisfitError(f"needs at least {least} along {axis.name}", "Change along.")
        return axis

    def treatment(self, shape: Shape) -> Treatment:
        return Treatment.IN_ORDER if self.axis(shape).name == SAMPLE else Treatment.ALONE


class FusedMean(Block, base=True):
    """A per-sample block that can average its output without ever holding it."""

    @abstractmethod
    def means(self, values: Array, shape: Shape, bounds: Indices) -> Array:
        """The mean output of the samples between each two neighbouring `bounds`, stacked."""


class FusedMoments(Block, base=True):
    """A per-sample block that can give its output's mean and variance without ever holding it."""

    @abstractmethod
    def moments(self, values: Array, shape: Shape, bounds: Indices) -> Array:
        """Both, of the samples between each two neighbouring `bounds`, as (piece, 2, ...)."""


class Aggregate(AxisBlock, base=True):
    """Removes an axis by way of small summaries that can be merged.

    That lets it consume samples chunk by chunk, and redraw them without a second look.
    """

    family = "Aggregate"
    is_extreme: ClassVar[bool] = False
    """Whether one sample decides the output, so that two draws must not share samples."""
    is_mean: ClassVar[bool] = False
    """Whether the output is the plain mean, for which some measures have a short cut."""
    along: str | None = param(None, "Axis to remove: sample by default.", AxisName())

    def default_axis(self, shape: Shape) -> str:
        return SAMPLE

    def shape(self, shape: Shape) -> Shape:
        return shape.without(self.axis(shape).name)

    def treatment(self, shape: Shape) -> Treatment:
        return Treatment.TOGETHER if self.axis(shape).name == SAMPLE else Treatment.ALONE

    def quantity(self, of: Quantity, cell: Cell, shape: Shape) -> Quantity:
        return Quantity(of.within(f"window {self.name}"), of.features)

    def compute(self, values: Array, shape: Shape) -> Array:
        rows = np.moveaxis(values, self.position(shape), 0)
        return np.asarray(self.finish(self.summarise(rows)[np.newaxis], len(rows))[0])

    @abstractmethod
    def summarise(self, rows: Array) -> Array:
        """A summary of `rows` over their first axis."""

    def summarise_pieces(self, rows: Array, bounds: Indices) -> Array:
        """A summary of the rows between each two neighbouring `bounds`, stacked."""
        pieces = itertools.pairwise(bounds.tolist())
        return np.array([self.summarise(rows[start:stop]) for start, stop in pieces])

    @abstractmethod
    def merge(self, summaries: Array, shares: Array) -> Array:
        """One summary per row of `shares`, which holds each given summary's share of the rows."""

    def finish(self, summaries: Array, count: int) -> Array:
        """The outputs for a stack of summaries of `count` rows each."""
        return summaries


class Weighted(Aggregate, base=True):
    """An aggregate whose summary is the mean of something, and so merges by weight."""

    def merge(self, summaries: Array, shares: Array) -> Array:
        return np.tensordot(shares, summaries, axes=1)


class Average(Weighted, base=True):
    """An aggregate whose summary is the mean itself, which a `FusedMean` block can supply."""

    def summarise(self, rows: Array) -> Array:
        return np.asarray(rows.mean(axis=0))
