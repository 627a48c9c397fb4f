"""`evaluate`, from two frames to its scores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.preprocessing import scale

import datasim
from cases import SAME_CALL, Case
from datasim.tools.evaluation import scores
from races.comparisons import quality_report
from slow_peers import tool_case
from tool_inputs import mixed, size_of

FIVE_TIMES = 5
SIZES = (
    (300, 8, np.float64, 0),
    (5000, 10, np.float64, 0),
    (5000, 11, np.float64, 3000),
    (50_000, 10, np.float64, 0),
    (50_000, 11, np.float32, 5000),
    (2000, 40, np.float64, 0),
)


def read(names: tuple[str, ...], real: pd.DataFrame, other: pd.DataFrame, **options) -> list[float]:
    evaluation = datasim.evaluate(real, other, **options)
    return [getattr(evaluation, name) for name in names]


def plain_pmse(real: pd.DataFrame, other: pd.DataFrame) -> float:
    rows = pd.concat([real, other]).astype({"kind": "category"})
    is_other = np.repeat([0, 1], [len(real), len(other)])
    model = LGBMClassifier(n_estimators=scores.ROUNDS, verbose=-1)
    chances = cross_val_predict(model, rows, is_other, cv=3, method="predict_proba")[:, 1]
    return np.mean((chances - is_other.mean()) ** 2)


def plain_log_cluster(real: pd.DataFrame, other: pd.DataFrame) -> float:
    rows = pd.get_dummies(pd.concat([real, other]), dtype=float)
    labels = KMeans(scores.CLUSTERS, random_state=0).fit_predict(np.nan_to_num(scale(rows)))
    shares = np.bincount(labels[: len(real)], minlength=scores.CLUSTERS) / np.bincount(labels)
    return np.log(np.mean((shares - len(real) / len(rows)) ** 2))


def plain_accuracies(real: pd.DataFrame, other: pd.DataFrame) -> list[float]:
    train, test = train_test_split(real, test_size=0.3, random_state=0)
    x, unseen, made = (rows.drop(columns="kind") for rows in (train, test, other))
    forest = RandomForestClassifier(n_jobs=-1, random_state=0)
    pairs = (x, train["kind"]), (made, other["kind"])
    return [forest.fit(*pair).score(unseen, test["kind"]) for pair in pairs]


def cases() -> Iterator[Case]:
    for *size, towns in SIZES:
        pair = [mixed(*size, towns, seed) for seed in (1, 2)]
        ours = partial(read, ("column_shapes", "pair_trends"), *pair)
        size, theirs = (
            size_of(pair[0], f"{towns:,} towns" * bool(towns)),
            partial(quality_report, *pair),
        )
        yield tool_case("`evaluate`: shapes, trends", size, "SDMetrics", ours, theirs, FIVE_TIMES)
    for rows in (500, 5000):
        pair = [mixed(rows, 10, np.float64, seed=seed) for seed in (1, 2)]
        for name, peer, plain in (
            ("pmse", "LightGBM", plain_pmse),
            ("log_cluster", "scikit-learn", plain_log_cluster),
            ("accuracy", "scikit-learn", plain_accuracies),
        ):
            ours, theirs = partial(read, (name,), *pair, target="kind"), partial(plain, *pair)
            yield tool_case(f"`evaluate`: {name}", size_of(pair[0]), peer, ours, theirs, SAME_CALL)
