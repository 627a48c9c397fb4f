"""The datasets that a builder offers."""

import functools
from collections.abc import Mapping
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import xarray as xr

import datasim
from datasim.data.dataset import Dataset

EXAMPLE = "example: "
MOST_FROM_ONE_DICT = 50


class Selection(TypedDict):
    real: str
    others: list[str]
    window: int | None


def kernel_datasets(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """The arrays and frames among a notebook's variables, also inside dicts, then the example."""
    found = {}
    for name, value in list(namespace.items()):
        if name.startswith("_") or name == "Out":
            continue
        if _is_dataset(value):
            found[name] = value
        elif isinstance(value, dict) and len(value) <= MOST_FROM_ONE_DICT:
            found |= {f"{name}[{key!r}]": item for key, item in value.items() if _is_dataset(item)}
    return found | _example()


def first_selection(datasets: Mapping[str, Any]) -> Selection:
    """The variable named real, or else the first, beside those that look comparable."""
    real = "real" if "real" in datasets else next(iter(datasets))
    return {"real": real, "others": comparable(real, datasets)[:2], "window": None}


def comparable(real: str, datasets: Mapping[str, Any]) -> list[str]:
    """The names of the other datasets whose samples have the shape of the real ones."""
    return [
        name
        for name, value in datasets.items()
        if name != real
        and name.startswith(EXAMPLE) == real.startswith(EXAMPLE)
        and sizes(value)[1:] == sizes(datasets[real])[1:]
    ]


def sizes(dataset: Any) -> tuple[int, ...]:
    return dataset.shape.sizes if isinstance(dataset, Dataset) else tuple(dataset.shape)


def _is_dataset(value: object) -> bool:
    if isinstance(value, np.ndarray | xr.DataArray | pd.Series):
        return value.dtype.kind in "biuf" and 1 <= value.ndim <= 3 and value.size > 0
    return isinstance(value, pd.DataFrame) and not value.empty


@functools.cache
def _example() -> dict[str, Any]:
    real, others = datasim.example()
    return {EXAMPLE + name: values for name, values in ({"real": real} | others).items()}
