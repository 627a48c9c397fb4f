"""Sliding windows as views of their series, also across the parts of stored data."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from datasim.core.errors import DataError
from datasim.core.shape import FEATURE, SAMPLE, STEP, Array, Axis, Indices, Mask, Shape
from datasim.data.dataset import Dataset
from datasim.data.stored import Stored, is_large


def windows_of(dataset: Dataset, rows: Indices | None, lengths: Indices, window: int) -> Dataset:
    """`rows` puts the steps in order, if they are not, and `lengths` cuts them into series."""
    fits = None
    if len(lengths) > 1:
        ends = np.repeat(lengths.cumsum(), lengths)
        fits = np.arange(len(ends)) + window <= ends
    if isinstance(dataset, Stored):
        if rows is None:
            return _stored_windows(dataset, window, fits)
        if not dataset.store.is_local:
            raise DataError(
                f"Windows are cut from a Dask collection part by part, so the rows of "
                f"{dataset.name} must be in order of entity and then time. Sort them first."
            )
    steps = _steps(dataset)
    windows = _sliding(dataset, steps if rows is None else steps[rows], window, fits)
    if fits is None:
        return windows
    # As a part of its own it stays a view, and its windows are still numbered without gaps.
    stays_a_view = is_large(4 * windows.shape.nbytes)
    return Stored.of_one_part(windows) if stays_a_view else windows.in_memory()


def _stored_windows(series: Stored, window: int, fits: Mask | None) -> Stored:
    """Each part gives the windows that start in it, with the help of the rows that follow it."""
    bounds = series.store.bounds
    after = [np.arange(end, min(end + window - 1, len(series))) for end in bounds[1:]]
    steps = _steps(series.copy_of_rows(np.concatenate(after)))
    tails = np.split(steps, np.cumsum(list(map(len, after)))[:-1])
    starts = bounds.clip(max=len(series) - window + 1)
    fitting = [None if fits is None else fits[a:b] for a, b in itertools.pairwise(starts)]
    counts = np.diff(starts) if fits is None else np.diff(np.append(0, fits.cumsum())[starts])
    changes = [partial(_continued, window, *own) for own in zip(tails, fitting, strict=True)]
    model = series.model
    excerpt = _sliding(model, np.zeros((window, steps.shape[1])), window, None)
    return Stored.like(excerpt, series.store.each_changed(changes, counts))


def _continued(window: int, tail: Array, fits: Mask | None, part: Dataset) -> Dataset:
    return _sliding(part, np.concatenate([_steps(part), tail]), window, fits)


def _steps(series: Dataset) -> Array:
    """As (step, feature)."""
    values = series.whole().T if series.shape.names[0] == FEATURE else series.whole()
    return values.reshape(len(values), math.prod(values.shape[1:]))


def _sliding(series: Dataset, steps: Array, window: int, fits: Mask | None) -> Dataset:
    """The windows of `steps`, or those whose first step `fits`."""
    view = sliding_window_view(steps, window, axis=0).swapaxes(1, 2)
    features = Axis(FEATURE, steps.shape[1], series.shape.features.labels)
    shape = Shape((Axis(SAMPLE, len(view)), Axis(STEP, window), features))
    windows = replace(series.model, values=view, shape=shape, index=None, order=None, columns=None)
    return windows if fits is None else windows.taking(np.flatnonzero(fits))
