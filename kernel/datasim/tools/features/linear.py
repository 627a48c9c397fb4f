"""The linear models that features are made for: least squares and logistic regression.

Features are standardised rows of a (feature, sample) matrix, so that a prefix of them is a view.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from datasim.core.shape import Array

JITTER = 1e-9
"""Added to the diagonal of a correlation matrix, so that repeated columns can be solved."""
MOST_ITERATIONS = 100
TYPICAL_CURVATURE = 0.05


@dataclass(frozen=True)
class Linear:
    weights: Array
    """(output, feature)"""
    intercepts: Array

    def scores(self, features: Array) -> Array:
        """(output, sample), from as many of the first features as the model has."""
        return self.weights @ features[: self.weights.shape[1]] + self.intercepts[:, None]


def fitted(features: Array, goal: Array) -> Linear:
    """The model for a goal that is one row of numbers, or one row of 0 and 1 for each class."""
    return next(nested_fits(features, goal, [len(features)]))


def nested_fits(features: Array, goal: Array, counts: Iterable[int]) -> Iterator[Linear]:
    """For each count, the model on that many of the first features."""
    means = features.mean(axis=1)
    centred = features - means[:, None]
    gram = centred @ centred.T
    for count in counts:
        x, part = centred[:count], gram[:count, :count]
        if len(goal) > 1:
            weights, intercepts = _logistic(x, part, goal)
        else:
            intercepts = goal.mean(axis=1)
            weights = solved(part, x @ (goal - intercepts).T, goal.shape[1]).T
        yield Linear(weights, intercepts - weights @ means[:count])


def solved(gram: Array, right: Array, rows: int) -> Array:
    return np.asarray(np.linalg.solve(gram + JITTER * rows * np.eye(len(gram)), right), np.float64)


def residuals(scores: Array, goal: Array) -> Array:
    return goal - (scores if len(goal) == 1 else np.exp(_log_chances(scores)))


def losses(scores: Array, goal: Array) -> Array:
    """Each sample's squared error or log loss."""
    each = (goal - scores) ** 2 if len(goal) == 1 else -goal * _log_chances(scores)
    return np.asarray(each.sum(axis=0))


def _log_chances(scores: Array) -> Array:
    lowered = scores - scores.max(axis=0)
    return np.asarray(lowered - np.log(np.exp(lowered).sum(axis=0)))


def _logistic(centred: Array, gram: Array, goal: Array) -> tuple[Array, Array]:
    """scikit-learn's default model, solved in whitened terms.

    Features as alike as x and log(x) slow its own solver, and a fold may lack a class.
    """
    classes, rows = goal.shape
    # Two rows of opposite weights stand for the one row that scikit-learn penalises.
    penalty = 2.0 if classes == 2 else 1.0
    curvature = TYPICAL_CURVATURE * gram + penalty * np.eye(len(gram))
    whitening = np.linalg.inv(np.linalg.cholesky(curvature))
    step = (TYPICAL_CURVATURE * rows) ** -0.5
    priors = np.log((goal.sum(axis=1) + 0.5) / rows)

    def unpacked(flat: Array) -> tuple[Array, Array]:
        return flat[classes:].reshape(classes, -1) @ whitening, priors + step * flat[:classes]

    def loss_and_slope(flat: Array) -> tuple[float, Array]:
        weights, intercepts = unpacked(flat)
        logs = _log_chances(weights @ centred + intercepts[:, None])
        errors = np.exp(logs) - goal
        slopes = (errors @ centred.T + penalty * weights) @ whitening.T
        loss = penalty * (weights**2).sum() / 2 - (goal * logs).sum()
        return float(loss), np.concatenate([step * errors.sum(axis=1), slopes.ravel()])

    start = np.zeros(classes * (len(gram) + 1))
    found = minimize(
        loss_and_slope,
        start,
        jac=True,
        method="L-BFGS-B",
        options={"maxiter": MOST_ITERATIONS, "ftol": 1e-5},
    )
    return unpacked(found.x)
