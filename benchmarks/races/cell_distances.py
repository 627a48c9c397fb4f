"""The measures that compare two arrays cell by cell."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy.stats
from scipy.spatial import distance
from sklearn import metrics

from cases import Case
from contests import VECTORS, measures

Vector = np.ndarray
ERRORS = (
    *("max_error", "mean_absolute_error", "median_absolute_error", "mean_squared_error"),
    *("mean_squared_log_error", "r2_score", "explained_variance_score"),
)


def of_high_cells(between: Callable[[Vector, Vector], float], a: Vector, b: Vector) -> float:
    middle = (a.mean() + b.mean()) / 2
    return between(a > middle, b > middle)


def kulsinski(a: Vector, b: Vector) -> float:
    return 1 - np.count_nonzero(a & b) / (np.count_nonzero(a != b) + len(a))


SCIPY = {
    **{
        name: getattr(distance, name)
        for name in ("euclidean", "sqeuclidean", "cosine", "correlation", "braycurtis", "canberra")
    },
    **{
        name: partial(of_high_cells, getattr(distance, name))
        for name in ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
    },
    "manhattan": distance.cityblock,
    "js_metric": distance.jensenshannon,
    "renyi_divergence(order=1)": scipy.stats.entropy,
}
ALIKE = {
    "sokalmichener": SCIPY["rogerstanimoto"],
    "pearsonr": distance.correlation,
    "bray": distance.braycurtis,
    "jensen_shannon_divergence": distance.jensenshannon,
}
FORMULAS = {
    "kulsinski": partial(of_high_cells, kulsinski),
    "chi2": lambda a, b: np.sum((a - b) ** 2 / (abs(a) + abs(b))) / 2,
    "czekanowski": lambda a, b: abs(a - b).sum() / np.count_nonzero((a != 0) | (b != 0)),
    "gower": lambda a, b: abs(a - b).mean() / np.ptp([a, b]),
    "intersection": lambda a, b: 1 - np.minimum(a, b).sum() / a.sum(),
    "kulczynski": lambda a, b: 1 - np.minimum(a, b).sum() * (1 / a.sum() + 1 / b.sum()) / 2,
    "variational": lambda a, b: abs(a / a.sum() - b / b.sum()).sum(),
    "whittaker": lambda a, b: abs(a / a.sum() - b / b.sum()).sum() / 2,
    "hellinger": lambda a, b: np.linalg.norm(np.sqrt(a / a.sum()) - np.sqrt(b / b.sum())),
}


def cases() -> Iterator[Case]:
    yield from measures("SciPy", SCIPY | ALIKE, VECTORS)
    yield from measures("scikit-learn", {name: getattr(metrics, name) for name in ERRORS}, VECTORS)
    yield from measures("its formula in NumPy", FORMULAS, VECTORS)
