"""The kinds of column in a table, all of which travel as floats."""

from datetime import UTC, datetime, timedelta
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from datasim.core.phrases import amount

SINGLE_PRECISION = 2e-7
"""Values this near in ratio are one value, stored as float32 on one side."""
SECONDS_A_DAY = 86_400
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Column(NamedTuple):
    """A date is seconds since 1970; a category is a hash of its name; missing is NaN."""

    kind: Literal["number", "flag", "date", "category"] = "number"
    levels: int = 0
    """How many categories the real data has."""

    @property
    def is_ordered(self) -> bool:
        return self.kind != "category"

    def show(self, value: float) -> str:
        """A value of an ordered column, in its own units."""
        if self.kind == "date":
            return f"{EPOCH + timedelta(seconds=value):%Y-%m-%d %H:%M}".removesuffix(" 00:00")
        return amount(value)

    def show_gap(self, gap: float) -> str:
        return f"{amount(gap / SECONDS_A_DAY)} days" if self.kind == "date" else amount(gap)


def commonest(column: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
    """A column's levels and their counts, commonest first, without its gaps."""
    codes, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return codes[order], counts[order]
