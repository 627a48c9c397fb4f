"""Finding features for a linear model, and making them for unseen rows."""

import sys
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np
import pandas as pd
from sklearn.datasets import load_diabetes
from sklearn.feature_selection import SelectFromModel
from sklearn.linear_model import LassoCV
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import PolynomialFeatures, SplineTransformer, StandardScaler

from cases import Case
from datasim.tools.features import runner
from feature_peers import with_tflm
from slow_peers import tool_case
from tool_inputs import curved_target, size_of, skewed

MOST_CELLS_FOR_TFLM = 20_000
"""It takes half a minute on the larger tables."""


def tables() -> Iterator[tuple[pd.DataFrame, str]]:
    yield load_diabetes(as_frame=True).frame, "diabetes"
    for size in ((4000, 6, np.float64), (30_000, 10, np.float32), (3000, 40, np.float64)):
        x = skewed(*size)
        yield x.assign(target=curved_target(x)), ""


def with_scikit_learn(train: pd.DataFrame, test: pd.DataFrame, target: str):
    """A lasso picks among every product and the bends of every column."""
    bends = SplineTransformer(n_knots=9, degree=1, knots="quantile", extrapolation="linear")
    candidates = make_union(PolynomialFeatures(include_bias=False), bends)
    lasso = SelectFromModel(LassoCV(n_jobs=-1))
    model = make_pipeline(StandardScaler(), candidates, StandardScaler(), lasso)
    x, new = (rows.drop(columns=target) for rows in (train, test))
    return model.fit_transform(x, train[target]), train[target], model.transform(new), test[target]


def cases() -> Iterator[Case]:
    if not (has_tflm := find_spec("tflm")):
        print("tflm is not raced. To add it: pip install --no-deps tflm", file=sys.stderr)
    for table, name in tables():
        halves = table[::2], table[1::2], "target"
        ours, size = partial(runner, *halves), size_of(halves[0], name)
        peer = "scikit-learn: products, bends, lasso"
        yield tool_case("`runner`", size, peer, ours, partial(with_scikit_learn, *halves))
        if has_tflm and halves[0].size <= MOST_CELLS_FOR_TFLM:
            yield tool_case("`runner`", size, "tflm", ours, partial(with_tflm, *halves))
