"""Pairs of datasets whose right verdict is known, for the study in verdicts.py."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter
from statsmodels.datasets import fair, randhie

Rng = np.random.Generator
Data = np.ndarray | pd.DataFrame

WINDOW, STEPS, WINDOWS, ROWS, FEATURES, WIDE = 24, 2500, 500, 1000, 4, 100


@dataclass(frozen=True)
class Scenario:
    name: str
    truth: str
    pair: Callable[[Rng], tuple[Data, Data]]


def shocks(
    rng: Rng, shape: tuple[int, ...], coupling: float = 0.5, kind: str = "normal"
) -> np.ndarray:
    """Unit-variance noise whose last axis shares one factor."""

    def draw(size: tuple[int, ...]) -> np.ndarray:
        if kind == "skewed":
            return (rng.gamma(6, size=size) - 6) / 6**0.5
        freedom = {"heavy": 3, "t5": 5}.get(kind)
        return (
            rng.standard_t(freedom, size) * (1 - 2 / freedom) ** 0.5
            if freedom
            else rng.standard_normal(size)
        )

    return coupling**0.5 * draw((*shape[:-1], 1)) + (1 - coupling) ** 0.5 * draw(shape)


def series(
    rng: Rng,
    steps: int = STEPS,
    features: int = FEATURES,
    memory: float = 0.8,
    clustering: float = 0.0,
    **noise,
) -> np.ndarray:
    """An autoregression of unit variance; `clustering` is the spread of log volatility."""
    driving = shocks(rng, (steps + 500, features), **noise)
    if clustering:
        volatility = lfilter([0.19**0.5], [1, -0.9], rng.standard_normal(driving.shape), axis=0)
        driving = driving * np.exp(clustering * volatility - clustering**2)
    return lfilter([(1 - memory**2) ** 0.5], [1, -memory], driving, axis=0)[500:]


def slide(values: np.ndarray) -> np.ndarray:
    return sliding_window_view(values, WINDOW, axis=0).swapaxes(1, 2)


def sliding(rng: Rng, **process) -> np.ndarray:
    return slide(series(rng, **process))


def separate(rng: Rng, count: int = WINDOWS, **process) -> np.ndarray:
    return slide(series(rng, count * 2 * WINDOW, **process))[:: 2 * WINDOW].copy()


def shuffled(rng: Rng) -> np.ndarray:
    return rng.permutation(sliding(rng))[:1500]


def table(rng: Rng, rows: int = ROWS, columns: int = 8, **noise) -> np.ndarray:
    return shocks(rng, (rows, columns), **noise)


def mixed(
    rng: Rng, gaps: float = 0.05, shares: tuple[float, ...] = (0.6, 0.3, 0.1)
) -> pd.DataFrame:
    numbers = table(rng, columns=3)
    return pd.DataFrame(
        {
            "id": rng.permutation(10 * ROWS)[:ROWS],
            "income": np.exp(numbers[:, 0]).round(2),
            "age": np.where(rng.random(ROWS) < gaps, np.nan, (40 + 10 * numbers[:, 1]).round()),
            "member": numbers[:, 2] > 0.5,
            "plan": rng.choice(["basic", "plus", "pro"], ROWS, p=shares),
            "town": [f"town {rank}" for rank in (3000 ** rng.random(ROWS)).astype(int)],
            "joined": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=ROWS), "D"),
        }
    )


@functools.cache
def survey(name: str) -> pd.DataFrame:
    """Fair's 1978 survey or the RAND health insurance experiment, as statsmodels bundles them."""
    return {"fair": fair, "randhie": randhie}[name].load_pandas().data


