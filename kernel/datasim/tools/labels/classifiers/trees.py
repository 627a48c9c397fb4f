"""Classifiers made of trees, whose columns are sorted into bins once for all labellings."""

import math

import numpy as np

from datasim.core.shape import Array
from datasim.tools.labels.classifiers.base import Labels, OneByOne
from datasim.tools.labels.classifiers.bins import Binned
from datasim.tools.labels.classifiers.growing import UNLIMITED, add_trees

FOREST_TREES = 100
STUMPS = 50


class Tree(OneByOne):
    """Grown until its leaves are pure."""

    least_leaf = 0.0

    def prepare(self) -> None:
        self.binned = Binned.of(self.train, self.test)
        self.weights, self.tries = np.ones((1, len(self.train))), self.train.shape[1]

    def support_of(self, labels: Labels) -> Array:
        shares, rng = np.zeros((self.classes, len(self.test))), np.random.default_rng(self.seed)
        limits = UNLIMITED, self.tries, self.least_leaf
        add_trees(*self.binned, labels, self.weights, *limits, rng, shares)
        return shares / len(self.weights)


class Forest(Tree):
    """Breiman's random forest: bootstrapped rows, and the root of the columns at each node."""

    def prepare(self) -> None:
        super().prepare()
        rng, (count, width) = np.random.default_rng(self.seed), self.train.shape
        draws = rng.integers(count, size=(FOREST_TREES, count))
        self.weights = np.array([np.bincount(drawn, minlength=count) for drawn in draws], float)
        self.tries = math.isqrt(width)


class AdaBoost(OneByOne):
    """Stumps, weighted by the SAMME rule of Zhu, Zou, Rosset and Hastie (2009)."""

    def prepare(self) -> None:
        self.binned = Binned.of(self.train, np.vstack([self.train, self.test]))

    def support_of(self, labels: Labels) -> Array:
        (count, width), rng = self.train.shape, np.random.default_rng(self.seed)
        weights, says = np.full((1, count), 1 / count), 0.0
        votes, rivals = np.zeros((self.classes, len(self.test))), len(np.unique(labels)) - 1
        for _ in range(STUMPS):
            shares = np.zeros((self.classes, count + len(self.test)))
            add_trees(*self.binned, labels, weights, 1, width, 0.0, rng, shares)
            predicted = shares.argmax(axis=0)
            is_wrong = predicted[:count] != labels
            error = weights[0, is_wrong].sum()
            odds = rivals * (1 - error) / error if error else math.e
            if odds <= 1:
                break
            votes[predicted[count:], np.arange(len(self.test))] += math.log(odds)
            says += math.log(odds)
            if not error:
                break
            weights[0, is_wrong] *= odds
            weights /= weights.sum()
        return votes / (says or 1.0)
