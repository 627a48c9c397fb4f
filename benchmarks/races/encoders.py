"""The encoders beside pyts, and beside merely filling an array as large as their output."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pyts.image import GramianAngularField, MarkovTransitionField, RecurrencePlot
from pyts.multivariate.image import JointRecurrencePlot

from cases import Case
from contests import FEW_SHORT, MANY_SHORT, Input, Inputs, as_rows, blocks

LONGER = Input((2000, 128, 1))
OTHERS = [Input((8, 1000, 2)), Input((500, 100, 4), "float32"), LONGER]
NEAR_FILLING = 1 / 1.3
PYTS = {
    "gaf": GramianAngularField().transform,
    "mtf": MarkovTransitionField(n_bins=5).transform,
    "recurrence(percentage=60)": RecurrencePlot(threshold="point", percentage=60).transform,
}
BLENDED = {"gaf | mean": lambda rows: PYTS["gaf"](rows).mean(axis=0)}
JOINT = {
    "joint_recurrence(percentage=50)": JointRecurrencePlot(
        threshold="point", percentage=50
    ).transform
}


def filled(rows: np.ndarray) -> np.ndarray:
    return np.full((*rows.shape, rows.shape[1]), 0.5)


def cases() -> Iterator[Case]:
    yield from blocks("pyts", PYTS, Inputs([FEW_SHORT, MANY_SHORT], OTHERS), as_rows)
    yield from blocks("pyts", BLENDED, Inputs([FEW_SHORT]), as_rows)
    yield from blocks("pyts", BLENDED, Inputs([MANY_SHORT, LONGER]), as_rows, target=100)
    by_feature = partial(np.swapaxes, axis1=1, axis2=2)
    yield from blocks("pyts", JOINT, Inputs([FEW_SHORT, MANY_SHORT]), by_feature)
    filling, large = dict.fromkeys(PYTS, filled), Inputs([MANY_SHORT, LONGER])
    yield from blocks("filling the output", filling, large, as_rows, NEAR_FILLING)
