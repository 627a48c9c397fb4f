"""Made-up tables for the tools' races, with the skew, curves and gaps of real ones."""

import numpy as np
import pandas as pd


def skewed(rows: int, width: int, dtype: type = np.float64, seed: int = 0) -> pd.DataFrame:
    """Numbers that share three hidden factors. A third are log-normal, and a third are rounded."""
    loadings, rng = np.random.default_rng(0).normal(size=(3, width)), np.random.default_rng(seed)
    values = rng.normal(size=(rows, 3)) @ loadings + rng.normal(size=(rows, width))
    values[:, 1::3] = np.exp(values[:, 1::3] / 2)
    values[:, 2::3] = (10 * values[:, 2::3]).round()
    return pd.DataFrame(values.astype(dtype)).add_prefix("x")


def mixed(rows: int, width: int, dtype: type, towns: int = 0, seed: int = 0) -> pd.DataFrame:
    """The same with some gaps, a category that goes with the numbers, and perhaps a town."""
    frame, rng = skewed(rows, width - 1 - bool(towns), dtype, seed), np.random.default_rng(seed)
    frame["kind"] = np.array(list("abcde"))[np.digitize(frame["x0"], [-1, -0.3, 0.3, 1])]
    frame["x1"] = frame["x1"].mask(rng.random(rows) < 0.01)
    if towns:
        frame["town"] = [f"town {k}" for k in rng.integers(0, towns, rows)]
    return frame


def curved_target(frame: pd.DataFrame) -> pd.Series:
    noise = np.random.default_rng(1).normal(size=len(frame))
    return frame["x0"] * frame["x3"] + 2 * np.log(frame["x1"]) + abs(frame["x2"]) / 10 + noise


def size_of(table: pd.DataFrame | np.ndarray, note: str = "") -> str:
    is_single = np.float32 in list(pd.DataFrame(table[:1]).dtypes)
    parts = f"{len(table):,} x {table.shape[1]}", "float32" * is_single, note
    return ", ".join(filter(None, parts))
