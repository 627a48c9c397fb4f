"""A table with all its columns as floats, and other tables with the same columns."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from datasim.core.columns import Column
from datasim.core.errors import DataError
from datasim.core.phrases import listed
from datasim.core.shape import FEATURE, SAMPLE, Axis, Shape
from datasim.data.coding import TableColumns, coded_in_parts, column_names
from datasim.data.dataset import Dataset
from datasim.data.matching import mismatch, places_by_name
from datasim.data.stored import Stored


def is_table(dataset: Dataset) -> bool:
    return dataset.shape.names == (SAMPLE, FEATURE)


def as_table(dataset: Dataset) -> Dataset:
    """Every column but identifiers, with its kind read from its values."""
    if dataset.shape[FEATURE].columns:
        return dataset
    model = dataset.model
    columns = TableColumns(model)
    found = columns.kinds()
    kinds = {name: kind for name, kind in found.items() if kind}
    identifiers = [name for name in found if name not in kinds]
    if not kinds:
        raise DataError(f"{dataset.name} has only identifiers: {listed(identifiers)}. Add data.")
    has_names = bool(model.shape[FEATURE].labels or columns.texts or identifiers)
    features = Axis(FEATURE, len(kinds), tuple(kinds) if has_names else None, tuple(kinds.values()))
    if isinstance(dataset, Stored):
        table, counts = coded_in_parts(dataset, features, list(kinds))
        counted = tuple(map(Column, (kind.kind for kind in kinds.values()), counts))
        table = replace(
            table, shape=Shape((table.shape.axes[0], features._replace(columns=counted)))
        )
    else:
        table = columns.coded(features, list(kinds))
    if model.index is not None:
        table = table.leaving_out(list(model.index.columns), "as the index")
    return table.leaving_out(identifiers, "as identifiers")


def as_table_like(other: Dataset, real: Dataset, source: Dataset) -> Dataset:
    """`other` with the columns of the table `real`, which was made from `source`."""
    if other.shape.axes[1:] == real.shape.axes[1:] and other.shape.axes[1].columns:
        return other
    if not is_table(other):
        raise mismatch(other, real)
    other = other.changed(functools.partial(_with_index, real.feature_names))
    names, real_names, extra = column_names(other.model), column_names(source.model), []
    if _is_unnamed(other.model) or _is_unnamed(source.model):
        if len(names) != len(real_names):
            raise DataError(
                f"Columns without names are matched by position, but {real.name} has "
                f"{len(real_names)} and {other.name} has {len(names)}. Give them the same columns."
            )
        chosen = [names[real_names.index(name)] for name in real.feature_names]
    else:
        places = places_by_name(names, real.feature_names, other.name, real.name)
        chosen = [names[at] for at in places]
        extra = [name for name in names if name not in chosen and name not in real.skipped]
    if isinstance(other, Stored):
        table, _ = coded_in_parts(other, real.shape[FEATURE], chosen)
    else:
        table = TableColumns(other).coded(real.shape[FEATURE], chosen)
    return table.leaving_out(extra, f"because {real.name} lacks them")


def _with_index(wanted: Sequence[str], dataset: Dataset) -> Dataset:
    """With the levels of its index that the real data has as columns."""
    if dataset.index is None:
        return dataset
    names = [name for name in dataset.index if name in wanted and name not in column_names(dataset)]
    texts = pd.concat([dataset.texts, dataset.index[names]], axis=1) if names else dataset.texts
    return replace(dataset, texts=texts)


def _is_unnamed(dataset: Dataset) -> bool:
    if dataset.texts is None:
        return not dataset.shape[FEATURE].labels
    return column_names(dataset) == list(map(str, range(len(dataset.column_order))))
