"""Names for the datasets to compare, and for the runs of each generator."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from datasim.core.errors import DataError
from datasim.core.phrases import listed
from datasim.data.files import READERS
from datasim.data.loading import Source, name_of
from datasim.data.parquet import is_partitioned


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
    return _distinct(named)


def with_runs(
    named: dict[str, Source], rank: int
) -> tuple[dict[str, Source], dict[str, list[str]]]:
    """Each run of a generator as a dataset of its own, and each generator's runs by name."""
    entries = [
        (name, f"{name}/{run}" if run else name, source)
        for name, given in named.items()
        for run, source in (_runs_in(given, rank) or {"": given}).items()
    ]
    datasets = _distinct([(label, source) for _, label, source in entries])
    groups: dict[str, list[str]] = {}
    for (name, _, _), label in zip(entries, datasets, strict=True):
        groups.setdefault(name, []).append(label)
    return datasets, groups if len(groups) < len(datasets) else {}


def _runs_in(given: Source, rank: int) -> dict[str, Source]:
    """The datasets in a folder, list or dict; none in a single dataset of this `rank`."""
    folder = Path(given).expanduser() if isinstance(given, str | os.PathLike) else None
    if folder and folder.is_dir() and not is_partitioned(folder):
        files = sorted(folder.glob("[!.~]*"))
        runs = [file for file in files if file.suffix.lower() in READERS]
        if not runs:
            raise DataError(
                f"A folder of runs needs files that end in {listed(READERS, 'or')}, but {given} "
                "has none. Name another folder, or a file."
            )
        return by_name(runs)
    if isinstance(given, Mapping):
        return by_name(given)
    if not isinstance(given, list | tuple) or _is_nested_numbers(given):
        return {}
    if all(isinstance(part, np.ndarray) and part.ndim == rank - 1 for part in given):
        return {}  # The samples of one dataset.
    return _distinct([(name_of(run) or str(at + 1), run) for at, run in enumerate(given)])


def _distinct(named: list[tuple[str, Source]]) -> dict[str, Source]:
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
