"""Distances that read cells as amounts, and ask how much of them two arrays share."""

import numpy as np

from datasim.core.shape import Array
from datasim.measures.cell_sums import amounts
from datasim.measures.pointwise import Pointwise, ratio


class Overlap(Pointwise, base=True):
    family = "Overlap"
    range = (0.0, 1.0)


class Intersection(Overlap):
    """The share of the real amounts that the other array lacks.

    If there are negative values, both arrays are first raised by the lowest.

    Formula: 1 - Σ min(a, b) / Σ a
    Source: Swain and Ballard, Color indexing, 1991.
    Example: histogram | intersection
    """

    is_symmetric = False

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        _, left, right, left_alone, _ = amounts(lefts, rights)
        return ratio(left_alone, left, np.sign(right))


class Kulczynski(Overlap):
    """The mean of the two arrays' shares that the other lacks.

    If there are negative values, both arrays are first raised by the lowest.

    Formula: 1 - (Σ min(a, b) / Σ a + Σ min(a, b) / Σ b) / 2
    Source: Legendre and Legendre, Numerical ecology, 2012.
    Example: var | kulczynski
    """

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        _, left, right, left_alone, right_alone = amounts(lefts, rights)
        return (
            ratio(left_alone, left, np.sign(right)) + ratio(right_alone, right, np.sign(left))
        ) / 2


class Bray(Overlap):
    """The share of all the amounts that is not common to both arrays.

    It equals braycurtis, except that both arrays are first raised by the lowest negative value.

    Formula: 1 - 2 Σ min(a, b) / (Σ a + Σ b)
    Source: Legendre and Legendre, Numerical ecology, 2012.
    Example: mean | bray
    """

    def between_rows(self, lefts: Array, rights: Array) -> Array:
        _, left, right, left_alone, right_alone = amounts(lefts, rights)
        return ratio(left_alone + right_alone, left + right)
