"""Feeding samples to an aggregate chunk by chunk, so that what lies between is never held."""

import itertools
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from datasim.blocks.aggregates import Var
from datasim.core.block import Aggregate, Average, Block, FusedMean, FusedMoments
from datasim.core.events import Progress, Run, finished
from datasim.core.shape import Array, Indices, Shape
from datasim.core.workers import in_parallel, spans
from datasim.data.dataset import Dataset
from datasim.data.stored import Stored
from datasim.data.sweeps import in_pieces
from datasim.recipe.checking import Stage
from datasim.recipe.chunking import chunk_size_before
from datasim.recipe.stages import Stages, apply, blamed, require_finite_output

Found = tuple[Indices, Indices, Array]
"""Some pieces, how many of each one's samples were seen, and the summaries of those."""


def summarise(head: Stages, blend: Stage, data: Dataset, bounds: Indices) -> Run[Array]:
    """The aggregate's summary of the samples between each two `bounds`, after `head`."""
    aggregate = blend.block
    assert isinstance(aggregate, Aggregate)
    find = _by_part if isinstance(data, Stored) else _by_chunk
    summaries, seen = np.empty(0), np.zeros(len(bounds) - 1, np.int64)
    for pieces, counts, found in find(head, blend, data, bounds):
        for at in np.flatnonzero(seen[pieces]):
            both = np.array([[seen[pieces[at]], counts[at]]])
            pair = np.stack([summaries[pieces[at]], found[at]])
            found[at] = aggregate.merge(pair, both / both.sum())[0]
        if len(pieces) == len(seen):
            summaries = found
        else:
            summaries = summaries if summaries.size else np.empty((len(seen), *found.shape[1:]))
            summaries[pieces] = found
        seen[pieces] += counts
        yield Progress(aggregate.name, int(seen.sum()) / len(data))
    require_finite_output(blend, summaries)
    return summaries


def _by_part(head: Stages, blend: Stage, data: Dataset, bounds: Indices) -> Iterator[Found]:
    for counts, found in in_pieces(data, bounds, partial(_of_part, head, blend)):
        # What comes over a network may be read-only.
        yield np.flatnonzero(counts), counts[counts > 0], np.array(found)


def _of_part(head: Stages, blend: Stage, part: Dataset, bounds: Indices) -> Array:
    return finished(summarise(head, blend, part, bounds))


def _by_chunk(head: Stages, blend: Stage, data: Dataset, bounds: Indices) -> Iterator[Found]:
    aggregate = blend.block
    assert isinstance(aggregate, Aggregate)
    short_cut = _short_cut(head[-1].block, aggregate) if head else None
    size = chunk_size_before(blend, head, is_fused=bool(short_cut))
    if short_cut:
        *head, fused = head

    def work(task: tuple[int, Indices]) -> Found:
        first, cuts = task
        values, own = apply(head, data.rows(cuts[0], cuts[-1])), cuts - cuts[0]
        if short_cut:
            found = blamed(fused, short_cut, values, fused.before.sized_like(values), own)
        else:
            found = blamed(blend, aggregate.summarise_pieces, values, own)
        return np.arange(first, first + len(found)), own[1:] - own[:-1], found

    return in_parallel(work, _chunks(bounds, size))


def _chunks(bounds: Indices, size: int) -> list[tuple[int, Indices]]:
    """Tasks of about `size` samples, as their first piece and cuts: whole pieces or a part."""
    if bounds[-1] <= size:
        return [(0, bounds)]
    longest = int(np.diff(bounds).max())
    if longest <= size:
        return [(a, bounds[a : b + 1]) for a, b in spans(len(bounds) - 1, size // longest)]
    pieces = enumerate(itertools.pairwise(bounds.tolist()))
    return [(at, a + np.array(span)) for at, (a, b) in pieces for span in spans(b - a, size)]


def _short_cut(
    block: Block, aggregate: Aggregate
) -> Callable[[Array, Shape, Indices], Array] | None:
    """The way from the block's input straight to the aggregate's summaries, if it has one."""
    if isinstance(block, FusedMean) and isinstance(aggregate, Average):
        return block.means
    if isinstance(block, FusedMoments) and isinstance(aggregate, Var):
        return block.moments
    return None
