"""Three common two-sample tests, each at a level of 5%, as people usually run them."""

import lightgbm
import numpy as np
import pandas as pd
from scipy import stats

LEVEL = 0.05
MOST_FOR_MMD = 500
PERMUTATIONS = 199


def alarms(
    real: np.ndarray | pd.DataFrame, other: np.ndarray | pd.DataFrame, rng: np.random.Generator
) -> list[bool]:
    """Whether a LightGBM discriminator, MMD and per-column KS each find a difference."""
    if isinstance(real, pd.DataFrame):
        both = pd.concat([real, other]).drop(columns="id", errors="ignore")
        both = both.apply(lambda c: c if c.dtype.kind == "f" else pd.factorize(c, sort=True)[0])
        real, other = np.split(both.fillna(-1).to_numpy(float), [len(real)])
    p_values = [discriminator(real, other, rng), mmd(real, other, rng), per_column_ks(real, other)]
    return [p <= LEVEL for p in p_values]


def _pooled(real: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows = np.concatenate([real, other])
    return rows.reshape(len(rows), -1), np.arange(len(rows)) >= len(real)


def discriminator(real: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> float:
    """Train on a random half; test whether the scores of the other half separate the sides."""
    rows, is_other = _pooled(real, other)
    train = rng.random(len(rows)) < 0.5
    settings = {
        "objective": "binary",
        "verbose": -1,
        "num_threads": 1,
        "max_bin": 31,
        "num_leaves": 15,
    }
    data = lightgbm.Dataset(rows[train], is_other[train].astype(float))
    scores = lightgbm.train(settings, data, 30).predict(rows[~train], num_threads=1)
    return stats.mannwhitneyu(
        scores[is_other[~train]], scores[~is_other[~train]], alternative="greater"
    ).pvalue


def mmd(real: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> float:
    """A Gaussian kernel of median width, with samples permuted one by one."""
    rows, is_other = _pooled(*(rng.permutation(side)[:MOST_FOR_MMD] for side in (real, other)))
    rows = (rows - rows.mean(axis=0)) / (rows.std(axis=0) + 1e-12)
    lengths = (rows**2).sum(axis=1)
    squares = lengths[:, None] + lengths - 2 * rows @ rows.T
    weights = is_other - is_other.mean()
    draws = np.vstack([weights, rng.permuted(np.tile(weights, (PERMUTATIONS, 1)), axis=1)])
    values = ((draws @ np.exp(-squares / np.median(squares[::7]))) * draws).sum(axis=1)
    return np.mean(values >= values[0])


def per_column_ks(real: np.ndarray, other: np.ndarray) -> float:
    """On each feature's first step, with Bonferroni's correction."""
    first, second = (side[:, 0] if side.ndim == 3 else side for side in (real, other))
    return stats.ks_2samp(first, second, method="asymp").pvalue.min() * first.shape[1]
