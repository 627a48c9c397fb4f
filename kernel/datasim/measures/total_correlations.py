"""The information that columns share, estimated from the correlations of their ranks."""

import numpy as np

from datasim.blocks.standard_scores import unit_rows
from datasim.core.shape import Array
from datasim.measures.information import Information
from datasim.measures.rank_tests import ranks_of

RIDGE = 1e-6
"""Keeps the information finite where a column repeats another."""


class CtcMulti(Information):
    """The relative difference in total correlation: all that the columns say of each other.

    Formula: -½ log det R, where R correlates the normal scores of the columns' ranks
    Source: Watanabe, Information theoretical analysis of multivariate correlation, 1960.
    Example: mean(along="step") | ctc_multi
    """

    def amount(self, rows: Array) -> float:
        return _total_correlation(_copula(rows))


class CtcdcMult(Information):
    """The relative difference in the total correlation that is left once the last column is known.

    Formula: -½ log det of the partial correlations in R given the last column, R as in ctc_multi
    Example: mean(along="step") | ctcdc_mult
    """

    def amount(self, rows: Array) -> float:
        return _left_given_last(_copula(rows))


class CorexdcMulti(Information):
    """The relative difference in the total correlation that the last column explains, as in CorEx.

    Formula: the total correlation of the other columns, less that of ctcdc_mult
    Source: Ver Steeg and Galstyan, Discovering structure in high-dimensional data through
    correlation explanation, 2014.
    Example: mean(along="step") | corexdc_multi
    """

    def amount(self, rows: Array) -> float:
        correlations = _copula(rows)
        return _total_correlation(correlations[:-1, :-1]) - _left_given_last(correlations)


class MutualMult(Information):
    """The relative difference in the mutual information of two columns, averaged over all pairs.

    Formula: mean(-½ log(1 - R[a, b]²)) over a < b, R as in ctc_multi
    Example: mean(along="step") | mutual_mult
    """

    def amount(self, rows: Array) -> float:
        pairs = _copula(rows)[np.triu_indices(rows.shape[1], 1)]
        return float(-np.log1p(-(pairs**2)).mean() / 2)


def _copula(rows: Array) -> Array:
    from scipy.special import ndtri

    scores = unit_rows(ndtri(ranks_of(rows.T) / (len(rows) + 1))[..., np.newaxis])
    correlations = (1 - RIDGE) * scores @ scores.T
    np.fill_diagonal(correlations, 1.0)
    return correlations


def _total_correlation(covariances: Array) -> float:
    return float(np.log(covariances.diagonal()).sum() - np.linalg.slogdet(covariances)[1]) / 2


def _left_given_last(correlations: Array) -> float:
    with_last = correlations[:-1, -1]
    return _total_correlation(correlations[:-1, :-1] - np.outer(with_last, with_last))
