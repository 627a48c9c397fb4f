"""The encoders against pyts."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pyts.image import GramianAngularField, MarkovTransitionField, RecurrencePlot
from pyts.multivariate.image import JointRecurrencePlot

from datasim import DatasimError, Recipe, blocks
from helpers import transform

pytestmark = pytest.mark.filterwarnings("ignore:Some quantiles are equal")

SIZES = [None, 1, 2, 5, 8, 0.5]


@pytest.fixture(params=[(16, "smooth"), (23, "tied"), (131, "smooth"), (120, "tied")], ids=str)
def series(request, rng):
    """Rows of (sample, step), among them a constant and a spike."""
    length, kind = request.param
    values = rng.standard_normal((8, length)).cumsum(axis=1)
    values = values.round() / 10 if kind == "tied" else values
    values[0], values[1] = 3.0, np.arange(length) == 4
    return values


@pytest.mark.parametrize("method", ["summation", "difference"])
@pytest.mark.parametrize("sample_range", [(-1, 1), (0, 0.9)])
def test_gaf(series, method, sample_range):
    for size, overlapping in itertools.product(SIZES, [False, True]):
        expected = GramianAngularField(size or 1.0, sample_range, method, overlapping).transform(
            series
        )
        block = blocks.gaf(size, method, sample_range, overlapping=overlapping)
        assert_allclose(transform(block, series), expected, atol=1e-7)
        assert_allclose(transform(block | blocks.mean, series), expected.mean(axis=0), atol=1e-7)
        assert_allclose(transform(block | blocks.sum, series), expected.sum(axis=0), atol=1e-6)


def test_gaf_without_rescaling(series):
    inside = np.tanh(series)
    expected = GramianAngularField(sample_range=None).transform(inside)
    assert_allclose(transform("gaf(rescale=False)", inside), expected, atol=1e-12)
    with pytest.raises(DatasimError, match="from -1 to 1"):
        transform("gaf(rescale=False)", series)


def test_gaf_of_a_large_constant_is_flat_whatever_the_segments():
    assert_array_equal(transform("gaf(size=4)", np.full(23, 1e6 + 0.1)), np.ones((4, 4)))


@pytest.mark.parametrize("strategy", ["quantile", "uniform", "normal"])
@pytest.mark.parametrize("bins", [2, 5, 8])
def test_mtf(series, strategy, bins):
    for size, overlapping in itertools.product(SIZES, [False, True]):
        expected = MarkovTransitionField(size or 1.0, bins, strategy, overlapping).transform(series)
        assert_allclose(
            transform(blocks.mtf(bins, size, strategy, overlapping), series), expected, atol=1e-12
        )


@pytest.mark.parametrize(("dimension", "delay"), [(1, 1), (2, 1), (3, 4), (0.2, 1), (2, 0.25)])
@pytest.mark.parametrize("threshold", [None, 0.3, "point", "distance"])
def test_recurrence(series, dimension, delay, threshold):
    for percentage in (
        [0, 0.9, 4.5, 10, 33.3, 60, 99.9, 100] if isinstance(threshold, str) else [None]
    ):
        expected = RecurrencePlot(dimension, delay, threshold, percentage or 0).transform(series)
        block = blocks.recurrence(percentage, threshold, dimension, delay)
        assert_array_equal(transform(block, series), expected)


@pytest.mark.parametrize("length", [1, 2, 3, 7, 150])
def test_percentage_alone_is_the_point_threshold_at_every_rank(length, rng):
    series = np.exp(20 * rng.standard_normal((3, length)))
    for percentage in np.linspace(0, 100, 51):
        expected = RecurrencePlot(threshold="point", percentage=percentage).transform(series)
        assert_array_equal(transform(blocks.recurrence(percentage), series), expected)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"threshold": "point"},
        {"threshold": "distance", "percentage": 60, "dimension": 2},
        {"threshold": ["point", 2.0, None], "percentage": [50, 10, 20]},
    ],
)
def test_joint_recurrence(windows, options):
    expected = JointRecurrencePlot(**options).transform(windows.swapaxes(1, 2))
    assert_allclose(transform(blocks.joint_recurrence(**options), windows), expected)


def test_joint_recurrence_along_features(windows):
    expected = JointRecurrencePlot().transform(windows)
    assert_allclose(transform('joint_recurrence(along="feature")', windows), expected)


def test_joint_recurrence_reports_overflow(rng):
    with pytest.raises(DatasimError, match="joint_recurrence gave NaN or infinity"):
        transform("joint_recurrence", 1e9 * rng.standard_normal((2, 5, 60)))


@pytest.mark.parametrize(
    ("block", "peer"),
    [
        (blocks.gaf, GramianAngularField()),
        (blocks.mtf, MarkovTransitionField(n_bins=5)),
        (blocks.recurrence, RecurrencePlot()),
    ],
)
@pytest.mark.parametrize(
    ("along", "at", "dims"),
    [
        (None, 1, ("sample", "feature", "step", "step2")),
        ("feature", 2, ("sample", "step", "feature", "feature2")),
        ("sample", 0, ("step", "feature", "row", "row2")),
    ],
)
def test_multivariate_input_along_any_axis(windows, block, peer, along, at, dims):
    expected = np.array([peer.transform(rows) for rows in np.moveaxis(windows, at, -1)])
    result = Recipe(block(along=along)).transform(windows)
    assert result.dims == dims
    assert_allclose(result, expected, atol=1e-7)
    if "sample" in dims:
        assert_allclose(
            transform(block(along=along) | blocks.mean, windows), expected.mean(0), atol=1e-7
        )
