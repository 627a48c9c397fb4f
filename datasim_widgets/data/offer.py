"""A dataset that a builder offers, and how to tell that it has changed."""

import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

EXAMPLE = "example: "
MOST_VALUES_WATCHED = 1_000_000
MOST_TEXTS_WATCHED = 20_000


@dataclass(frozen=True, eq=False)
class Offer:
    name: str
    """Distinct among a builder's offers."""
    label: str
    """What results call it."""
    value: Any
    code: str | None = None
    """The Python for it, if the notebook has a name for it."""
    setup: str = ""
    """A line that must come before `code`."""
    path: str | None = None
    stamp: object = None
    """The sizes and times of what was at `path` when it was read."""

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(getattr(self.value, "shape", ()))

    @property
    def columns(self) -> list[str]:
        return [str(name) for name in getattr(self.value, "columns", ())]

    def resembles(self, other: "Offer") -> bool:
        """Whether the two look like versions of the same data."""
        if self.name.startswith(EXAMPLE) != other.name.startswith(EXAMPLE):
            return False
        ours, theirs = ({name.casefold() for name in each.columns} for each in (self, other))
        if ours and theirs:
            return 2 * len(ours & theirs) > max(len(ours), len(theirs))
        return self.sizes[1:] == other.sizes[1:]

    def fingerprint(self) -> object:
        """Changes when the variable is replaced or altered. Large data is checked in part."""
        return id(self.value), self.sizes, self.columns, self.stamp or _checksum(self.value)


def _checksum(value: Any) -> object:
    if getattr(value, "chunks", None) and hasattr(value, "__dask_keys__"):
        # Reading it would compute it. Its keys change with its values.
        return str(value.__dask_keys__())
    checksum = 0
    for part in _watched_parts(value):
        is_text = part.dtype.kind == "O"
        content = repr(part[:MOST_TEXTS_WATCHED].tolist()).encode() if is_text else part.tobytes()
        checksum = zlib.crc32(content, checksum)
    return checksum


def _watched_parts(value: Any) -> list[np.ndarray]:
    is_known = isinstance(value, np.ndarray | xr.DataArray | pd.Series | pd.DataFrame)
    if not (is_known and value.ndim and value.size):
        return []
    some = slice(None, None, -(-value.size // MOST_VALUES_WATCHED))
    if isinstance(value, pd.DataFrame | pd.Series):
        return [column.to_numpy() for _, column in pd.DataFrame(value.iloc[some]).items()]
    longest = int(np.argmax(value.shape))
    return [np.asarray(value[(*[slice(None)] * longest, some)])]
