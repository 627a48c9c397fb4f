"""Synthesis beside SDV's four methods: build/sdv/bin/python benchmarks/synthesis.py [TABLE...]

tests/run-sdv builds that environment. The first run fits SDV, which takes about ten minutes.
"""

import statistics
import sys

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

import datasim
from datasim.tools.synthesis import synthesize
from synthesis_peers import METHODS, peer_sample
from synthesis_tables import TABLES, halves

SEEDS = range(3)


def told_apart(unseen: pd.DataFrame, sample: pd.DataFrame) -> float:
    """The AUC of LightGBM with its defaults, over five folds."""
    rows = pd.concat([unseen, sample]).set_axis(range(unseen.shape[1]), axis="columns")
    rows = rows.astype({at: "category" for at, kind in rows.dtypes.items() if kind.kind == "O"})
    labels = np.repeat([0, 1], [len(unseen), len(sample)])
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    model = LGBMClassifier(n_jobs=1, verbose=-1)
    return float(cross_val_score(model, rows, labels, cv=folds, scoring="roc_auc").mean())


def ours(real: pd.DataFrame, unseen: pd.DataFrame, method: str) -> str:
    """The median AUC over seeds."""
    samples = [synthesize(real, method=method, seed=seed) for seed in SEEDS]
    assert all(datasim.compare(real, one).datasets[0].verdict != "copies" for one in samples)
    return f"{statistics.median(told_apart(unseen, one) for one in samples):.2f}"


def main() -> None:
    print(f"| table | rows x columns | auto | copula | SDV {' | '.join(METHODS)} |")
    print("|---|--:|" + "--:|" * (2 + len(METHODS)))
    for name in sys.argv[1:] or TABLES:
        real, unseen = halves(name)
        cells = [ours(real, unseen, method) for method in ("auto", "copula")]
        cells += [f"{told_apart(unseen, peer_sample(name, method)):.2f}" for method in METHODS]
        print(f"| {name} | {len(real):,} x {real.shape[1]} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
