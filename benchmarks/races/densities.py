"""The blocks that pool values into a distribution."""

from collections.abc import Iterator

import numpy as np
from statsmodels.nonparametric.kde import KDEUnivariate

from cases import Case
from contests import FEW_SHORT, MANY_SHORT, Inputs, as_columns, blocks


def kde2d(columns: np.ndarray) -> np.ndarray:
    """As a product of two matrices, which is far quicker than SciPy's gaussian_kde."""
    bumps = []
    for column in columns[:2]:
        width = column.std() * len(column) ** (-1 / 6)
        points = np.linspace(column.min() - 3 * width, column.max() + 3 * width, 32)
        bumps.append(np.exp(-0.5 * np.subtract.outer(points / width, column / width) ** 2))
    return bumps[0] @ bumps[1].T


NUMPY = {
    "histogram": lambda columns: [np.histogram(column) for column in columns],
    "hist2d": lambda columns: np.histogram2d(*columns[:2], 5, density=True),
    "quantiles": lambda columns: np.quantile(columns, np.arange(1, 20) / 20, axis=1),
    "kde2d": kde2d,
}
BINNED = {"kde": lambda columns: [KDEUnivariate(column).fit(gridsize=128) for column in columns]}


def cases() -> Iterator[Case]:
    inputs = Inputs([FEW_SHORT, MANY_SHORT])
    yield from blocks("NumPy", NUMPY, inputs, as_columns)
    yield from blocks("statsmodels, approximate", BINNED, inputs, as_columns)
