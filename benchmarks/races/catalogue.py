"""The rest of the catalogue beside its peers: the cases that benchmarks/speed.py times."""

from collections.abc import Callable, Iterator
from functools import partial

import esig
import imagehash
import numpy as np
import pandas as pd
import scipy.spatial
import scipy.stats
import similaritymeasures
import skbio.stats.distance
import skimage.metrics
import sklearn.metrics
import tensorly.decomposition
import tsfresh
from PIL import Image
from pyts.approximation import PiecewiseAggregateApproximation, SymbolicAggregateApproximation
from pyts.decomposition import SingularSpectrumAnalysis
from pyts.image import GramianAngularField, RecurrencePlot
from scipy.spatial import distance
from sklearn.decomposition import PCA, TruncatedSVD
from statsmodels.nonparametric.kde import KDEUnivariate

import datasim
from cases import RNG, Case, measuring, stock_windows, transforming, walks
from datasim.datagene import transform
from tsfresh_settings import AS_TSFRESH

FIRST_RECIPE = (
    transform.mrp_encode_3_to_4,
    transform.mps_decomp_4_to_2,
    transform.gaf_encode_2_to_3,
    transform.tucker_decomp_3_to_2,
    transform.qr_decomp_2_to_2,
    transform.pca_decomp_2_to_1,
    transform.sig_encode_1_to_2,
)
CURVES: dict[str, Callable[..., object]] = {
    "area": similaritymeasures.area_between_two_curves,
    "curve_length": similaritymeasures.curve_length_measure,
    "pcm": similaritymeasures.pcm,
    "dtw": similaritymeasures.dtw,
    "frechet": similaritymeasures.frechet_dist,
    "mad": similaritymeasures.mae,
}


def first_recipe(windows: np.ndarray) -> object:
    arrays = [windows]
    for step in FIRST_RECIPE:
        arrays = step(arrays)
    return arrays[0]


def first_recipe_by_peers(windows: np.ndarray) -> object:
    """In one call of pyts for all rows, which is quicker than DataGene's call for each step."""
    count, steps, features = windows.shape
    plots = RecurrencePlot(threshold="point", percentage=60).transform(
        windows.reshape(-1, features)
    )
    ranks = [1, 1, min(5, features**2), features, 1]
    core = tensorly.decomposition.tensor_train(plots.reshape(count, steps, features, -1), ranks)[3]
    fields = GramianAngularField().transform(core[..., 0])
    core = tensorly.decomposition.tucker(fields, [1, features, min(5, features)]).core[0]
    scores = PCA(1).fit_transform(np.linalg.qr(core, mode="r"))[:, 0]
    kept, width = len(scores) - len(scores) // 4, len(scores) // 2
    doubled = np.column_stack([np.linspace(0, 1, kept), scores[:kept]]).repeat(2, axis=0)
    path = np.column_stack([doubled[1:], doubled[:-1, 1]])
    return [esig.stream2sig(path[2 * i : 2 * (i + width) - 1], 2) for i in range(kept - width + 1)]


def cases() -> Iterator[Case]:
    yield from block_cases()
    yield from measure_cases()


def block_cases() -> Iterator[Case]:
    for x in (stock_windows(), RNG.random((2, 10, 4))):
        size, peers = " x ".join(map(str, x.shape)), partial(first_recipe_by_peers, x)
        yield Case("DataGene's first", size, "pyts, tensorly", partial(first_recipe, x), peers)
    for count, length in ((300, 24), (50, 128), (2, 5000), (1, 24)):
        x = walks(count, length, 1)
        frame = pd.DataFrame({"id": np.arange(count).repeat(length), "x": x.ravel()})
        theirs = partial(
            tsfresh.extract_features,
            frame,
            AS_TSFRESH,
            column_id="id",
            n_jobs=0,
            disable_progressbar=True,
        )
        yield transforming("extract", x, "tsfresh, 16 of the 30", theirs)
    for x in (stock_windows(), walks(40, 24, 3)):
        yield from _window_cases(x)
    for shape in ((100_000, 20), (200, 6)):
        yield from _table_cases(RNG.random(shape))


