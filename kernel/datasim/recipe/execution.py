"""Running a plan in passes over the data, so that large intermediate arrays are never held."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from datasim.core.aggregate import Aggregate
from datasim.core.block import Block
from datasim.core.events import Progress, Run, finished, within
from datasim.core.shape import Array
from datasim.core.workers import in_parallel, spans
from datasim.data.dataset import Dataset
from datasim.data.stored import Stored
from datasim.data.sweeps import assembled
from datasim.recipe.checking import Stage
from datasim.recipe.chunking import blends_samples, chunk_size, is_small, require_memory, split_head
from datasim.recipe.stages import Stages, apply, blamed, require_finite_output
from datasim.recipe.summaries import summarise


def execute(stages: Stages, data: Dataset) -> Run[Dataset]:
    """Run `stages` on `data`, yielding progress."""
    if stages and all(map(is_small, stages)):
        return data.holding(apply(stages, data.whole()), stages[-1].after)
    passes = list(_passes(stages))
    for head, last in passes:
        held = last or head[-1]
        require_memory(head, held, held.after.nbytes)
    for at, (head, last) in enumerate(passes):
        label = (last or head[-1]).block.name
        run = _one_pass(head, last, data)
        data = yield from within(run, label, at / len(passes), (at + 1) / len(passes))
    return data


def _passes(stages: Stages) -> Iterator[tuple[Stages, Stage | None]]:
    """Per-sample stages with the aggregate fused to them, if any; or one other stage."""
    while stages:
        head, rest = split_head(stages)
        if rest and (not head or blends_samples(rest[0])):
            yield head, rest[0]
            stages = rest[1:]
        else:
            yield head, None
            stages = rest


def _one_pass(head: Stages, last: Stage | None, data: Dataset) -> Run[Dataset]:
    if last is None:
        return data.holding((yield from _fill(head, data)), head[-1].after)
    if isinstance(last.block, Aggregate) and blends_samples(last):
        summaries = yield from summarise(head, last, data, np.array([0, len(data)]))
        return data.holding(np.asarray(last.block.finish(summaries, len(data))[0]), last.after)
    values = apply([last], data.whole())
    yield Progress(last.block.name, 1.0)
    return data.holding(values, last.after)


def _fill(head: Stages, data: Dataset) -> Run[Array]:
    if isinstance(data, Stored):
        return assembled(data, partial(_filled, head))
    *earlier, last = head
    out = np.empty((len(data), *last.after.sizes[1:]))

    def work(span: tuple[int, int]) -> None:
        values, part = apply(earlier, data.rows(*span)), out[slice(*span)]
        if type(last.block).fill is Block.fill:
            part[...] = apply([last], values)
            return
        blamed(last, last.block.fill, values, last.before.sized_like(values), part)
        require_finite_output(last, part)

    tasks = spans(len(data), chunk_size(head))
    for (_, stop), _ in zip(tasks, in_parallel(work, tasks), strict=True):
        yield Progress(last.block.name, stop / len(data))
    return out


def _filled(head: Stages, part: Dataset) -> Array:
    return finished(_fill(head, part))
