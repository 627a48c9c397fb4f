"""Values with named axes, as the engine passes them around."""

from __future__ import annotations

import functools
from dataclasses import dataclass, replace

import numpy as np
import xarray as xr

from datasim.core.shape import FEATURE, SAMPLE, Array, Indices, Shape


@dataclass(frozen=True, eq=False)
class Dataset:
    """Values that are reordered and scaled only as they are read, so that windows stay views."""

    values: Array
    shape: Shape
    name: str = "data"
    skipped: tuple[str, ...] = ()
    """Columns that were left out."""
    notes: tuple[str, ...] = ()
    """What was left out and why, in sentences."""
    order: Indices | None = None
    """Which rows of `values` are used, in what order. None is all, as they stand."""
    divisors: Array | None = None

    def __len__(self) -> int:
        return self.shape.axes[0].size

    def rows(self, start: int, stop: int) -> Array:
        """Part of the first axis."""
        part = (
            self.values[start:stop] if self.order is None else self.values[self.order[start:stop]]
        )
        return part if self.divisors is None else part / self.divisors

    def whole(self) -> Array:
        return self.rows(0, len(self)) if self.shape.rank else self.values

    def taking(self, rows: Indices) -> Dataset:
        """These positions of the first axis."""
        first = self.shape.axes[0]
        shape = self.shape.replacing(first.name, first._replace(size=len(rows), labels=None))
        return replace(self, shape=shape, order=rows if self.order is None else self.order[rows])

    def holding(self, values: Array, shape: Shape) -> Dataset:
        """What a block made of this dataset."""
        return Dataset(values, shape.sized_like(values), self.name)

    def divided(self, divisors: Array) -> Dataset:
        """With each feature, or all values if there are no features, divided by its number."""
        sizes = [axis.size if axis.name == FEATURE else 1 for axis in self.shape]
        return replace(self, divisors=divisors.reshape(sizes))

    def noting(self, *notes: str) -> Dataset:
        return replace(self, notes=(*self.notes, *notes))

    @property
    def has_samples(self) -> bool:
        return SAMPLE in self.shape

    @property
    def feature_names(self) -> tuple[str, ...]:
        """The labels of the features, or their positions."""
        features = self.shape[FEATURE]
        return features.labels or tuple(f"feature {at}" for at in range(features.size))


def labelled(values: Array, shape: Shape) -> xr.DataArray:
    """`values` as the array that users get."""
    return _template(shape).copy(deep=False, data=values)


@functools.lru_cache(maxsize=64)
def _template(shape: Shape) -> xr.DataArray:
    # Indexing labels takes longer than transforming a small array.
    coords = {axis.name: list(axis.labels) for axis in shape if axis.labels}
    return xr.DataArray(np.broadcast_to(0.0, shape.sizes), dims=shape.names, coords=coords)
