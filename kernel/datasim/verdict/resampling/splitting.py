"""Splitting a dataset into two parts that share nothing."""

import math

import numpy as np

from datasim.core.errors import DataError
from datasim.data.dataset import Dataset
from datasim.verdict.resampling.dependence import Sampled, even_bounds

STRETCHES = 12
FEWEST_SAMPLES = 4


def split(side: Sampled, share: float, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    """Two random parts, the second with about `share` of the samples.

    Dependent samples go in long stretches, less the windows that reach into the next stretch.
    """
    count, gap = len(side.data), math.ceil(side.overlap) - 1
    stretches = count if side.reach == 1 else max(2, min(STRETCHES, int(count / (8 * side.reach))))
    bounds = even_bounds(count, stretches)
    is_second = rng.permutation(stretches) < np.clip(round(share * stretches), 1, stretches - 1)
    lengths = np.diff(bounds)
    second, ends = np.repeat(is_second, lengths), np.repeat(bounds[1:], lengths)
    turns = np.repeat(np.append(is_second[1:] != is_second[:-1], False), lengths)
    kept = ~turns | (np.arange(count) + gap < ends)
    parts = [np.flatnonzero(kept & (second == wanted)) for wanted in (False, True)]
    if min(map(len, parts)) < FEWEST_SAMPLES:
        raise DataError(
            f"This needs two parts of {side.data.name} that share nothing, but its {count} samples "
            "are too few. Give more data."
        )
    return side.data.taking(parts[0]), side.data.taking(parts[1])
