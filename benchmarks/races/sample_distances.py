"""The measures between two sets of samples."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.special
import scipy.stats
from sklearn.feature_selection import mutual_info_regression
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
from sklearn.neighbors import KDTree
from sklearn.preprocessing import scale
from statsmodels.nonparametric.kde import KDEUnivariate

from cases import Case
from contests import SMALL_TABLE, TABLES, VECTORS, Input, Inputs, measures

Rows = np.ndarray
TESTS = ("ranksums", "mannwhitneyu", "mood", "ansari", "bartlett", "levene", "fligner")
SCIPY = {
    **{name: getattr(scipy.stats, name) for name in TESTS},
    "ks": partial(scipy.stats.ks_2samp, method="asymp"),
    "ks_statistic": partial(scipy.stats.ks_2samp, method="asymp"),
    "wasserstein": scipy.stats.wasserstein_distance,
    "energy": scipy.stats.energy_distance,
}


def mmd(a: Rows, b: Rows) -> float:
    return rbf_kernel(a).mean() + rbf_kernel(b).mean() - 2 * rbf_kernel(a, b).mean()


def covered(centres: Rows, points: Rows) -> float:
    reach = np.partition(euclidean_distances(centres, squared=True), 3)[:, 3]
    return np.mean(np.any(euclidean_distances(points, centres, squared=True) <= reach, axis=1))


def shift(a: Rows, b: Rows) -> float:
    return np.max(abs(a.mean(axis=0) - b.mean(axis=0)) / np.sqrt(a.var(axis=0) + b.var(axis=0)))


def smooth_gap(*sides: Rows) -> float:
    first, second = (KDEUnivariate(side).fit(gridsize=512).density.cumsum() for side in sides)
    return abs(first / first[-1] - second / second[-1]).max()


def total_correlations(*sides: Rows) -> list[float]:
    scores = (scipy.special.ndtri(scipy.stats.rankdata(x, axis=0) / (len(x) + 1)) for x in sides)
    return [np.linalg.slogdet(np.corrcoef(each.T))[1] for each in scores]


def inception_scores(*sides: Rows) -> list[float]:
    chances = (scipy.special.softmax(scale(x), axis=1) for x in sides)
    return [scipy.stats.entropy(p, p.mean(axis=0), axis=1).mean() for p in chances]


INFORMATION = {
    **dict.fromkeys(
        ("ctc_multi", "ctcdc_mult", "corexdc_multi", "mutual_mult"), total_correlations
    ),
    "incept_multi": inception_scores,
}
COVERAGE = {"precision": covered, "recall": lambda a, b: covered(b, a)}
FROM_NEIGHBOURS = {
    "minfo": lambda *sides: [mutual_info_regression(x[:, :1], x[:, 1]) for x in sides],
    "cent_multi": lambda *sides: [KDTree(x, metric="chebyshev").query(x, 4) for x in sides],
}


def cases() -> Iterator[Case]:
    yield from measures("SciPy", SCIPY, VECTORS)
    yield from measures("statsmodels, approximate", {"ks_statistic_kde": smooth_gap}, VECTORS)
    yield from measures("its formula in NumPy", {"shift": shift}, TABLES)
    yield from measures("scikit-learn", {"mmd": mmd}, Inputs([SMALL_TABLE, Input((3000, 24))]))
    # The larger inputs are as many rows as these measures look at.
    yield from measures("scikit-learn", COVERAGE, Inputs([SMALL_TABLE, Input((1000, 24))]))
    pairs = Inputs([Input((50, 2)), Input((500, 2))])
    yield from measures("scikit-learn", FROM_NEIGHBOURS, pairs)
    yield from measures(
        "its formula in SciPy", INFORMATION, Inputs([SMALL_TABLE, Input((2000, 24))])
    )