def _window_cases(x: np.ndarray) -> Iterator[Case]:
    series = x.swapaxes(1, 2).reshape(-1, x.shape[1]).copy()
    columns = x.reshape(-1, x.shape[2]).T.copy()
    for text, peer in {
        "paa": PiecewiseAggregateApproximation(2),
        "sax": SymbolicAggregateApproximation(alphabet="ordinal", raise_warning=False),
        "ssa": SingularSpectrumAnalysis(),
    }.items():
        yield transforming(text, x, "pyts", partial(peer.transform, series))
    yield transforming("parafac", x, "tensorly", lambda: tensorly.decomposition.parafac(x, 5))
    yield transforming("signature(depth=3)", x, "esig", lambda: [esig.stream2sig(w, 3) for w in x])
    yield transforming("pairwise", x, "SciPy", lambda: np.array([distance.cdist(w, w) for w in x]))
    yield transforming("histogram", x, "NumPy", lambda: [np.histogram(c) for c in columns])
    yield transforming("hist2d", x, "NumPy", lambda: np.histogram2d(*columns[:2], 5, density=True))
    yield transforming(
        "kde", x, "statsmodels", lambda: [KDEUnivariate(c).fit(gridsize=128) for c in columns]
    )
    shares = np.arange(1, 20) / 20
    yield transforming("quantiles", x, "NumPy", lambda: np.quantile(x, shares, axis=(0, 1)))
    yield transforming("sort", x, "NumPy", lambda: np.sort(x, axis=1))


def _table_cases(x: np.ndarray) -> Iterator[Case]:
    yield transforming("svd", x, "scikit-learn", lambda: TruncatedSVD(3).fit_transform(x))
    yield transforming("qr", x, "NumPy", lambda: np.linalg.qr(x, mode="r"))
    for kind in ("cosine", "laplacian", "chi2"):
        theirs = partial(sklearn.metrics.pairwise_kernels, x.T.copy(), metric=kind)
        yield transforming(f'kernel(kind="{kind}")', x, "scikit-learn", theirs)


def measure_cases() -> Iterator[Case]:
    for points in (5000, 1000, 100):
        x = np.linspace(1, 9, points)
        bells = [
            np.column_stack([x, scipy.stats.norm.pdf(x, *fit)]) for fit in ((5, 1), (5.3, 1.2))
        ]
        for kind, (a, b) in {"walks": 100 + walks(2, points, 2), "densities": bells}.items():
            for name, peer in CURVES.items():
                if points < 5000 or name not in ("dtw", "frechet"):
                    case = measuring(name, a, b, "similaritymeasures", partial(peer, a, b), True)
                    yield case._replace(size=f"{points}, {kind}")
    for items in (500, 24):
        a, b = (distance.cdist(p, p) for p in RNG.standard_normal((2, items, 3)))
        ours = partial(datasim.measures.mantel().p_value, a, b, 999, 0)
        matrices = [skbio.stats.distance.DistanceMatrix(side) for side in (a, b)]
        theirs = partial(skbio.stats.distance.mantel, *matrices)
        yield Case("mantel, 999 permutations", str(items), "scikit-bio", ours, theirs)
    for size in (100_000, 200):
        yield from _vector_cases(*RNG.random((2, size)))
    for rows in (3000, 100):
        yield from _matrix_cases(*RNG.random((2, rows, 24)))


def _vector_cases(a: np.ndarray, b: np.ndarray) -> Iterator[Case]:
    for name in ("ranksums", "mannwhitneyu", "mood", "ansari", "bartlett", "levene", "fligner"):
        yield measuring(name, a, b, "SciPy", partial(getattr(scipy.stats, name), a, b))
    for name, peer in {"canberra": "canberra", "js_metric": "jensenshannon"}.items():
        yield measuring(name, a, b, "SciPy", partial(getattr(distance, peer), a, b))
    yield measuring("dice", a, b, "SciPy", lambda: distance.dice(a > a.mean(), b > b.mean()))
    yield measuring("r2_score", a, b, "scikit-learn", partial(sklearn.metrics.r2_score, a, b))


def _matrix_cases(a: np.ndarray, b: np.ndarray) -> Iterator[Case]:
    rbf = sklearn.metrics.pairwise.rbf_kernel
    images = [Image.fromarray(np.uint8(255 * side)) for side in (a, b)]
    for name, peer, theirs in (
        ("mmd", "scikit-learn", lambda: rbf(a).mean() + rbf(b).mean() - 2 * rbf(a, b).mean()),
        ("procrustes", "SciPy", partial(scipy.spatial.procrustes, a, b)),
        ("directed_hausdorff", "SciPy", partial(distance.directed_hausdorff, a, b)),
        (
            "ssim",
            "scikit-image",
            partial(skimage.metrics.structural_similarity, a, b, data_range=1),
        ),
        ("phash", "imagehash", lambda: imagehash.phash(images[0]) - imagehash.phash(images[1])),
    ):
        yield measuring(name, a, b, peer, theirs, paired=True)
