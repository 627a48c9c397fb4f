"""Teaching a recipe's learners from several datasets at once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from datasim.core import memory
from datasim.core.block import Treatment
from datasim.core.events import Run
from datasim.core.learner import Learner, Taught
from datasim.data.dataset import Dataset
from datasim.recipe.checking import Stage
from datasim.recipe.execution import Stages, execute


def taught(stages: Stages, sides: Sequence[Dataset]) -> Run[list[Stage]]:
    """`stages`, with each learner that still sees the samples taught on all `sides` together."""
    result = list(stages)
    for at, stage in enumerate(stages):
        if isinstance(stage.block, Learner) and stage.before.leads_with_samples:
            each = stage.before.nbytes // stage.before.sizes[0]
            what = f"Learning {stage.block.name}"
            memory.require(3 * each * sum(map(len, sides)), what, stage.position)
            parts = []
            for side in sides:
                parts.append((yield from execute(result[:at], side)).whole())
            pooled = np.concatenate(parts)
            block = Taught(stage.block, pooled, stage.before.sized_like(pooled))
            result[at] = replace(stage, block=block, treatment=Treatment.ALONE)
        elif not stage.is_chunkable:
            break
    return result


def learns(stages: Stages) -> bool:
    return any(stage.treatment is Treatment.LEARNS for stage in stages)
