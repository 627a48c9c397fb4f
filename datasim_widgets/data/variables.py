"""The datasets among a notebook's variables."""

import itertools
import keyword
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from datasim_widgets.data.offer import Offer

MOST_FROM_ONE_COLLECTION = 50


def variables(namespace: Mapping[str, Any]) -> Iterator[Offer]:
    """The arrays and frames among a notebook's variables, also inside dicts and lists."""
    for name, value in list(namespace.items()):
        if not name.isidentifier() or name.startswith("_") or name in ("In", "Out"):
            continue
        if _is_dataset(value):
            yield Offer(name, name, value, name)
        elif isinstance(value, dict | list | tuple) and len(value) <= MOST_FROM_ONE_COLLECTION:
            for key, item in list(value.items() if isinstance(value, dict) else enumerate(value)):
                if type(key) in (str, int) and _is_dataset(item):
                    code = f"{name}[{key!r}]"
                    yield Offer(code, key if isinstance(key, str) else code, item, code)


def keep_in(namespace: dict[str, Any], value: object, wish: str) -> str:
    """Put `value` in a variable that is not yet in use, and return its name."""
    stem = re.sub(r"\W+", "_", wish, flags=re.ASCII).strip("_")
    if not stem.isidentifier() or keyword.iskeyword(stem) or stem == "datasim":
        stem = f"data_{stem}".rstrip("_")
    names = itertools.chain([stem], (f"{stem}_{number}" for number in itertools.count(2)))
    name = next(name for name in names if namespace.get(name, value) is value)
    namespace[name] = value
    return name


def _is_dataset(value: Any) -> bool:
    kind = type(value).__module__.partition(".")[0], type(value).__name__
    if isinstance(value, np.ndarray | xr.DataArray | pd.Series) or kind == ("dask", "Array"):
        return bool(value.dtype.kind in "biuf" and 1 <= value.ndim <= 3 and value.size > 0)
    return (isinstance(value, pd.DataFrame) or kind == ("polars", "DataFrame")) and all(value.shape)
