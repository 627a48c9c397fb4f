"""Running a plan in chunks, so that large intermediate arrays are never held."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from datasim.blocks.aggregates import Var
from datasim.core import memory
from datasim.core.block import Aggregate, Average, Block, FusedMean, FusedMoments, Treatment
from datasim.core.errors import DatasimError, RecipeError
from datasim.core.events import Progress, Run, within
from datasim.core.shape import VALUE_BYTES, Array, Indices, Shape
from datasim.core.workers import in_parallel, spans, stop_if_cancelled
from datasim.data.dataset import Dataset
from datasim.recipe.checking import Stage

CHUNK_BYTES = 1 << 22
FUSED_CHUNK_BYTES = 1 << 20
"""A fused block's work follows the size of its input, and it keeps a few copies of that."""

Stages = Sequence[Stage]


def execute(stages: Stages, data: Dataset) -> Run[Dataset]:
    """Run `stages` on `data`, yielding progress."""
    passes = list(_passes(stages))
    for head, last in passes:
        held = last or head[-1]
        require_memory(head, held, held.after.nbytes)
    for at, (head, last) in enumerate(passes):
        label = (last or head[-1]).block.name
        run = _one_pass(head, last, data)
        data = yield from within(run, label, at / len(passes), (at + 1) / len(passes))
    return data


def summarise(head: Stages, blend: Stage, data: Dataset, bounds: Indices) -> Run[Array]:
    """The aggregate's summary of the samples between each two `bounds`, after `head`."""
    aggregate = blend.block
    assert isinstance(aggregate, Aggregate)
    short_cut = _short_cut(head[-1].block, aggregate) if head else None
    fused = head[-1] if short_cut else None
    unfused = head[:-1] if fused else head
    if fused:
        budget, size = FUSED_CHUNK_BYTES, _sample_bytes(unfused) + _per_sample(fused.before)
    else:
        budget, size = CHUNK_BYTES, _sample_bytes([*head, blend])
    # Merging costs the size of a summary, so a chunk should be well above that.
    chunk = max(budget, 2 * blend.after.nbytes) // size

    def work(cuts: Indices) -> Array:
        values = apply(unfused, data.rows(cuts[0], cuts[-1]))
        with _blamed(fused or blend):
            if not (fused and short_cut):
                return aggregate.summarise_pieces(values, cuts - cuts[0])
            return short_cut(values, fused.before.sized_like(values), cuts - cuts[0])

    tasks = _chunks(bounds, chunk)
    summaries, piece = np.empty(0), 0
    for cuts, parts in zip(tasks, in_parallel(work, tasks), strict=True):
        if not summaries.size:
            summaries = np.empty((len(bounds) - 1, *parts.shape[1:]))
        earlier = cuts[0] - bounds[piece]
        if earlier:
            counts = np.array([[earlier, cuts[1] - cuts[0]]])
            parts = aggregate.merge(np.stack([summaries[piece], parts[0]]), counts / counts.sum())
        summaries[piece : piece + len(parts)] = parts
        piece += len(parts) if cuts[-1] == bounds[piece + len(parts)] else 0
        yield Progress(aggregate.name, cuts[-1] / bounds[-1])
    _require_finite(blend, summaries)
    return summaries


def apply(stages: Stages, values: Array) -> Array:
    """Run `stages` on all of `values` at once."""
    for stage in stages:
        stop_if_cancelled()
        before = stage.before.sized_like(values)
        with _blamed(stage):
            values = np.asarray(stage.block.compute(_read_only(values, stage), before), np.float64)
        promised = stage.after if before is stage.before else stage.block.shape(before)
        if values.shape != promised.sizes:
            raise RecipeError(
                f"{stage.block.name} promised the shape {promised} but gave {values.shape}. "
                "Correct its shape rule or its computation.",
                stage.position,
            )
        _require_finite(stage, values)
    return values


