"""Simple generators of series, which a deep generator ought to beat.

Each takes one series as (step,) or (step, column), in anything that `load` takes, and returns
the same kind: a frame for a frame or a file. Columns that hold no numbers are left out.
"""

import inspect
from collections.abc import Callable

from datasim.core.errors import DatasimError
from datasim.core.phrases import listed, shown
from datasim.data.loading import Source
from datasim.tools.keywords import require_known
from datasim.tools.synthesis.series.autoregression import vector_autoregression
from datasim.tools.synthesis.series.surrogates import block_bootstrap, phase_randomisation

__all__ = [
    "GENERATORS",
    "baseline",
    "block_bootstrap",
    "phase_randomisation",
    "vector_autoregression",
]

GENERATORS: dict[str, Callable[..., Source]] = {
    generator.__name__: generator
    for generator in (block_bootstrap, vector_autoregression, phase_randomisation)
}


def baseline(
    real: Source,
    method: str = "vector_autoregression",
    length: int | None = None,
    seed: int = 0,
    **settings: object,
) -> Source:
    """One of the generators, by name."""
    if method not in GENERATORS:
        raise DatasimError(f"method must be {listed(GENERATORS, 'or')}, but it is {shown(method)}.")
    require_known(settings, list(inspect.signature(GENERATORS[method]).parameters)[3:], method)
    return GENERATORS[method](real, length, seed, **settings)
