"""Fitting and sampling beside SDV's fastest method, and the baselines for series."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import load_breast_cancer
from statsmodels.datasets import anes96, fair
from statsmodels.tsa.api import VAR

from cases import RNG, SAME_CALL, Case
from datasim.tools.synthesis import series, synthesize
from scenarios import series as made_series
from slow_peers import tool_case
from synthesis_peers import sdv_sample
from tool_inputs import mixed, size_of

ORDER, BLOCK = 4, 30


def tables() -> Iterator[tuple[pd.DataFrame, str]]:
    yield mixed(200, 7, np.float64), ""
    yield anes96.load_pandas().data, "election"
    yield load_breast_cancer(as_frame=True).frame, "cancer"
    yield fair.load_pandas().data, "marriage"
    yield mixed(30_000, 10, np.float32), ""
    yield mixed(1000, 80, np.float64), ""


def plain_autoregression(x: np.ndarray) -> np.ndarray:
    return VAR(x).fit(ORDER).simulate_var(len(x))


def plain_bootstrap(x: np.ndarray) -> np.ndarray:
    lengths = RNG.geometric(1 / BLOCK, 2 * len(x) // BLOCK + 10)
    starts = RNG.integers(len(x), size=len(lengths)) - (lengths.cumsum() - lengths)
    return x.take(starts.repeat(lengths)[: len(x)] + np.arange(len(x)), axis=0, mode="wrap")


def plain_phases(x: np.ndarray) -> np.ndarray:
    spectrum = np.fft.rfft(x, axis=0)
    spectrum[1:] *= np.exp(2j * np.pi * RNG.random((len(spectrum) - 1, 1)))
    return np.fft.irfft(spectrum, len(x), axis=0)


def cases() -> Iterator[Case]:
    for real, name in tables():
        theirs = partial(sdv_sample, real, "GaussianCopula")
        for method in ("auto",) if name else ("auto", "copula"):
            ours = partial(synthesize, real, method=method)
            yield tool_case(
                f"`synthesize`, {method}", size_of(real, name), "SDV's copula", ours, theirs
            )
    for steps in (2000, 200_000):
        x = made_series(RNG, steps, 6)
        size = size_of(x)
        both = (
            partial(series.vector_autoregression, x, order=ORDER),
            partial(plain_autoregression, x),
        )
        yield tool_case("`vector_autoregression`", size, "statsmodels", *both)
        both = partial(series.block_bootstrap, x, block=BLOCK), partial(plain_bootstrap, x)
        yield tool_case("`block_bootstrap`", size, "NumPy", *both, SAME_CALL)
        both = partial(series.phase_randomisation, x), partial(plain_phases, x)
        yield tool_case("`phase_randomisation`", size, "NumPy", *both, SAME_CALL)
