"""Planting a fault in a table or in windows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from datasim.core.moments import known_mean_and_spread
from datasim.core.shape import STEP, Array, Shape
from datasim.core.workers import stop_if_cancelled
from datasim.data.dataset import Dataset
from datasim.data.targets import category_places
from datasim.verdict.faults import Fault, lowest_samples


def can_plant(fault: Fault, shape: Shape) -> bool:
    has_steps = STEP in shape and shape[STEP].size > 1
    if (fault.needs_steps and not has_steps) or (fault.needs_table and not shape.features.columns):
        return False
    places = category_places(shape.features) if fault.on_categories else _numbers(shape)
    return len(places) > fault.needs_features


def _numbers(shape: Shape) -> Sequence[int]:
    axis = shape.features
    return [at for at in range(axis.size) if axis.column(at).kind in ("number", "date")]


def with_fault(data: Dataset, fault: Fault, strength: float, rng: np.random.Generator) -> Dataset:
    stop_if_cancelled()
    steps = data.shape[STEP].size if STEP in data.shape else 1
    values, numbers = data.values.reshape(len(data), steps, -1), list(_numbers(data.shape))
    changed = values.copy()
    if fault.on_categories:
        places = category_places(data.shape.features)
        changed[..., places] = fault.plant(values[..., places], strength, rng)
        return replace(data, values=changed.reshape(data.shape.sizes))
    mean, spread = known_mean_and_spread(values[..., numbers])
    scores: Array = np.nan_to_num((values[..., numbers] - mean) / np.where(spread > 0, spread, 1))
    changed[..., numbers] += (fault.plant(scores, strength, rng) - scores) * spread
    faulty = replace(data, values=changed.reshape(data.shape.sizes))
    return faulty.copy_of_rows(lowest_samples(scores, strength)) if fault.drops_samples else faulty
