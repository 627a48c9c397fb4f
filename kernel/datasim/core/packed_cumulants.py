"""Cumulants of all orders up to one, packed as `Multisets` says.

The moment of a tuple is the sum, over the parts that hold its last index, of the part's cumulant
times the moment of the rest.
"""

import numpy as np

from datasim.core.compiled import kernel, plain
from datasim.core.events import Run
from datasim.core.mixed_moments import central_moments
from datasim.core.moments import mean_and_variance
from datasim.core.multisets import Multisets, multisets
from datasim.core.shape import Array, Indices

HIGHEST_ORDER = 8
ROWS_FOR_ORIGIN = 200


def packed_cumulants(rows: Array, order: int) -> Run[Array]:
    """Those of the columns of a matrix, with moments divided by the number of rows."""
    rows, sets = plain(rows), multisets(rows.shape[1], order)
    # Any point amid the rows keeps the digits, so the mean needs no pass of its own.
    origin = mean_and_variance(rows[:: 1 + len(rows) // ROWS_FOR_ORIGIN])[0]
    moments = yield from central_moments(rows, origin, order)
    cumulants = cumulants_of(moments[:, np.newaxis], sets)[:, 0]
    cumulants[sets.span(1)] += origin
    return cumulants


def mixed(cumulants: Array, shares: Array, sets: Multisets) -> Array:
    """For each row of `shares`, the cumulants of that mixture of the stacked `cumulants`."""
    # Moments about a point within the data keep their digits, and constants stay exact.
    means, parts = sets.span(1), np.array(cumulants.T, order="C")
    origin = cumulants[0, means] + shares[0] @ (cumulants[:, means] - cumulants[0, means])
    parts[means] -= origin[:, np.newaxis]
    moments = parts.copy()
    moments[0] = 1.0
    _add_splits(moments, 1.0, parts, moments, *sets)
    mixtures = cumulants_of(moments @ shares.T, sets).T
    mixtures[:, means] += origin
    return mixtures


def cumulants_of(moments: Array, sets: Multisets) -> Array:
    """From packed moments about any point, one column a dataset. Means are from that point."""
    moments = plain(moments)
    cumulants = moments.copy()
    cumulants[0] = 0.0
    _add_splits(cumulants, -1.0, cumulants, moments, *sets)
    return cumulants


@kernel
def _add_splits(
    totals: Array,
    sign: float,
    cumulants: Array,
    moments: Array,
    starts: Indices,
    parents: Indices,
    lasts: Indices,
    grown: Indices,
) -> None:
    """`totals` is one of the other two, each column a dataset: low orders feed the high ones.

    Tuples that differ in their last index alone stand side by side, and are done together.
    """
    sums, of_parts, datasets = totals.ravel(), cumulants.ravel(), totals.shape[1]
    for order in range(1, len(starts) - 2):
        parts = np.zeros(1 << order, np.int64)
        for stem in range(starts[order], starts[order + 1]):
            shorter, last = stem, lasts[stem]
            # Bit b of a part's number says whether it holds the b-th index from the end.
            for bit in range(order):
                for part in range(1 << bit):
                    parts[part + (1 << bit)] = grown[parts[part], lasts[shorter]]
                shorter = parents[shorter]
            length = (grown.shape[1] - last) * datasets
            own = sums[grown[stem, last] * datasets :][:length]
            for part in range(len(parts) - 1):
                inside = of_parts[grown[parts[part], last] * datasets :]
                outside = moments[parts[len(parts) - 1 - part]]
                if datasets == 1:
                    for at in range(length):
                        own[at] += sign * outside[0] * inside[at]
                else:
                    for start in range(0, length, datasets):
                        into, factors = own[start:], inside[start:]
                        for at in range(datasets):
                            into[at] += sign * outside[at] * factors[at]
