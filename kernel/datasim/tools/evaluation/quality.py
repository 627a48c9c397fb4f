"""Column shapes and pair trends, equal to those of SDMetrics's quality report.

Source: DataCebo, SDMetrics 0.32: KSComplement, TVComplement, CorrelationSimilarity and
ContingencySimilarity.
"""

import itertools
from collections.abc import Iterator

import numpy as np
import pandas as pd

from datasim.core.shape import Array, Indices, Shape
from datasim.data.dataset import Dataset
from datasim.measures.marginals import Ks
from datasim.tools.evaluation.pairs import Coding, contingency, correlations

STRONG_CORRELATION = 0.5
STRONG_ASSOCIATION = 0.3
BINS = 10


class Quality:
    def __init__(self, real: Dataset, other: Dataset) -> None:
        self.names, axis = real.feature_names, real.shape.features
        self.sides = tuple(np.ascontiguousarray(side.whole().T) for side in (real, other))
        self.is_ordered = [axis.column(at).is_ordered for at in range(axis.size)]
        self._codings: dict[int, Coding] = {}

    def shapes(self) -> pd.DataFrame:
        """A score for each column; none for one that is empty on either side."""
        metrics = ["1 - KS" if ordered else "1 - total variation" for ordered in self.is_ordered]
        scores = [1 - self._gap(at) for at in range(len(self.names))]
        return pd.DataFrame({"column": self.names, "metric": metrics, "score": scores})

    def trends(self) -> pd.DataFrame:
        """A score for each pair. Only `strong` ones, related in the real data, count overall."""
        columns = ["first", "second", "metric", "score", "real", "synthetic", "strong"]
        return pd.DataFrame(self._pairs(), columns=columns).astype({"score": float, "strong": bool})

    def _gap(self, at: int) -> float:
        real, other = (_present(side[at]) for side in self.sides)
        if not len(real) or not len(other):
            return np.nan
        if self.is_ordered[at]:
            return Ks().compute(real, other, Shape.of(sample=len(real)))
        coding = self._coding(at)
        first, second = (np.bincount(codes, minlength=coding.size)[1:] for codes in coding.sides)
        return float(abs(first / len(real) - second / len(other)).sum() / 2)

    def _pairs(self) -> Iterator[tuple[object, ...]]:
        ordered = np.flatnonzero(self.is_ordered)
        place = np.cumsum(self.is_ordered) - 1
        real, other = (correlations(side[ordered]) for side in self.sides)
        for a, b in itertools.combinations(range(len(self.names)), 2):
            names = self.names[a], self.names[b]
            if self.is_ordered[a] and self.is_ordered[b]:
                was, now = real[place[a], place[b]], other[place[a], place[b]]
                is_strong = abs(was) > STRONG_CORRELATION
                yield *names, "correlation", 1 - abs(was - now) / 2, was, now, is_strong
            else:
                score, was, now = contingency(self._coding(a), self._coding(b))
                yield *names, "contingency", score, was, now, was > STRONG_ASSOCIATION

    def _coding(self, at: int) -> Coding:
        if at not in self._codings:
            real, other = (side[at] for side in self.sides)
            if self.is_ordered[at]:
                self._codings[at] = Coding((_binned(real), _binned(other)), BINS + 2)
            else:
                codes, levels = pd.factorize(np.append(real, other))
                sides = codes[: len(real)] + 1, codes[len(real) :] + 1
                self._codings[at] = Coding(sides, len(levels) + 1)
        return self._codings[at]


def _present(values: Array) -> Array:
    is_gap = np.isnan(values)
    return values[~is_gap] if is_gap.any() else values


def _binned(values: Array) -> Indices:
    """As in SDMetrics, each side has its own edges, and gaps share a bin with the largest value."""
    low, high = np.nan_to_num([np.fmin.reduce(values), np.fmax.reduce(values)])
    margin = 0.5 * (low == high)
    # Comparing with each of so few edges is quicker than searching among them.
    is_below = values < np.linspace(low - margin, high + margin, BINS + 1)[:, np.newaxis]
    return np.asarray(BINS + 1 - is_below.view(np.uint8).sum(axis=0, dtype=np.uint8), np.int64)