def chunk_size(stages: Stages) -> int:
    """How many samples to take through per-sample `stages` at once."""
    return max(1, CHUNK_BYTES // max(VALUE_BYTES, _sample_bytes(stages)))


def split_head(stages: Stages) -> tuple[Stages, Stages]:
    """The leading stages that treat each sample alone, and the rest."""
    count = next((at for at, stage in enumerate(stages) if not stage.is_chunkable), len(stages))
    return stages[:count], stages[count:]


def blends_samples(stage: Stage) -> bool:
    """Whether `stage` is an aggregate that can consume samples chunk by chunk."""
    blends = isinstance(stage.block, Aggregate) and stage.treatment is Treatment.TOGETHER
    return blends and stage.before.leads_with_samples


def require_memory(head: Stages, held: Stage, nbytes: int) -> None:
    """Refuse a pass whose result, or even one sample on the way, would not fit."""
    for stage in head:
        what = f"One sample after {stage.block.name}"
        memory.require(_per_sample(stage.after), what, stage.position)
    if nbytes > memory.limit():
        memory.require(nbytes, f"The result of {held.block.name}, {held.after},", held.position)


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
    *earlier, last = head
    out = np.empty((len(data), *last.after.sizes[1:]))

    def work(span: tuple[int, int]) -> None:
        values, part = apply(earlier, data.rows(*span)), out[slice(*span)]
        if type(last.block).fill is Block.fill:
            part[...] = apply([last], values)
            return
        with _blamed(last):
            last.block.fill(values, last.before.sized_like(values), part)
        _require_finite(last, part)

    tasks = spans(len(data), chunk_size(head))
    for (_, stop), _ in zip(tasks, in_parallel(work, tasks), strict=True):
        yield Progress(last.block.name, stop / len(data))
    return out


def _chunks(bounds: Indices, size: int) -> list[Indices]:
    """Cut points for tasks of about `size` samples: several whole pieces, or part of one."""
    longest = int((bounds[1:] - bounds[:-1]).max())
    if longest <= size:
        return [bounds[first : last + 1] for first, last in spans(len(bounds) - 1, size // longest)]
    pieces = itertools.pairwise(bounds.tolist())
    return [start + np.array(span) for start, stop in pieces for span in spans(stop - start, size)]


def _short_cut(
    block: Block, aggregate: Aggregate
) -> Callable[[Array, Shape, Indices], Array] | None:
    """The way from the block's input straight to the aggregate's summaries, if it has one."""
    if isinstance(block, FusedMean) and isinstance(aggregate, Average):
        return block.means
    if isinstance(block, FusedMoments) and isinstance(aggregate, Var):
        return block.moments
    return None


def _per_sample(shape: Shape) -> int:
    return shape.nbytes // shape.axes[0].size if shape.leads_with_samples else VALUE_BYTES


def _sample_bytes(stages: Stages) -> int:
    """The most that one sample takes anywhere along `stages`."""
    return max((_per_sample(s) for stage in stages for s in (stage.before, stage.after)), default=0)


def _read_only(values: Array, stage: Stage) -> Array:
    """A user's block gets a view that cannot alter the user's data."""
    if stage.block.is_built_in():
        return values
    view = values.view()
    view.flags.writeable = False
    return view


@contextmanager
def _blamed(stage: Stage) -> Iterator[None]:
    """Pin what goes wrong on the block; overflow is reported by the scan that follows."""
    try:
        with np.errstate(all="ignore"):
            yield
    except (DatasimError, np.linalg.LinAlgError) as error:
        raise RecipeError(str(error), stage.position) from error
    except Exception as error:
        error.add_note(f"In block {stage.position + 1} of the recipe, {stage.block}.")
        raise


def _require_finite(stage: Stage, values: Array) -> None:
    if not stage.block.always_finite and not np.isfinite(values).all():
        raise RecipeError(
            f"{stage.block.name} gave NaN or infinity on this data. Scale the data down, or "
            "change the blocks before it.",
            stage.position,
        )
