"""Standard scores, against NumPy's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from datasim.tools.scaling import standardised


@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-300, 0), (1e100, 0), (1, 1e15)])
def test_units_and_gaps_change_no_score(unit, offset, rng):
    columns = np.where(rng.random((3, 50)) < 0.2, np.nan, rng.integers(0, 9, (3, 50)))
    means, deviations = (f(columns, axis=1, keepdims=True) for f in (np.nanmean, np.nanstd))
    found = standardised(columns * unit + offset)
    assert_allclose(found.scores, np.nan_to_num((columns - means) / deviations), atol=1e-12)
    assert_allclose(found.means, means * unit + offset)
    assert_allclose(found.deviations, deviations * unit)


def test_constant_and_empty_columns_score_zero():
    found = standardised(np.array([[0.1] * 7, [np.nan] * 7]))
    assert not found.scores.any()
    assert_allclose(found.applied(np.array([[1.1], [2.0]])), [[1], [2]])