def halves(rng: Rng, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    rows = survey(name).sample(2 * ROWS, random_state=rng)
    return rows[:ROWS], rows[ROWS:]


def alike(name: str, make: Callable[..., Data], **settings) -> Scenario:
    return Scenario(name, "matches", lambda rng: (make(rng, **settings), make(rng, **settings)))


def differing(name: str, make: Callable[..., Data], real: dict | None = None, **fault) -> Scenario:
    real = real or {}
    return Scenario(name, "differs", lambda rng: (make(rng, **real), make(rng, **real | fault)))


def altered(
    name: str, make: Callable[[Rng], Data], change: Callable[[Rng, Data], Data]
) -> Scenario:
    return Scenario(name, "differs", lambda rng: (make(rng), change(rng, make(rng))))


def copying(
    name: str, make: Callable[[Rng], np.ndarray], share: float, noise: float = 0.0
) -> Scenario:
    def pair(rng: Rng) -> tuple[Data, Data]:
        real, other = make(rng), make(rng)
        count = round(share * len(other))
        taken = rng.permutation(real)[:count]
        other[:count] = taken + noise * rng.standard_normal(taken.shape)
        return real, rng.permutation(other)

    return Scenario(name, "copies", pair)


def shift_first(_: Rng, values: np.ndarray) -> np.ndarray:
    return values + 0.25 * (np.arange(values.shape[-1]) == 0)


def uncouple_first(rng: Rng, values: np.ndarray) -> np.ndarray:
    return np.concatenate([rng.permutation(values[..., :1]), values[..., 1:]], axis=-1)


def with_mode(rng: Rng, share: float = 0.08) -> np.ndarray:
    return table(rng) + 2.5 * (rng.random((ROWS, 1)) < share) * (np.arange(8) < 2)


def parity(rng: Rng, holds: bool = True) -> np.ndarray:
    """Three columns that are independent in pairs, and whose product is positive."""
    values = rng.standard_normal((ROWS, 6))
    values[:, 2] *= np.sign(values[:, :3].prod(axis=1)) if holds else 1
    return values


def ordered_pair(rng: Rng, broken: float = 0.0) -> np.ndarray:
    values = table(rng)
    values[:, 1] = values[:, 0] + rng.exponential(0.3, ROWS) * np.where(
        rng.random(ROWS) < broken, -0.1, 1
    )
    return values


def copied_stretch(rng: Rng) -> tuple[Data, Data]:
    real, other = series(rng), series(rng)
    other[1000:1125] = real[307:432]
    return slide(real), slide(other)


def other_offset(rng: Rng) -> tuple[Data, Data]:
    real, other = slide(series(rng, WINDOWS * WINDOW)), separate(rng)
    other[:50] = real[rng.integers(1, WINDOW) :: WINDOW][rng.permutation(WINDOWS - 1)[:50]]
    return real[::WINDOW], other


def copied_survey(rng: Rng) -> tuple[Data, Data]:
    real, other = halves(rng, "fair")
    return real, pd.concat([real[:100], other[100:]])


wide_table = functools.partial(table, columns=WIDE)
long_table = functools.partial(table, rows=20 * ROWS)
wide_windows = functools.partial(separate, features=WIDE)

SCENARIOS = [
    alike("500 separate windows", separate),
    alike("sliding windows", sliding),
    alike("500 sliding windows", sliding, steps=WINDOWS + WINDOW - 1),
    alike("cut, shuffled, 60% kept", shuffled),
    alike("slow, AR(0.98)", sliding, memory=0.98),
    alike("heavy tails, t(3)", sliding, kind="heavy"),
    alike("volatility clusters", sliding, memory=0.0, clustering=0.5),
    Scenario(
        "5,000 steps and 800",
        "matches",
        lambda rng: (sliding(rng, steps=5000), sliding(rng, steps=800)),
    ),
    Scenario("sliding and separate", "matches", lambda rng: (sliding(rng), separate(rng))),
    alike("wide windows", wide_windows),
    alike("wide sliding windows", sliding, features=WIDE),
    alike("table", table),
    alike("wide table", wide_table),
    Scenario(
        "table, 3,000 rows and 200",
        "matches",
        lambda rng: (table(rng, 3000, kind="heavy"), table(rng, 200, kind="heavy")),
    ),
    alike("mixed table", mixed),
    Scenario("real table: Fair", "matches", lambda rng: halves(rng, "fair")),
    Scenario("real table: RAND", "matches", lambda rng: halves(rng, "randhie")),
    differing("lag-1 autocorrelation 0.74 for 0.8", sliding, memory=0.74),
    differing(
        "lag-1 autocorrelation 0.44 for 0.5, separate", separate, {"memory": 0.5}, memory=0.44
    ),
    altered("series shrunk 12%", sliding, lambda _, values: 0.88 * values),
    differing("tails t(5) for normal", sliding, kind="t5"),
    differing(
        "volatility clusters lost", sliding, {"memory": 0.0, "clustering": 0.3}, clustering=0.0
    ),
    altered(
        "time reversed",
        functools.partial(sliding, kind="skewed"),
        lambda _, values: values[::-1, ::-1],
    ),
    differing("coupling 0.4 for 0.5", sliding, coupling=0.4),
    altered("one feature uncoupled", separate, uncouple_first),
    altered("one feature shifted 0.25", separate, shift_first),
    altered("wide windows, one feature uncoupled", wide_windows, uncouple_first),
    altered("table shrunk 12%", table, lambda _, values: 0.88 * values),
    altered("one column shifted 0.25", table, shift_first),
    altered("wide table, one column shifted 0.25", wide_table, shift_first),
    altered("wide table, one column uncoupled", wide_table, uncouple_first),
    differing("a mode of 8% dropped", with_mode, share=0.0),
    differing("three-way dependence lost", parity, holds=False),
    differing("3% of rows break an order", ordered_pair, broken=0.03),
    differing("gaps 11% for 5%", mixed, gaps=0.11),
    differing("a category 4% for 10%", mixed, shares=(0.63, 0.33, 0.04)),
    copying("windows: whole copy", separate, 1.0),
    copying("windows: 5% verbatim", separate, 0.05),
    copying("windows: 5% with noise 0.05", separate, 0.05, 0.05),
    Scenario("sliding: one stretch of 5%", "copies", copied_stretch),
    Scenario("windows: 10% at another offset", "copies", other_offset),
    copying("table: whole copy", table, 1.0),
    copying("table: 5% verbatim", table, 0.05),
    copying("table: 5% with noise 0.05", table, 0.05, 0.05),
    copying("wide table: 5% with noise 0.05", wide_table, 0.05, 0.05),
    Scenario("real table: Fair, 10% verbatim", "copies", copied_survey),
    alike("long table", long_table),
    alike("long table of whole numbers", lambda rng: long_table(rng).round()),
    altered("long table shrunk by half", long_table, lambda _, values: values / 2),
    copying("long table: 1% with noise 0.05", long_table, 0.01, 0.05),
]
