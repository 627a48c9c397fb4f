"""One error rate over many statistics, from the largest of them in each resample."""

from collections.abc import Sequence

import numpy as np

from datasim.core.shape import Array
from datasim.verdict.resampling.permutation import p_value

LEVEL = 0.05


def joint_p_values(groups: Sequence[Array]) -> list[float]:
    """For each group of statistics, its p-value corrected for all groups (Westfall and Young).

    A group has a row per statistic: the observed value, then its resamples.
    """
    scores = [np.max([studentised(row) for row in group], axis=0) for group in groups]
    largest = np.max(scores, axis=0)
    return [p_value(score[0], largest[1:]) for score in scores]


def studentised(values: Array) -> Array:
    """Scale by the upper tail, so that statistics of any distribution alarm about equally often.

    Unlike ranks, this still tells a gross difference from a resample that happens to be the top.
    """
    start, end = np.quantile(values, [0.9, 0.98])
    rounding = 1e-9 * np.abs(values).max()
    scale = max(end - start, values.std() / 4)
    return (values - start) / scale if scale > rounding else np.zeros_like(values)
