"""Teaching a recipe's learners from several datasets at once."""

from collections.abc import Sequence
from dataclasses import replace

from datasim.core import memory
from datasim.core.block import Treatment
from datasim.core.events import Run
from datasim.core.learner import Learner
from datasim.core.shape import Array
from datasim.data.dataset import Dataset
from datasim.data.hashing import some_samples
from datasim.recipe.checking import Stage
from datasim.recipe.execution import execute
from datasim.recipe.stages import Stages, apply

ENOUGH_BYTES = 1 << 24
ENOUGH_SAMPLES = 10_000
FEWEST_SAMPLES = 2000


def taught(stages: Stages, sides: Sequence[Dataset]) -> Run[list[Stage]]:
    """`stages`, with each learner that still sees the samples taught on all `sides` together."""
    result = list(stages)
    for at, stage in enumerate(stages):
        if isinstance(stage.block, Learner) and stage.before.leads_with_samples:
            each = stage.before.nbytes // stage.before.sizes[0]
            teachers, total = sides, sum(map(len, sides))
            enough = min(ENOUGH_SAMPLES, ENOUGH_BYTES // each)
            if stage.block.learns_from_part and total > enough:
                fewest = sides[0].affordable(FEWEST_SAMPLES)
                counts = [max(len(side) * enough // total, fewest) for side in sides]
                teachers = list(map(some_samples, sides, counts))
            what = f"Learning {stage.block.name}"
            memory.require(3 * each * sum(map(len, teachers)), what, stage.position)
            parts = []
            for side in teachers:
                parts.append((yield from execute(result[:at], side)).whole())
            result[at] = _taught(stage, parts)
            if not result[at].is_chunkable:
                break
        elif not stage.is_chunkable:
            break
    return result


def apply_to_both(stages: Stages, sides: Sequence[Array]) -> list[Array]:
    """Run `stages` on each side, with the learners that must share taught on both."""
    start = 0
    for at in sharing_places(stages):
        sides = [apply(stages[start:at], side) for side in sides]
        stages, start = [*stages[:at], _taught(stages[at], sides), *stages[at + 1 :]], at
    return [apply(stages[start:], side) for side in sides]


def sharing_places(stages: Stages) -> list[int]:
    return [
        at
        for at, stage in enumerate(stages)
        if isinstance(stage.block, Learner) and stage.block.always_shares
    ]


def _taught(stage: Stage, sides: Sequence[Array]) -> Stage:
    assert isinstance(stage.block, Learner)
    block = stage.block.taught(sides, stage.before)
    return replace(stage, block=block, treatment=stage.treatment and block.treatment(stage.before))


def learns(stages: Stages) -> bool:
    return any(stage.treatment is Treatment.LEARNS for stage in stages)
