"""Data and checks for the tests of files and clusters that are read in parts."""

import json

import numpy as np
import pandas as pd
import pytest

from scenarios import series


def mixed_table(rng, rows=3000, shift=0.0):
    """With what one part alone would misread: a late level, codes like numbers, an empty run."""
    x = rng.standard_normal(rows)
    frame = pd.DataFrame(
        {
            "id": rng.permutation(rows),
            "x": x + shift,
            "y": np.where(np.arange(rows) % 1000 < 400, np.nan, x + rng.standard_normal(rows)),
            "count": rng.poisson(3, rows),
            "flag": rng.random(rows) < 0.3,
            "town": rng.choice(["Ayr", "Bath", "Cork", None], rows),
            "code": np.where(np.arange(rows) < rows / 2, "1.50", rng.choice(["a", "b"], rows)),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=rows), "D"),
        }
    )
    frame.loc[rows - 30 :, "town"] = "Derry"
    return frame


def long_format(rng, memory=0.8):
    lengths = [5, *rng.integers(150, 400, 11)]
    values = np.concatenate([series(rng, length, 3, memory) for length in lengths])
    keys = {"machine": np.repeat(range(12), lengths), "step": np.hstack([*map(range, lengths)])}
    return pd.DataFrame(values, columns=list("abc")).assign(**keys)


def leaves(item, path=""):
    if not isinstance(item, dict | list):
        return {path: item}
    children = item.items() if isinstance(item, dict) else enumerate(item)
    return {k: v for key, child in children for k, v in leaves(child, f"{path}/{key}").items()}


def assert_same_report(found, expected):
    """Every word is the same, and every number up to the rounding of sums in another order."""
    found, expected = (leaves(json.loads(report.to_json())) for report in (found, expected))
    assert found.keys() == expected.keys(), found.keys() ^ expected.keys()
    for path, value in expected.items():
        wanted = pytest.approx(value, rel=1e-5, abs=1e-9) if isinstance(value, float) else value
        assert found[path] == wanted, (path, found[path], value)
