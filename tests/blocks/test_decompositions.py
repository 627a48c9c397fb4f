"""Decompositions against tensorly and scikit-learn, which leave signs open."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA
from tensorly.decomposition import tensor_train, tucker

from datasim import Recipe
from helpers import autoregression, sliding, transform


def walks(rng, *shape):
    return rng.standard_normal(shape).cumsum(axis=1).cumsum(axis=2)


@pytest.mark.parametrize("shape", [(30, 7, 3), (400, 24, 6), (20, 60, 6), (700, 100, 6)])
def test_pca(shape, rng):
    values = walks(rng, *shape)
    expected = PCA(4, svd_solver="full").fit_transform(values.reshape(len(values), -1))
    scores = transform("pca(4)", values)
    assert_allclose(scores * np.sign((scores * expected).sum(axis=0)), expected, atol=1e-7)


def test_pca_keeps_weak_components_beside_a_huge_column(rng):
    table = rng.standard_normal((2000, 3)) * [1e9, 1, 0.1]
    assert_allclose(transform("pca", table).std(axis=0), [1e9, 1, 0.1], rtol=0.05)


@pytest.mark.parametrize("shape", [(30, 7, 3), (400, 24, 6)])
@pytest.mark.parametrize(
    ("before", "ranks"), [("", [5, 3]), ("", [1, 2]), ("gaf", [1, 3, 4]), ("gaf", [5, 5, 5])]
)
def test_tensor_train(shape, before, ranks, rng):
    values = walks(rng, *shape)
    expected = tensor_train(transform(before, values), [1, *ranks, 1])[-1][..., 0]
    core = transform(Recipe(before, f"tensor_train({ranks})"), values)
    assert_allclose(abs(core) * np.sqrt(len(values)), abs(expected), atol=1e-7)


@pytest.mark.parametrize("ranks", [[1, 5, 5], [3, 4, 2], [2, 2, 2]])
def test_tucker(ranks, rng):
    values = walks(rng, 80, 12, 6)
    expected = tucker(values, ranks, tol=1e-14, n_iter_max=500).core.squeeze()
    core = transform(f"tucker({ranks})", values) * np.sqrt(80)
    assert np.linalg.norm(core) == pytest.approx(np.linalg.norm(expected), rel=1e-9)
    assert_allclose(abs(core), abs(expected), atol=1e-4 * abs(expected).max())


@pytest.mark.parametrize(
    "recipe", ["tensor_train", "gaf | tensor_train", "tucker(3)", "gaf | mean | tucker(2)"]
)
def test_cores_are_stable(recipe, rng):
    values = sliding(autoregression(rng, 300, features=3), 12)
    core = transform(recipe, values)
    nudged = values + 1e-9 * rng.standard_normal(values.shape)
    for same in (nudged, rng.permutation(values), np.concatenate([values, values])):
        assert_allclose(transform(recipe, same), core, atol=1e-4)
