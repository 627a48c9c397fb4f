"""How often alike pairs raise a false alarm: python benchmarks/calibration.py [TRIALS] [WORD]

Each cell is the share of trials with p <= 0.05, then the share above the floor. Both should be
near 5%. The last rows plant a fault, so there higher is better.
"""

import sys
from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

import datasim

Rng = np.random.Generator
Pair = Callable[[Rng], tuple[np.ndarray, np.ndarray]]

WINDOW = 24
WINDOW_RECIPES = [
    "gaf(size=8) | mean | euclidean",
    "mean | manhattan",
    "var | euclidean",
    "max | euclidean",
    "energy",
    "ks",
    "pca | wasserstein",
]
TABLE_RECIPES = ["corr | euclidean", *WINDOW_RECIPES[1:]]


def series(rng: Rng, length: int, memory: float = 0.8, tails: float = 1e6) -> np.ndarray:
    return lfilter([1], [1, -memory], rng.standard_t(tails, (length + 500, 2)), axis=0)[500:]


def sliding(rng: Rng, count: int, **process: float) -> np.ndarray:
    return sliding_window_view(series(rng, count + WINDOW - 1, **process), WINDOW, 0).swapaxes(1, 2)


def separate(rng: Rng, count: int) -> np.ndarray:
    return series(rng, count * 3 * WINDOW).reshape(count, -1, 2)[:, :WINDOW]


def both(make: Callable[..., np.ndarray], first: int, second: int, **process: float) -> Pair:
    return lambda rng: (make(rng, first, **process), make(rng, second, **process))


def skewed(rng: Rng, count: int) -> np.ndarray:
    return rng.lognormal(size=(count, 3))


def cut_and_shuffled(rng: Rng, count: int) -> np.ndarray:
    return rng.permutation(sliding(rng, 2 * count))[:count]


CASES: dict[str, Pair] = {
    "separate windows, 500 and 500": both(separate, 500, 500),
    "sliding, 2,500 and 2,500": both(sliding, 2500, 2500),
    "sliding, 500 and 500": both(sliding, 500, 500),
    "sliding, 3,000 and 400": both(sliding, 3000, 400),
    "sliding, heavy tails": both(sliding, 2500, 2500, tails=3),
    "sliding, AR(0.98)": both(sliding, 2500, 2500, memory=0.98),
    "sliding, shuffled, half kept": both(cut_and_shuffled, 1000, 1000),
    "sliding 1,000, separate 3,000": lambda rng: (sliding(rng, 1000), separate(rng, 3000)),
    "sliding 2,500, separate 200": lambda rng: (sliding(rng, 2500), separate(rng, 200)),
    "table, skewed, 1,000 and 1,000": both(skewed, 1000, 1000),
    "table, skewed, 5,000 and 40": both(skewed, 5000, 40),
    "table, skewed, 15 and 20": both(skewed, 15, 20),
    "table, rows are AR(0.8)": both(series, 2500, 1500),
    "fault: sliding, AR(0.8) and AR(0.7)": lambda rng: (
        sliding(rng, 2500),
        sliding(rng, 2500, memory=0.7),
    ),
    "fault: table, 15% larger": lambda rng: (skewed(rng, 1000), 1.15 * skewed(rng, 1000)),
}


def alarm_rates(pair: Pair, recipes: list[str], trials: int) -> np.ndarray:
    """For each recipe, the share of trials with p <= 0.05 and the share above the floor."""
    alarms = []
    for trial in range(trials):
        real, other = pair(np.random.default_rng(trial))
        report = datasim.compare(
            real, other, recipe=recipes, resamples=199, seed=trial, copies=False
        )
        checks = report.datasets[0].checks
        alarms.append([(c.p_value <= 0.05, c.distance > c.floor.high) for c in checks])
    return np.mean(alarms, axis=0)


def main() -> None:
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 200
    word = sys.argv[2] if len(sys.argv) > 2 else ""
    print("| case | gaf or corr | mean | var | max | energy | ks | pca |\n|---" + "|--:" * 7 + "|")
    for name, pair in CASES.items():
        if word in name:
            rates = alarm_rates(pair, TABLE_RECIPES if "table" in name else WINDOW_RECIPES, trials)
            cells = " | ".join(f"{100 * p:.1f} / {100 * above:.1f}" for p, above in rates)
            print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
