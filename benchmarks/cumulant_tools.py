"""The published experiments: `python benchmarks/cumulant_tools.py [selection] [detection]`."""

import sys

import numpy as np
from sklearn.metrics import roc_auc_score

import cumulant_references as plain
from datasim.tools.cumulants import cumfsel, cumulants, find_outliers, hosvdc4detect

SELECTION_TRIALS = 5
DETECTION_TRIALS = 20
BETAS = (6, 5, 4.1, 3.5, 3, 2.5, 2)


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def selection():
    """Of 50 features, 10 follow a t copula: how many are among the last 10 to be removed?"""
    targets = [("hosvd", 4), ("norm", 4), ("hosvd", 3), ("mev", 2)]
    row("correlations", *(f"{method}, order {order}" for method, order in targets))
    for correlation in (None, 0.5, 0):
        found = []
        for seed in range(SELECTION_TRIALS):
            rng = np.random.default_rng(seed)
            x, informative = plain.copula_data(rng, 100_000, 50, 100_000, 10, 4, 25, correlation)
            c = cumulants(x, 4)
            lasts = (cumfsel(c[1], c[order - 1], method, 40)[-1] for method, order in targets)
            found.append([last.kept[informative].sum() for last in lasts])
        row("random" if correlation is None else correlation, *np.mean(found, axis=0))


def detection():
    """Of 1,000 rows, 100 follow a t copula in 15 of 30 features. Points of both ROC curves."""
    truth, points, areas = np.arange(1000) < 100, [], []
    for seed in range(DETECTION_TRIALS):
        x, _ = plain.copula_data(np.random.default_rng(seed), 1000, 30, 100, 15, 6, 6)
        distances = find_outliers(x, "rx").scores
        areas.append([roc_auc_score(truth, s) for s in (find_outliers(x).scores, distances)])
        for beta in BETAS:
            flags = hosvdc4detect(x, beta)
            alarms = flags[~truth].mean()
            by_rx = distances[truth] > np.quantile(distances[~truth], 1 - alarms)
            points.append([alarms, flags[truth].mean(), by_rx.mean()])
    row("beta", "false alarms", "found by hosvd", "found by RX at those false alarms")
    means = np.reshape(points, (DETECTION_TRIALS, len(BETAS), 3)).mean(axis=0)
    for beta, shares in zip(BETAS, means, strict=True):
        row(beta, *(f"{share:.1%}" for share in shares))
    print("ROC AUC of the scores: hosvd {:.3f}, RX {:.3f}".format(*np.mean(areas, axis=0)))


if __name__ == "__main__":
    for part in (selection, detection):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
