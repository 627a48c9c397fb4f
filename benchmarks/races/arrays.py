"""The blocks that NumPy has a function for: aggregates, sorting and reshaping."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from cases import SAME_CALL, Case
from contests import FEW_LONG, FEW_SHORT, MANY_SHORT, TABLES, Inputs, blocks

SHORT = Inputs([FEW_SHORT, MANY_SHORT])
OVER_SAMPLES = {name: partial(getattr(np, name), axis=0) for name in ("mean", "sum", "min", "max")}
SORT = {"sort": partial(np.sort, axis=1)}
OWN_KERNELS = {
    "var": partial(np.var, axis=0),
    'mean(along="step")': partial(np.mean, axis=1),
    **SORT,
}
# A recipe never hands back a view of its input, so the peer copies too.
NUMPYS_OWN = {
    "abs": np.abs,
    "diff": partial(np.diff, axis=1),
    "select([0, 2])": partial(np.take, indices=[0, 2], axis=2),
    "transpose": lambda x: x.mT.copy(),
    "flatten": lambda x: x.reshape(len(x), -1).copy(),
}


def cases() -> Iterator[Case]:
    yield from blocks("NumPy", OVER_SAMPLES, TABLES)
    yield from blocks("NumPy", OWN_KERNELS, SHORT)
    yield from blocks("NumPy", NUMPYS_OWN, SHORT, target=SAME_CALL)
    yield from blocks("NumPy", SORT, Inputs([FEW_LONG]), target=SAME_CALL)
