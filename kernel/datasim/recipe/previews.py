"""What each step makes of several datasets, as small pictures that share one range."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from datasim.core.block import Treatment
from datasim.core.events import Event, Run
from datasim.core.shape import SAMPLE, Array, Axis, Shape
from datasim.core.step import Chain
from datasim.data.dataset import Dataset
from datasim.recipe.checking import Stage, fitting_stages
from datasim.recipe.execution import apply, chunk_size, execute, require_memory
from datasim.recipe.learning import taught

IMAGE_SIDE = 128
CURVE_POINTS = 512
SAMPLES_SHOWN = 48


@dataclass(frozen=True, eq=False)
class StepDone(Event):
    """One step's output: for each dataset, its last two axes at the first index of any others."""

    position: int
    """-1 stands for the data itself."""
    names: tuple[str, ...]
    pictures: tuple[Array, ...]
    axes: tuple[Axis, ...]
    """The axes of the real data's picture, before it was reduced to screen size."""
    caption: str

    @property
    def range(self) -> tuple[float, float]:
        return min(p.min() for p in self.pictures), max(p.max() for p in self.pictures)


class Previews:
    """Pictures of chains on fixed datasets. The unchanged start of a chain is not run again."""

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self._pictures: dict[Chain, StepDone] = {}
        self._learnt: dict[Chain, Stage] = {}
        self._whole: dict[Chain, list[Dataset]] = {(): list(datasets)}

    def run(self, steps: Chain) -> Run[None]:
        """Yield a `StepDone` for the data and for each block that fits."""
        starts = [steps[:length] for length in range(len(steps) + 1)]
        # Each run works on copies, as an earlier one may still be winding down.
        pictures = self._pictures = {s: self._pictures[s] for s in starts if s in self._pictures}
        whole = self._whole = {s: self._whole[s] for s in starts if s in self._whole}
        learnt = self._learnt = {s: self._learnt[s] for s in starts if s in self._learnt}
        plans = [fitting_stages(steps, side.shape, paired=True)[0] for side in whole[()]]
        held = 0
        for length, start in enumerate(starts[: min(map(len, plans)) + 1]):
            sides = whole[starts[held]]
            if length and plans[0][length - 1].treatment is Treatment.LEARNS:
                if start not in learnt:
                    *_, learnt[start] = yield from taught(plans[0][held:length], sides)
                plans = [(*plan[: length - 1], learnt[start], *plan[length:]) for plan in plans]
            pending = [plan[held:length] for plan in plans]
            if length and not plans[0][length - 1].is_chunkable:
                if start not in whole:
                    whole[start] = yield from _run_whole(pending, sides)
                held, pending = length, [() for _ in plans]
            if start not in pictures:
                pictures[start] = _step_done(length - 1, pending, whole[starts[held]])
            yield pictures[start]


def _run_whole(plans: Sequence[Sequence[Stage]], sides: list[Dataset]) -> Run[list[Dataset]]:
    results = []
    for stages, side in zip(plans, sides, strict=True):
        results.append((yield from execute(stages, side)))
    return results


def _step_done(position: int, plans: Sequence[Sequence[Stage]], sides: list[Dataset]) -> StepDone:
    """`plans` treat each sample alone, so they are run only on the samples shown."""
    shape = plans[0][-1].after if plans[0] else sides[0].shape
    if plans[0]:
        require_memory(plans[0], plans[0][-1], 0)
    pictures = []
    for stages, side in zip(plans, sides, strict=True):
        if not shape.leads_with_samples:
            values = side.whole()
        else:
            count = {1: CURVE_POINTS, 2: SAMPLES_SHOWN}.get(shape.rank, 1)
            values = apply(stages, side.rows(0, min(count, chunk_size(stages))))
        if shape.rank == 2 and shape.axes[1].columns:
            # Codes, dates and gaps share no scale, but their ranks do.
            values = np.nan_to_num(pd.DataFrame(values).rank(pct=True).to_numpy())
        pictures.append(np.atleast_1d(values[(0,) * (values.ndim - 2)]))
    axes = (
        Shape(shape.axes[-2:]).sized_like(pictures[0]).axes if shape.rank else (Axis("value", 1),)
    )
    fixed = [axis.labels[0] if axis.labels else f"{axis.name} 0" for axis in shape.axes[:-2]]
    if axes[0].name == SAMPLE and axes[0].size < shape[SAMPLE].size:
        fixed.append(f"first {axes[0].size} samples")
    names = tuple(side.name for side in sides)
    return StepDone(position, names, tuple(map(_reduced, pictures)), axes, ", ".join(fixed))


def _reduced(picture: Array) -> Array:
    """Average neighbouring cells until the picture is no larger than the screen can show."""
    for axis, size in enumerate(picture.shape):
        starts = np.arange(
            0, size, math.ceil(size / (IMAGE_SIDE if picture.ndim > 1 else CURVE_POINTS))
        )
        sums = np.add.reduceat(picture, starts, axis=axis).swapaxes(axis, -1)
        picture = (sums / np.diff(starts, append=size)).swapaxes(axis, -1)
    return np.ascontiguousarray(picture)
