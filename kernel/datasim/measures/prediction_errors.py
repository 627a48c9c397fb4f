"""The errors of the other array, read as a prediction of the real one. As in scikit-learn."""

import numpy as np

from datasim.blocks.magnitudes import signed_log
from datasim.core.shape import Array
from datasim.measures.pointwise import Pointwise, deviations, ratio


class Misprediction(Pointwise, base=True):
    family = "Prediction error"


class MaxError(Misprediction):
    """The largest difference between cells.

    Formula: max |a - b|
    Example: mean | max_error
    """

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        return np.asarray(abs(lefts - rights).max(axis=1))


class MeanAbsoluteError(Misprediction):
    """The mean size of the differences between cells.

    Formula: mean |a - b|
    Example: mean | mean_absolute_error
    """

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        return np.asarray(abs(lefts - rights).mean(axis=1))


class MedianAbsoluteError(Misprediction):
    """The median size of the differences between cells.

    Formula: median |a - b|
    Example: mean | median_absolute_error
    """

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        return np.asarray(np.median(abs(lefts - rights), axis=1))


class MeanSquaredError(Misprediction):
    """The mean square of the differences between cells.

    Formula: mean (a - b)²
    Example: mean | mean_squared_error
    """

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        return _mean_squares(lefts - rights)


class MeanSquaredLogError(Misprediction):
    """The mean square of the differences between the cells' logarithms.

    Negative values keep their sign, as in the block log.

    Formula: mean (log(1 + a) - log(1 + b))²
    Example: var | mean_squared_log_error
    """

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        return _mean_squares(signed_log(lefts) - signed_log(rights))


class R2Score(Misprediction):
    """One minus R²: the mean squared difference as a share of the real cells' variance.

    If the real cells are all alike it is 1, or 0 for equal arrays.

    Formula: mean (a - b)² / var(a)
    Example: mean | r2_score
    """

    is_symmetric = False

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        return _unexplained(lefts - rights, lefts)


class ExplainedVarianceScore(Misprediction):
    """One minus the explained variance: like r2_score, but blind to a constant offset.

    Formula: var(a - b) / var(a)
    Example: mean | explained_variance_score
    """

    is_symmetric = False

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        return _unexplained(deviations(lefts - rights), lefts)


def _mean_squares(rows: Array) -> Array:
    return np.asarray(np.vecdot(rows, rows) / rows.shape[1])


def _unexplained(errors: Array, truths: Array) -> Array:
    squares = _mean_squares(errors)
    return ratio(squares, _mean_squares(deviations(truths)), np.sign(squares))
