"""Measures between two arrays of one shape, against SciPy and others."""

import numpy as np
import pytest
import similaritymeasures
import xarray as xr
from scipy import stats
from scipy.spatial import distance as reference
from scipy.spatial import procrustes
from sklearn import metrics

from datasim import Recipe, Shape, measures


def between(measure, first, second):
    sides = (xr.DataArray(side, dims=list("abc")[: side.ndim]) for side in (first, second))
    return Recipe(measure).distance(*sides)


def shares(values):
    return values / values.sum()


ON_AMOUNTS = {
    "sqeuclidean": reference.sqeuclidean,
    "braycurtis": reference.braycurtis,
    "bray": reference.braycurtis,
    "canberra": reference.canberra,
    "chi2": lambda a, b: -metrics.pairwise.additive_chi2_kernel([a], [b])[0, 0] / 2,
    "czekanowski": lambda a, b: abs(a - b)[a + b > 0].mean(),
    "gower": lambda a, b: abs(a - b).mean() / np.ptp([a, b]),
    "intersection": lambda a, b: 1 - np.minimum(a, b).sum() / a.sum(),
    "kulczynski": lambda a, b: 1 - np.minimum(a, b).sum() * (1 / a.sum() + 1 / b.sum()) / 2,
    "variational": lambda a, b: reference.cityblock(shares(a), shares(b)),
    "whittaker": lambda a, b: 1 - np.minimum(shares(a), shares(b)).sum(),
    "hellinger": lambda a, b: np.sqrt(1 - np.sqrt(shares(a) * shares(b)).sum()),
    "js_metric": reference.jensenshannon,
    "jensen_shannon_divergence": lambda a, b: reference.jensenshannon(a, b) ** 2,
    "renyi_divergence": lambda a, b: -2 * np.log(np.sqrt(shares(a) * shares(b)).sum()),
    "renyi_divergence(order=1)": stats.entropy,
    "ks_statistic": lambda a, b: stats.ks_2samp(a, b).statistic,
    "pearsonr": lambda a, b: 1 - stats.pearsonr(a, b).statistic,
    "mad": similaritymeasures.mae,
    "r2_score": lambda a, b: 1 - metrics.r2_score(a, b),
    "explained_variance_score": lambda a, b: 1 - metrics.explained_variance_score(a, b),
    "max_error": metrics.max_error,
    "mean_absolute_error": metrics.mean_absolute_error,
    "median_absolute_error": metrics.median_absolute_error,
    "mean_squared_error": metrics.mean_squared_error,
    "mean_squared_log_error": metrics.mean_squared_log_error,
}
ON_BOOLEANS = {
    **{
        n: getattr(reference, n)
        for n in ("dice", "rogerstanimoto", "russellrao", "sokalsneath", "yule")
    },
    "sokalmichener": reference.rogerstanimoto,
    "kulsinski": lambda a, b: (sum(a != b) - sum(a & b) + len(a)) / (sum(a != b) + len(a)),
}


@pytest.mark.parametrize("name", ON_AMOUNTS)
def test_on_amounts(name, rng):
    first, second = rng.gamma(2, size=(2, 60))
    first[:5] = second[:3] = 0
    assert between(name, first, second) == pytest.approx(ON_AMOUNTS[name](first, second), rel=1e-5)


def test_negative_values_are_raised_together(rng):
    first, second = rng.standard_normal((2, 40))
    lowest = min(first.min(), second.min())
    expected = reference.jensenshannon(first - lowest, second - lowest)
    assert between("js_metric", first, second) == pytest.approx(expected)


@pytest.mark.parametrize("name", ON_BOOLEANS)
def test_on_booleans(name, rng):
    first, second = rng.normal([[0], [0.7]], size=(2, 80))
    middle = np.mean([first, second])
    expected = ON_BOOLEANS[name](first > middle, second > middle)
    assert between(name, first, second) == pytest.approx(expected)
    assert between(name, 1.0 * (first > middle), 1.0 * (second > middle)) == pytest.approx(expected)
    assert between(f"{name}(-1)", first, second) == pytest.approx(
        ON_BOOLEANS[name](first > -1, second > -1)
    )


def test_ks_statistic_kde(rng):
    first, second = rng.normal([[0], [0.5]], size=(2, 300))
    both = np.concatenate([first, second])
    width, points = both.std(ddof=1) * len(both) ** -0.2, np.linspace(-3, 3, 2000)[:, np.newaxis]
    gaps = stats.norm.cdf(points, first, width) - stats.norm.cdf(points, second, width)
    assert between("ks_statistic_kde", first, second) == pytest.approx(
        gaps.mean(axis=1).max(), rel=1e-3
    )


