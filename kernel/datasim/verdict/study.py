"""The datasets of a comparison, loaded, matched and on one scale."""

import functools
from collections import Counter
from collections.abc import Mapping

from datasim.core.errors import DataError
from datasim.data.cleaning import complete_samples, require_finite
from datasim.data.dataset import Dataset
from datasim.data.loading import Source, as_dataset, name_of
from datasim.data.matching import matched, samples_first, spreads
from datasim.verdict.dependence import sampled


class Study:
    """Real data and the datasets to compare with it. Any number of recipes can share one."""

    def __init__(
        self,
        real: Source,
        others: Source,
        window: int | None = None,
        scale: bool = True,
        paired: bool = False,
    ) -> None:
        self.paired = paired
        whole = samples_first(as_dataset(real, window, name_of(real) or "real"))
        if not whole.shape.rank:
            raise DataError(f"{whole.name} is a single number. Give an array.")
        self.real = self._cleaned(whole)
        self.others = [
            self._cleaned(matched(as_dataset(source, window, name), whole))
            for name, source in by_name(others).items()
        ]
        if scale:
            divisors = spreads(self.real)
            self.real, *self.others = (side.divided(divisors) for side in (self.real, *self.others))
        self.sampled = functools.cache(sampled)

    def _cleaned(self, dataset: Dataset) -> Dataset:
        if dataset.has_samples and not self.paired:
            return complete_samples(dataset)
        # Leaving out a step or one half of a pair would shift all that follow.
        require_finite(dataset)
        return dataset


def by_name(others: Source) -> dict[str, Source]:
    """One dataset, a list of them or a dict, as a dict with distinct names."""
    if isinstance(others, Mapping):
        named = [(str(name), source) for name, source in others.items()]
    elif isinstance(others, list | tuple) and not _is_nested_numbers(others):
        alone = len(others) == 1
        named = [
            (name_of(source) or ("other" if alone else f"other {at + 1}"), source)
            for at, source in enumerate(others)
        ]
    else:
        named = [(name_of(others) or "other", others)]
    distinct: dict[str, Source] = {}
    uses: Counter[str] = Counter()
    for name, source in named:
        candidate = name
        while candidate in distinct:
            uses[name] += 1
            candidate = f"{name} ({uses[name] + 1})"
        distinct[candidate] = source
    return distinct


def _is_nested_numbers(items: object) -> bool:
    while isinstance(items, list | tuple) and items:
        items = items[0]
    return isinstance(items, int | float)
