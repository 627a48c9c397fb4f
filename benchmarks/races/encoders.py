"""The encoders, decompositions and two-sample measures beside their peers."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy.stats
from dtaidistance import dtw
from numpy.lib.stride_tricks import sliding_window_view
from pyts.image import GramianAngularField, MarkovTransitionField, RecurrencePlot
from pyts.multivariate.image import JointRecurrencePlot
from sklearn.decomposition import PCA
from statsmodels.tsa.stattools import acf
from tensorly.decomposition import tensor_train, tucker

from cases import RNG, Case, measuring, transforming, walks

SERIES_SHAPES = [
    (2000, 128, 1),
    (500, 100, 4),
    (1500, 160, 1),
    (3662, 24, 6),
    (100, 48, 1),
    (10, 24, 1),
]
ENCODERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "gaf": GramianAngularField().transform,
    "mtf": MarkovTransitionField(n_bins=5).transform,
    "recurrence(percentage=60)": RecurrencePlot(threshold="point", percentage=60).transform,
    "gaf | mean": lambda series: GramianAngularField().transform(series).mean(axis=0),
}


def cases() -> Iterator[Case]:
    for text, peer in ENCODERS.items():
        for shape in SERIES_SHAPES:
            values = walks(*shape)
            series = values.swapaxes(1, 2).reshape(-1, shape[1]).copy()
            yield transforming(text, values, "pyts", partial(peer, series))
    for length in (5000, 200):
        a, b = walks(length), walks(length)
        yield measuring("dtw", a, b, "dtaidistance", partial(dtw.distance_fast, a, b))
    for name, test in (
        ("ks", partial(scipy.stats.ks_2samp, method="asymp")),
        ("wasserstein", scipy.stats.wasserstein_distance),
        ("energy", scipy.stats.energy_distance),
    ):
        for length in (100_000, 1000):
            a, b = RNG.standard_normal((2, length))
            yield measuring(name, a, b, "SciPy", partial(test, a, b))
    for length in (3685, 200):
        yield from window_cases(
            sliding_window_view(walks(6, length), 24, axis=1).transpose(1, 2, 0).copy()
        )


def window_cases(x: np.ndarray) -> Iterator[Case]:
    joint = JointRecurrencePlot(threshold="point", percentage=50).transform
    series = x.swapaxes(1, 2).copy()
    rows = x.reshape(len(x), -1)
    yield transforming("joint_recurrence(percentage=50)", x, "pyts", lambda: joint(series))
    yield transforming("tensor_train", x, "tensorly", lambda: tensor_train(x, [1, 5, 5, 1]))
    yield transforming("tucker", x, "tensorly", lambda: tucker(x, [1, 5, 5]))
    yield transforming("pca", x, "scikit-learn", lambda: PCA(3).fit_transform(rows))
    yield transforming(
        "autocorr", x, "statsmodels", lambda: [acf(s) for s in series.reshape(-1, 24)]
    )
    yield transforming("flatten | corr", x, "NumPy", lambda: np.corrcoef(rows.T))
    yield transforming("var", x, "NumPy", lambda: x.var(axis=0))
