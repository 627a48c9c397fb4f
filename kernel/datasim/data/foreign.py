"""Objects of other libraries, as the frames and named arrays that `load` reads."""

from __future__ import annotations

import re
import sys
from typing import TYPE_CHECKING, Any

from datasim.core.shape import FEATURE, SAMPLE, STEP
from datasim.data.dask_collections import is_dask

if TYPE_CHECKING:
    import xarray as xr

AXIS_NAMES = {
    STEP: re.compile(r"(?i)(t|step|date|(date)?time[\W_]?(step|stamp|point)?)s?"),
    FEATURE: re.compile(r"(?i)(feature|var|variable|channel|col|column|sensor|signal)s?"),
    SAMPLE: re.compile(r"(?i)(sample|row|obs|observation|case|batch|instance|id|entity|subject)s?"),
}


def familiar(source: Any) -> Any:
    """Polars, Arrow and Dask objects as pandas's or NumPy's, and `with_our_axes`."""
    library = type(source).__module__.partition(".")[0]
    if library == "polars" and hasattr(source, "collect"):
        source = source.collect()
    if library in ("polars", "pyarrow") and hasattr(source, "to_pandas"):
        return source.to_pandas()
    return source.compute() if is_dask(source) else with_our_axes(source)


def with_our_axes(source: Any) -> Any:
    """xarray's objects with their axes under our names; any other as it is."""
    if _is_xarray(source, "Dataset"):
        is_table = len(source.dims) < 2
        source = source.to_dataframe() if is_table else _stacked(source)
    return _renamed(source) if is_named_array(source) else source


def is_named_array(source: object) -> bool:
    return _is_xarray(source, "DataArray")


def _is_xarray(source: object, kind: str) -> bool:
    """Without importing xarray, which is slow. Whoever holds its objects has done so."""
    return isinstance(source, getattr(sys.modules.get("xarray"), kind, ()))


def _stacked(variables: xr.Dataset) -> xr.DataArray:
    return variables.to_dataarray(FEATURE).transpose(..., FEATURE)


def _renamed(array: xr.DataArray) -> xr.DataArray:
    """Axes such as (id, time, channel) as (sample, step, feature). Others keep their names."""
    dims = list(map(str, array.dims))
    roles: dict[str, str | None] = {}
    for role, name in AXIS_NAMES.items():
        fitting = (dim for dim in dims if dim not in roles.values() and name.fullmatch(dim))
        roles[role] = role if role in dims else next(fitting, None)
    names = {dim: role for role, dim in roles.items() if dim}
    unknown = [dim for dim in dims if dim not in names]
    if array.ndim > 3 or (unknown and roles[STEP] in (None, STEP)):
        return array
    vacant = [role for role in (SAMPLE, FEATURE) if not roles[role]]
    names |= dict(zip(unknown, vacant[len(vacant) - len(unknown) :], strict=True))
    if all(dim == role for dim, role in names.items()):
        return array
    if (time := roles[STEP]) and time in array.indexes:
        array = array.sortby(time)
    array = array.drop_vars([role for dim, role in names.items() if dim != role], errors="ignore")
    return array.rename(names).transpose(SAMPLE, STEP, FEATURE, missing_dims="ignore")
