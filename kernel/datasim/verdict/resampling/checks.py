"""What a comparison finds and reports as it goes."""

from dataclasses import dataclass, field, replace

from datasim.core.events import Event
from datasim.core.shape import Array
from datasim.verdict.resampling.cells import Cells
from datasim.verdict.resampling.floor import Floor
from datasim.verdict.resampling.joint import joint_p_values
from datasim.verdict.resampling.permutation import Layout


@dataclass(frozen=True)
class Check(Event):
    """One recipe's result on one dataset. It is reported twice: as a bare distance, then whole."""

    dataset: str
    recipe: str
    distance: float
    floor: Floor | None = None
    p_value: float | None = None
    name: str | None = None
    """What the recipe looks at, in a suite."""
    layout: Layout | None = None
    statistics: Array | None = field(default=None, compare=False, repr=False)
    """A row per test statistic: its observed value, then its resamples."""
    cells: Cells | None = field(default=None, compare=False, repr=False)

    def tested(self, statistics: Array, layout: Layout, cells: Cells | None = None) -> "Check":
        p_value = max(joint_p_values([statistics])[0], layout.smallest_p)
        return replace(self, p_value=p_value, layout=layout, statistics=statistics, cells=cells)
