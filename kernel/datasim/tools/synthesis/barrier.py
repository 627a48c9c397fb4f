"""Keeping exact copies of real rows out of the output, without keeping those rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from datasim.core.shape import Array, Hashes, Mask
from datasim.data.hashing import row_hashes
from datasim.tools.synthesis.columns.marginals import Marginal
from datasim.tools.synthesis.columns.schema import Reading

CROWD = 5
"""A row that this many records share points to none of them."""
BARRED_SHARE = 1 / 8
MOST_TWINS = 0.08


@dataclass(frozen=True, eq=False)
class Barrier:
    """Bars an eighth of all possible rows, chosen by hash so that every rare real one is in it.

    A saved model therefore lists no real row, and a barred one is most likely not real.
    """

    slots: Mask
    common: Hashes

    @classmethod
    def of(cls, real: Reading, rng: np.random.Generator) -> "Barrier | None":
        """None where rows often coincide by chance: there, the holes would show the real rows."""
        marginals = real.schema.marginals
        hashes, counts = np.unique(
            _hashes(real.values[:, real.is_record], marginals), return_counts=True
        )
        is_rare = counts < CROWD
        if np.sum(counts == 1) <= (1 - MOST_TWINS) * max(counts[is_rare].sum(), CROWD):
            return None
        # An odd size lets every bit of a hash count.
        slots = np.zeros(int(len(hashes) / BARRED_SHARE) | 1, bool)
        slots[hashes[is_rare] % np.uint64(len(slots))] = True
        free = rng.permutation(np.flatnonzero(~slots))
        slots[free[: len(hashes) - slots.sum()]] = True
        return cls(slots, hashes[~is_rare])

    def admits(
        self, columns: Array, marginals: Sequence[Marginal], rng: np.random.Generator
    ) -> Mask:
        hashes = _hashes(columns, marginals)
        # Common rows are thinned alike, so that their share stays as it was.
        is_lucky = rng.random(len(hashes)) >= BARRED_SHARE
        is_free = ~self.slots[hashes % np.uint64(len(self.slots))]
        return np.where(np.isin(hashes, self.common), is_lucky, is_free)


def _hashes(columns: Array, marginals: Sequence[Marginal]) -> Hashes:
    rounded = [marginal.grid.rounded(c) for marginal, c in zip(marginals, columns, strict=True)]
    rows = np.column_stack(rounded) + 0.0
    rows[np.isnan(rows)] = np.inf
    return row_hashes(rows.view(np.uint64))
