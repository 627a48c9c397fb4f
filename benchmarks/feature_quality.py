"""scikit-learn's linear models on plain columns and on generated features, on unseen rows.

python benchmarks/feature_quality.py DATA_FOLDER [--first SEED] [--splits N] [--model mlp] [WORD]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from datasim.tools.features import FeatureGenerator
from feature_tables import TABLES


def loss_on_unseen(x_train, x_test, y_train, y_test, has_classes: bool) -> float:
    if has_classes:
        model = LogisticRegression(max_iter=2000).fit(x_train, y_train)
        return log_loss(y_test, model.predict_proba(x_test), labels=model.classes_)
    return mean_squared_error(y_test, LinearRegression().fit(x_train, y_train).predict(x_test))


def trial(x: pd.DataFrame, y: pd.Series, seed: int, **settings) -> tuple[float, float, int]:
    """The plain loss, ours and the number of features, with half to train on."""
    train, test, y_train, y_test = train_test_split(x, y, test_size=0.5, random_state=seed)
    generator = FeatureGenerator(**settings).fit(train, y_train)
    dummies = pd.get_dummies(x, drop_first=True, dtype=float)
    scaler = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    scaler.fit(dummies.loc[train.index])
    plain = [scaler.transform(dummies.loc[rows.index]) for rows in (train, test)]
    ours = [generator.transform(rows) for rows in (train, test)]
    has_classes = bool(generator.report_.target.classes)
    before, after = (loss_on_unseen(*xs, y_train, y_test, has_classes) for xs in (plain, ours))
    return before, after, ours[0].shape[1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("word", nargs="?", default="")
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--model", default="lightgbm")
    given = parser.parse_intermixed_args()
    print("| table | plain | ours | worst split | worst ratio | most features |")
    for name, read in TABLES.items():
        if given.word in name:
            x, y = read(given.folder)
            seeds = range(given.first, given.first + given.splits)
            trials = [trial(x, y, seed, model=given.model) for seed in seeds]
            plain, ours, counts = np.array(trials).T
            print(
                f"| {name} | {plain.mean():.4g} | {ours.mean():.4g} | {ours.max():.4g} "
                f"| {(ours / plain).max():.2f} | {counts.max():.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
