import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import gaussian_kde, norm

import datasim
from datasim import Recipe
from helpers import check_of, transform


@pytest.mark.parametrize("rounding", [1, 15])
def test_histogram_is_numpys(windows, rounding):
    windows = windows.round(rounding)
    expected = [np.histogram(windows[..., at], 7)[0] for at in range(3)]
    assert_array_equal(transform("histogram(bins=7, counts=True)", windows), expected)
    assert_allclose(transform("histogram(bins=7)", windows), np.divide(expected, 30 * 17))
    each = transform('histogram(bins=7, counts=True, along="step")', windows)
    assert_array_equal(each.sum(axis=0), expected)


def test_hist2d_is_numpys(windows):
    x, y = windows[..., 2].ravel(), windows[..., 0].ravel()
    expected = np.histogram2d(x, y, 5, density=True)[0]
    assert_allclose(transform("hist2d(first=2, second=0)", windows), expected)
    each = transform('hist2d(first=2, second=0, along="step")', windows)
    assert_allclose(each.mean(axis=0), expected)


@pytest.mark.parametrize(("size", "count"), [(50, 128), (400, 128), (2000, 900), (20_000, 100)])
@pytest.mark.parametrize("decimals", [0, 15])
def test_kde_is_scipys(size, count, decimals, rng):
    values = rng.gamma(2, size=size).round(decimals)
    reference = gaussian_kde(values)
    margin = 3 * np.sqrt(reference.covariance[0, 0])
    points = np.linspace(values.min() - margin, values.max() + margin, count)
    assert_allclose(transform(f"kde({count})", values), reference(points), rtol=0, atol=1e-12)
    assert_allclose(transform(f"kde({count})", 1e6 + values), reference(points), atol=1e-8)


def test_kde_loses_no_value_between_points(rng):
    values = np.append(rng.standard_normal(100_000) * 1e-3, 5.0)
    density = transform("kde(points=16, smoothing=0.01)", values)
    assert density[-4:].sum() / density.sum() == pytest.approx(1e-5, rel=0.1)


def test_kde2d_is_a_product_of_normal_densities(rng):
    table = rng.standard_normal((3000, 2)) * [1, 5]
    bumps = []
    for column in table.T:
        width = column.std(ddof=1) * len(table) ** (-1 / 6)
        points = np.linspace(column.min() - 3 * width, column.max() + 3 * width, 32)
        bumps.append(norm.pdf(points[:, np.newaxis], column, width))
    assert_allclose(transform("kde2d", table), bumps[0] @ bumps[1].T / len(table), atol=1e-12)


@pytest.mark.parametrize("before", ["", "mean | ", "transpose(['step', 'sample', 'feature']) | "])
@pytest.mark.parametrize("block", ["histogram", "kde", "hist2d", "kde2d"])
def test_both_sides_share_one_grid(before, block, windows):
    """On grids of their own, a shifted copy would be at 0."""
    recipe = Recipe(f"{before}{block} | whittaker")
    assert recipe.distance(windows, windows + 100) > 0.95
    check = check_of(windows, windows + 100, recipe, resamples=39, copies=False)
    assert check.distance > 0.95


def test_counts_are_on_the_edges_of_both_sides(rng):
    real, other = rng.standard_normal((50, 1)), 3 * rng.standard_normal((50, 1))
    edges = np.histogram_bin_edges([real, other], 10)
    gap = abs(np.histogram(real, edges)[0] - np.histogram(other, edges)[0]).sum()
    recipe = "histogram(counts=True) | manhattan"
    assert check_of(real, other, recipe, scale=False).distance == pytest.approx(gap)


def test_quantiles_sort_cumsum_and_log(windows):
    assert_allclose(
        transform("quantiles(3)", windows).T, np.quantile(windows, [0.25, 0.5, 0.75], axis=(0, 1))
    )
    each = transform('quantiles([0, 0.3], along="step")', windows)
    assert_allclose(np.moveaxis(each, -1, 0), np.quantile(windows, [0, 0.3], axis=1))
    assert_array_equal(transform("sort", windows), np.sort(windows, axis=1))
    assert_array_equal(transform("sort", windows[:, 0]), np.sort(windows[:, 0], axis=0))
    assert_allclose(transform("cumsum", windows), windows.cumsum(axis=1))
    assert_allclose(transform("log", [-np.e + 1, 0, np.e - 1]), [-1, 0, 1])
    assert_allclose(transform("log(signed=False)", abs(windows)), np.log(abs(windows)))
    with pytest.raises(datasim.RecipeError, match="above 0"):
        transform("log(signed=False)", windows)


def test_sorted_samples_get_a_floor(rng):
    real, other = rng.standard_normal((2, 600, 2))
    check = check_of(real, other, "sort | euclidean")
    assert check.floor.low / 2 < check.distance < 2 * check.floor.high
    assert check_of(real, 1.5 * other, "sort | euclidean").p_value < 0.01


def test_short_series_sort_as_numpys(rng):
    for length in range(1, 51):
        values = rng.standard_normal((50, length, 3)).round(1)
        assert_array_equal(transform("sort", values), np.sort(values, axis=1))
