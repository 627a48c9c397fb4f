"""The blocks that describe or change each series."""

from collections.abc import Iterator
from functools import partial

import esig
import numpy as np
import pandas as pd
import scipy.signal
import scipy.stats
import tsfresh
from pyts.approximation import PiecewiseAggregateApproximation, SymbolicAggregateApproximation
from pyts.decomposition import SingularSpectrumAnalysis
from scipy.spatial.distance import cdist
from statsmodels.tsa.stattools import acf

from cases import Case
from contests import (
    ALWAYS_MANY,
    FEW_SHORT,
    MANY_SHORT,
    WINDOWS,
    Input,
    Inputs,
    as_rows,
    blocks,
)
from tsfresh_settings import AS_TSFRESH


def crosscorr(x: np.ndarray) -> np.ndarray:
    """For all windows at once, which is far quicker than statsmodels's ccf for each pair."""
    scores = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
    return (scores.mT @ scores)[:, *np.triu_indices(x.shape[2], 1)] / x.shape[1]


def chords(rows: np.ndarray, longest: int = 12) -> np.ndarray:
    above, starts = rows > rows.mean(axis=1, keepdims=True), np.ones(rows.shape, bool)
    starts[:, 1:] = above[:, 1:] != above[:, :-1]
    places = np.flatnonzero(starts)
    lengths = np.diff(places, append=rows.size)
    cells = places // rows.shape[1] * longest + np.minimum(lengths, longest) - 1
    return np.bincount(cells, lengths, len(rows) * longest) / rows.shape[1]


def as_long_frame(x: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({"id": np.arange(len(x)).repeat(x.shape[1]), "x": x.ravel()})


PYTS = {
    "paa": PiecewiseAggregateApproximation(2).transform,
    "sax": SymbolicAggregateApproximation(alphabet="ordinal", raise_warning=False).transform,
    "ssa": SingularSpectrumAnalysis().transform,
}
SCIPY = {
    "skew": partial(scipy.stats.skew, axis=1),
    "tails": lambda rows: np.log(scipy.stats.kurtosis(rows, axis=1, fisher=False)),
    "spectrum": scipy.signal.periodogram,
}
NUMPY = {
    "crosscorr": crosscorr,
    "spread": lambda x: np.sqrt(x.std(axis=1)),
    "cumsum": partial(np.cumsum, axis=1),
    "log": lambda x: np.sign(x) * np.log1p(abs(x)),
}
ROW_DISTANCES = {
    "pairwise": lambda x: np.array([cdist(w, w) for w in x]),
    "pairwise_recurrence": lambda x: np.minimum(np.floor([cdist(w, w) / 0.01 for w in x]), 10),
}
EXTRACT = partial(
    tsfresh.extract_features,
    default_fc_parameters=AS_TSFRESH,
    column_id="id",
    n_jobs=0,
    disable_progressbar=True,
)


def cases() -> Iterator[Case]:
    short = Inputs([FEW_SHORT, MANY_SHORT])
    yield from blocks("pyts", PYTS, ALWAYS_MANY, as_rows)
    yield from blocks("SciPy", SCIPY, WINDOWS, as_rows)
    yield from blocks("NumPy", NUMPY, WINDOWS)
    yield from blocks("NumPy", {"chords": chords}, WINDOWS, as_rows)
    yield from blocks("SciPy", ROW_DISTANCES, short)
    autocorr = {"autocorr": lambda rows: [acf(row) for row in rows]}
    yield from blocks("statsmodels", autocorr, ALWAYS_MANY, as_rows)
    signature = {"signature(depth=3)": lambda x: [esig.stream2sig(w, 3) for w in x]}
    yield from blocks("esig", signature, short)
    series = Inputs([Input((1, 24, 1)), Input((50, 128, 1)), Input((2, 5000, 1))])
    yield from blocks("tsfresh, 16 of the 30", {"extract": EXTRACT}, series, as_long_frame)
