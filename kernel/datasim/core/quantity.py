"""What one cell of a block's output means, for findings in plain words."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from datasim.core.phrases import amount
from datasim.core.shape import Array


@dataclass(frozen=True)
class Cell:
    """A position on each named axis, and the names behind category codes."""

    at: Mapping[str, int]
    level_names: Mapping[float, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Quantity:
    phrase: str = "value"
    """A singular noun, such as "lag-1 autocorrelation". Later blocks build on it."""
    features: tuple[str, ...] = ()
    show: Callable[[float], str] = amount
    """Turns the cell's mean, or `statistic`, into text in the data's own units."""
    statistic: Callable[[Array], float] | None = None
    """What to quote in place of the cell's mean, from the block's input."""
    columns: tuple[int, ...] = ()
    """The one or two columns of the block's input to draw, if any."""
    role: Literal["primary", "magnitude", "secondary"] = "primary"
    """A magnitude is quoted as a square and judged by ratio. A secondary quantity also moves when
    a primary one of its features does, and is then not worth a finding."""

    def within(self, noun: str) -> str:
        """`noun` applied to this quantity: "spread", or "spread of the change"."""
        return noun if self.phrase == "value" else f"{noun} of the {self.phrase}"
