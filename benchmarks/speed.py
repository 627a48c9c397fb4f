"""Time blocks and measures beside their peers: python benchmarks/speed.py [WORD]"""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import scipy.stats
import similaritymeasures
from numpy.lib.stride_tricks import sliding_window_view
from pyts.image import GramianAngularField, MarkovTransitionField, RecurrencePlot
from pyts.multivariate.image import JointRecurrencePlot
from sklearn.decomposition import PCA
from statsmodels.tsa.stattools import acf
from tensorly.decomposition import tensor_train, tucker

import datasim
from timing import Work, median_seconds, peak_megabytes

Case = tuple[str, str, str, Work, Work]
RNG = np.random.default_rng(0)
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


def walks(*shape: int) -> np.ndarray:
    return RNG.standard_normal(shape).cumsum(axis=min(1, len(shape) - 1))


def transforming(text: str, values: np.ndarray, peer: str, theirs: Work) -> Case:
    ours = partial(datasim.Recipe.parse(text).transform, values)
    return text, " x ".join(map(str, values.shape)), peer, ours, theirs


def measuring(text: str, first: np.ndarray, second: np.ndarray, peer: str, theirs: Work) -> Case:
    ours = partial(datasim.Recipe.parse(text).distance, first, second)
    return text, str(len(first)), peer, ours, theirs


def cases() -> Iterator[Case]:
    for text, peer in ENCODERS.items():
        for shape in SERIES_SHAPES:
            values = walks(*shape)
            series = values.swapaxes(1, 2).reshape(-1, shape[1]).copy()
            yield transforming(text, values, "pyts", partial(peer, series))
    for name, curve in (
        ("dtw", similaritymeasures.dtw),
        ("frechet", similaritymeasures.frechet_dist),
    ):
        for length in (1000, 300, 100):
            a, b = walks(length), walks(length)
            yield measuring(
                name, a, b, "similaritymeasures", partial(curve, a[:, None], b[:, None])
            )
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


def main() -> None:
    warnings.simplefilter("ignore")
    word = sys.argv[1] if len(sys.argv) > 1 else ""
    print("| recipe | input | peer | peer ms | datasim ms | ratio | datasim peak MB |")
    print("|---|---|---|--:|--:|--:|--:|")
    for text, size, peer, ours, theirs in cases():
        if word in text:
            our_time, their_time = median_seconds(ours, theirs)
            recipe = text.replace("|", "\\|")
            times = f"{their_time * 1e3:.2f} | {our_time * 1e3:.3f} | {their_time / our_time:.1f}"
            print(f"| `{recipe}` | {size} | {peer} | {times} | {peak_megabytes(ours):.1f} |")


if __name__ == "__main__":
    main()