@pytest.mark.parametrize("lengths", [(40, 40), (25, 60), (33, 8)])
@pytest.mark.parametrize("seed", range(5))
def test_plane_curves(lengths, seed):
    rng = np.random.default_rng(seed)
    first, second = (20 + rng.standard_normal((n, 2)).cumsum(axis=0) for n in lengths)
    for name, theirs in [
        ("area", similaritymeasures.area_between_two_curves),
        ("curve_length", similaritymeasures.curve_length_measure),
        ("pcm", similaritymeasures.pcm),
    ]:
        assert between(name, first, second) == pytest.approx(theirs(first, second)), name
        heights = [np.column_stack([np.arange(len(c)), c[:, 1]]) for c in (first, second)]
        assert between(name, first[:, 1], second[:, 1]) == pytest.approx(theirs(*heights)), name


def test_mad_stretches_the_shorter_curve():
    assert between("mad", np.linspace(0, 1, 5), np.linspace(2, 3, 50)) == pytest.approx(2)


@pytest.mark.parametrize("shape", [(30, 4), (5, 12)])
def test_matrix_distances(shape, rng):
    first, second = rng.standard_normal((2, *shape))
    assert between("procrustes", first, second) == pytest.approx(procrustes(first, second)[2])
    rho = stats.pearsonr(first, second).statistic.mean()
    assert between("pearson_rho", first, second) == pytest.approx(1 - rho)
    for other in (second, second[:3]):
        expected = reference.directed_hausdorff(first, other)[0]
        assert between("directed_hausdorff", first, other) == pytest.approx(expected)


def test_rda_is_a_regression(rng):
    first, second = rng.standard_normal((2, 30, 4))
    design = np.column_stack([np.ones(30), first])
    fitted = design @ np.linalg.lstsq(design, second)[0]
    r2 = metrics.r2_score(second, fitted, multioutput="variance_weighted")
    assert between("rda", first, second) == pytest.approx(1 - r2)


@pytest.mark.parametrize("noise", [0.1, 2.5, 100])
def test_mantel_is_scikit_bios(noise, rng):
    from skbio.stats.distance import mantel

    points = rng.standard_normal((25, 3))
    first, second = (
        reference.cdist(p, p) for p in (points, points + noise * rng.standard_normal((25, 3)))
    )
    r, p_value, _ = mantel(first, second, permutations=4999, seed=0)
    assert between("mantel", first, second) == pytest.approx(1 - r)
    assert measures.mantel().p_value(first, second, 4999, 0) == pytest.approx(p_value, abs=0.03)


@pytest.mark.parametrize(
    "test", [measures.mantel(), measures.procrustes(), measures.rda()], ids=str
)
def test_association_p_values_hold(test, rng):
    def p_value(share):
        points = rng.standard_normal((2, 16, 2))
        points[1] += share * points[0]
        return test.p_value(*(reference.cdist(p, p) for p in points), 99, 0)

    assert 0.01 <= np.mean([p_value(0) <= 0.05 for _ in range(200)]) <= 0.1
    assert p_value(5) == 0.01


def test_images_share_one_scale(rng):
    import imagehash
    from PIL import Image
    from skimage.metrics import structural_similarity

    first = rng.standard_normal((20, 24)).cumsum(axis=0)
    second = 0.5 * first + rng.standard_normal(first.shape)
    low, span = np.min([first, second]), np.ptp([first, second])
    similarity = structural_similarity(first - low, second - low, data_range=span)
    assert between("ssim", first, second) == pytest.approx(1 - similarity)
    images = [Image.fromarray(np.uint8(np.rint((s - low) / span * 255))) for s in (first, second)]
    assert (
        between("phash", first, second)
        == (imagehash.phash(images[0]) - imagehash.phash(images[1])) / 64
    )
    gaps = np.subtract(*(image.histogram() for image in images))
    assert between("image_histogram", first, second) == pytest.approx(np.sqrt(np.mean(gaps**2)))
    assert between("ssim", first, 3 * first) > 0.3


@pytest.mark.parametrize(("shape", "pixel"), [((7, 7), (1, 1)), ((3, 40), (3, 1))])
def test_ssim_of_small_images_far_from_zero(shape, pixel, rng):
    from skimage.metrics import structural_similarity

    both = rng.random((2, *shape))
    enlarged = (np.kron(side - both.min(), np.ones(pixel)) for side in both)
    expected = 1 - structural_similarity(*enlarged, data_range=np.ptp(both))
    assert between("ssim", *(1e6 + both)) == pytest.approx(expected)


def test_hausdorff_over_many_rows(rng):
    first, second = rng.standard_normal((500, 7)), rng.standard_normal((333, 7))
    expected = reference.directed_hausdorff(first, second)[0]
    assert between("directed_hausdorff", first, second) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["correlation", "yule", "hellinger", "bray", "chi2", "r2_score"])
def test_a_stack_of_draws_is_measured_pair_by_pair(name, rng):
    lefts, rights = rng.standard_normal((2, 5, 30))
    lefts[1], rights[2] = 0, lefts[2]
    found = Recipe(name)[0].compute_many(lefts, rights, Shape.of(cell=30))
    assert found == pytest.approx(
        [between(name, *pair) for pair in zip(lefts, rights, strict=True)]
    )
