"""Putting candidates in order: a LARS lasso picks, and their gains rank."""

import numpy as np

from datasim.core.shape import Array, Indices
from datasim.tools.features.lars import lasso_weights
from datasim.tools.features.linear import solved
from datasim.tools.features.shapley import count_for

LEAST_NOVELTY = 1e-3
"""The share of a feature's variance that those before it must leave unexplained."""
STEPS_PER_FEATURE = 3
RIDGE = 1e-5
"""Keeps LARS going among candidates that repeat each other."""


def ranked(features: Array, kept: int, residuals: Array, most: int, share: float) -> Indices:
    """The places of at most `most` features after the first `kept`, the most useful first.

    They make up `share` of the contributions, each measured after those before it.
    """
    rows = features.shape[1]
    centred = features - features.mean(axis=1, keepdims=True)
    gram, moments = centred @ centred.T / rows, centred @ residuals.T / rows
    # The kept features carry no penalty, so only what they leave unexplained counts.
    overlap = solved(gram[:kept, :kept], gram[:kept, kept:], 1)
    gram = gram[kept:, kept:] - gram[kept:, :kept] @ overlap
    moments = moments[kept:] - overlap.T @ moments[:kept]
    picked = _picked(gram, moments, STEPS_PER_FEATURE * most)
    order, sizes = _by_gain(gram[np.ix_(picked, picked)], moments[picked], most)
    return kept + picked[order[: count_for(sizes, share)]]


def _picked(gram: Array, moments: Array, steps: int) -> Indices:
    """The features that the lasso uses for any column of `moments`."""
    novel = np.flatnonzero(gram.diagonal() > LEAST_NOVELTY)
    ridged = gram[np.ix_(novel, novel)] + RIDGE * np.eye(len(novel))
    is_used = np.zeros(len(novel), bool)
    for column in moments[novel].T:
        if column.any():
            is_used |= lasso_weights(ridged, column / abs(column).max(), steps, RIDGE) != 0
    return novel[is_used]


def _by_gain(gram: Array, moments: Array, most: int) -> tuple[Indices, Array]:
    """Each time the feature that lowers the squared error most, and the size of what it adds."""
    order: list[int] = []
    sizes = []
    novelty, factors = gram.diagonal().copy(), np.zeros((most, len(gram)))
    while len(order) < most and (is_open := novelty > LEAST_NOVELTY).any():
        gains = (moments**2).sum(axis=1) / np.maximum(novelty, LEAST_NOVELTY)
        best = int(np.where(is_open, gains, -1).argmax())
        factor = (gram[best] - factors[:, best] @ factors) / np.sqrt(novelty[best])
        moments = moments - np.outer(factor, moments[best] / np.sqrt(novelty[best]))
        novelty -= factor**2
        factors[len(order)] = factor
        order.append(best)
        sizes.append(gains[best])
    return np.array(order, np.int64), np.sqrt(sizes)
