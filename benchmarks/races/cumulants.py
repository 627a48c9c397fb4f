"""Cumulants, and selection and detection by them, beside the best plain NumPy."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import cumulant_references as plain
from cases import RNG, SAME_CALL, Case
from datasim.tools.cumulants import cum2mat, cumfsel, cumulants, hosvdc4detect, rxdetect
from slow_peers import tool_case
from tool_inputs import size_of

SIZES = (
    (2000, 12, np.float64),
    (1_000_000, 8, np.float64),
    (100_000, 50, np.float64),
    (3000, 70, np.float64),
    (50_000, 20, np.float32),
)
DETECTED = (
    (1000, 30, np.float64),
    (50_000, 30, np.float64),
    (500_000, 6, np.float64),
    (50_000, 15, np.float32),
)


def tailed(rows: int, width: int, dtype: type) -> np.ndarray:
    """Correlated rows, of which a tenth have heavy tails in half of the columns."""
    x = RNG.standard_normal((rows, width)) @ (np.eye(width) + RNG.random((width, width)) / 4)
    x[: rows // 10, ::2] *= np.sqrt(6 / RNG.chisquare(6, (rows // 10, 1)))
    return x.astype(dtype)


def cases() -> Iterator[Case]:
    for size in SIZES:
        x = tailed(*size)
        theirs = partial(plain.pair_product_cumulant, x)
        yield tool_case("`cumulants`", size_of(x), "NumPy", partial(cumulants, x, 4), theirs)
    for width in (10, 30):
        _, c2, _, c4 = cumulants(tailed(10_000, width, np.float64))
        size, rows = f"order 4, {width} features", c4.reshape(width, -1)
        theirs = partial(np.matmul, rows, rows.T)
        yield tool_case("`cum2mat`", size, "NumPy", partial(cum2mat, c4), theirs, SAME_CALL)
        for method in ("hosvd", "norm", "mev"):
            both = (partial(f, c2, c4, method, width - 1) for f in (cumfsel, plain.naive_cumfsel))
            yield tool_case(f"`cumfsel`, {method}", size, "NumPy", *both)
    for size in DETECTED:
        x = tailed(*size)
        both = partial(hosvdc4detect, x), partial(plain.naive_hosvd_detector, x)
        yield tool_case("`hosvdc4detect`", size_of(x), "NumPy", *both)
    for size in (*DETECTED, (5000, 200, np.float64)):
        x = tailed(*size)
        both = partial(rxdetect, x), partial(plain.naive_rx, x)
        yield tool_case("`rxdetect`", size_of(x), "NumPy", *both)
