"""Measures against SciPy, similaritymeasures and the defining formulas."""

import numpy as np
import pytest
import similaritymeasures
from scipy import stats
from scipy.spatial import distance

from datasim import Recipe, RecipeError, Shape


@pytest.mark.parametrize("name", ["euclidean", "manhattan", "cosine", "correlation"])
def test_pointwise(name, windows):
    reference = getattr(distance, name.replace("manhattan", "cityblock"))
    expected = reference(windows[:9].mean(axis=0).ravel(), windows[9:].mean(axis=0).ravel())
    assert Recipe("mean", name).distance(windows[:9], windows[9:]) == pytest.approx(expected)


@pytest.mark.parametrize("lengths", [(1, 1), (1, 6), (7, 1), (2, 3), (40, 40), (23, 70), (70, 23)])
@pytest.mark.parametrize("coordinates", [(), (3,)])
def test_curves(lengths, coordinates, rng):
    first, second = (rng.standard_normal((length, *coordinates)) for length in lengths)
    curves = first.reshape(len(first), -1), second.reshape(len(second), -1)
    dtw, frechet = (
        Recipe(name).distance(first, second, paired=True) for name in ("dtw", "frechet")
    )
    assert dtw == pytest.approx(similaritymeasures.dtw(*curves)[0])
    assert frechet == pytest.approx(similaritymeasures.frechet_dist(*curves))


@pytest.mark.parametrize("decimals", [0, 9])
def test_one_feature_equals_scipy(decimals, rng):
    first, second = rng.normal(size=301).round(decimals), rng.gamma(2, size=77).round(decimals)
    for name, expected in [
        ("ks", stats.ks_2samp(first, second).statistic),
        ("wasserstein", stats.wasserstein_distance(first, second)),
        ("energy", stats.energy_distance(first, second)),
    ]:
        assert Recipe(name).distance(first, second) == pytest.approx(expected)
        assert Recipe(name).distance(first[:, None], second[:, None]) == pytest.approx(expected)


def test_several_features(rng):
    first, second = rng.normal(size=(900, 4, 2)).round(), rng.normal(size=(450, 4, 2)).round(1)
    a, b = first.reshape(-1, 8), second.reshape(-1, 8)
    between, within_a, within_b = (
        distance.cdist(*pair).mean() for pair in [(a, b), (a, a), (b, b)]
    )
    for name, expected in [
        ("ks", stats.ks_2samp(a, b).statistic.max()),
        ("wasserstein", np.mean(list(map(stats.wasserstein_distance, a.T, b.T)))),
        ("energy", np.sqrt(2 * between - within_a - within_b)),
    ]:
        assert Recipe(name).distance(first, second) == pytest.approx(expected, rel=1e-9)
        assert Recipe(name).distance(first, rng.permutation(first)) == 0


def test_work_that_would_never_end_is_refused():
    with pytest.raises(RecipeError, match="up to 200,000 a side"):
        Recipe("energy").check(Shape.of(sample=10**6, feature=2))
    with pytest.raises(RecipeError, match="up to 200,000 points"):
        Recipe("dtw").check(Shape.of(step=10**6))
