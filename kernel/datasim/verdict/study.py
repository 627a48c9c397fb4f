"""The datasets of a comparison, loaded, matched and on one scale."""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from datasim.core.errors import DataError
from datasim.core.shape import Array
from datasim.data.cleaning import complete_samples, require_finite
from datasim.data.dataset import Dataset
from datasim.data.keys import Columns
from datasim.data.loading import Source, name_of, opened
from datasim.data.matching import matched, samples_first, spreads
from datasim.data.stored import Stored
from datasim.data.tables import as_table, as_table_like, is_table
from datasim.data.windows import Windowing, hinting_at_series
from datasim.recipe.recipe import Recipe
from datasim.verdict.leaks.copies import CopyFinder
from datasim.verdict.naming import by_name, with_runs
from datasim.verdict.resampling.dependence import Sampled, sampled
from datasim.verdict.resampling.splitting import split
from datasim.verdict.resampling.stretches import FEWEST_SAMPLES


class View:
    """Matched datasets in their own units, and the divisors that put them on one scale."""

    def __init__(self, sides: Sequence[Dataset], count: int, divisors: Array | None) -> None:
        self.real, *self.others = sides[: count + 1]
        self.holdout = sides[-1] if len(sides) > count + 1 else None
        self.divisors = divisors
        self.sampled = functools.cache(sampled)
        self.in_stretches = functools.cache(self._in_stretches)
        self.copies = functools.cache(lambda other: self.copy_finder.find(self.sampled(other)))

    @functools.cached_property
    def copy_finder(self) -> CopyFinder:
        holdout = None if self.holdout is None else self.sampled(self.holdout)
        return CopyFinder(self.sampled(self.real), holdout)

    def scaled(self, data: Dataset) -> Dataset:
        return data if self.divisors is None else data.divided(self.divisors)

    def _in_stretches(self, data: Dataset) -> Sampled:
        side = self.sampled(data)
        return side.with_data(self.scaled(side.data))


class Study:
    """Real data and the datasets to compare with it. Any number of recipes can share one."""

    def __init__(
        self,
        real: Source,
        others: Source,
        window: int | None = None,
        scale: bool = True,
        paired: bool = False,
        holdout: Source = None,
        needs_samples: bool = False,
        entity: Columns | None = None,
        time: Columns | None = None,
    ) -> None:
        """With `needs_samples`, a single series is cut into windows even if none is given."""
        self.scale, self.paired = scale, paired
        windowing = Windowing(window, entity, time)
        source = opened(real, name=name_of(real) or "real")
        if not source.shape.rank:
            raise DataError(f"{source.name} is a single number. Give an array.")
        if windowing.is_asked or (needs_samples and not source.has_samples):
            source, windowing = windowing.cut(source, FEWEST_SAMPLES)
        elif needs_samples and is_table(source) and source.order is None:
            source = hinting_at_series(source)
        self.source = samples_first(source)
        named, self.groups = with_runs(
            by_name(others), 0 if windowing.is_asked else source.shape.rank
        )
        self.names = list(named)
        self._rest = [
            samples_first(opened(other, windowing, name)) for name, other in named.items()
        ]
        if holdout is not None:
            self._rest.append(opened(holdout, windowing, "holdout"))

    @functools.cached_property
    def numbers(self) -> View:
        """The numeric features of the complete samples."""
        real = self.source.numbers_only()
        sides = self._sides(real, lambda other: matched(other.numbers_only(), real))
        sides = [self._cleaned(side) for side in sides]
        return View(sides, len(self.names), spreads(sides[0]) if self.scale else None)

    @functools.cached_property
    def whole(self) -> View:
        """As much as can be compared: for a table every column, with its gaps."""
        if not is_table(self.source):
            return self.numbers
        real = as_table(self.source)
        sides = self._sides(real, lambda other: as_table_like(other, real, self.source))
        # Table blocks standardise what they read.
        return View(sides, len(self.names), None)

    @property
    def is_stored(self) -> bool:
        return any(isinstance(side, Stored) for side in (self.source, *self._rest))

    def view(self, recipe: Recipe) -> View:
        return self.whole if recipe.reads_columns(self.source) else self.numbers

    def halves(self, seed: int) -> tuple["Study", "Study"]:
        """Two studies of the same datasets that share no sample."""
        view, parts = self.whole, []
        for given, side in zip((self.source, *self._rest), (view.real, *view.others), strict=False):
            halves = split(view.sampled(side), 0.5, np.random.default_rng(seed))
            parts.append(
                [given.copy_of_rows(half.original_rows(np.arange(len(half)))) for half in halves]
            )
        first, second = (
            Study(real, dict(zip(self.names, rest, strict=True)), scale=self.scale)
            for real, *rest in zip(*parts, strict=True)
        )
        return first, second

    def _sides(self, real: Dataset, match: Callable[[Dataset], Dataset]) -> list[Dataset]:
        return [real, *map(match, self._rest)]

    def _cleaned(self, dataset: Dataset) -> Dataset:
        if dataset.has_samples and not self.paired:
            return complete_samples(dataset)
        # Leaving out a step or one half of a pair would shift all that follow.
        require_finite(dataset)
        return dataset
