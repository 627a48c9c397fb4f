"""Numbers written with decimal commas or thousands separators."""

import numpy as np
import pandas as pd

from datasim.core.errors import DataError
from datasim.core.phrases import shown
from datasim.core.shape import Array

SPACES = " \u00a0\u202f'"
DECIMAL_COMMA = rf"[-+]?(?:\d{{1,3}}(?:[.{SPACES}]\d{{3}})+|\d*)(?:,\d+)?(?:[eE][-+]?\d+)?"
DECIMAL_POINT = rf"[-+]?(?:\d{{1,3}}(?:[,{SPACES}]\d{{3}})+|\d*)(?:\.\d*)?(?:[eE][-+]?\d+)?"
TRUTHS = {"false": 0.0, "true": 1.0}
MOSTLY = 0.8
"""A column with a larger share of numbers is a column of numbers with mistakes in it."""


def numbers_in_text(column: pd.Series, where: str, decimal_comma: bool = False) -> Array | None:
    """The column as floats, or None if it is text. `decimal_comma` settles what 1.234 means."""
    text = column.astype("string").str.strip()
    text = text.mask(text == "")
    present = text.dropna()
    if len(present) and present.iloc[:100].str.lower().isin(TRUTHS).all():
        truths = text.str.lower().map(TRUTHS)
        return np.asarray(truths, np.float64) if truths.count() == len(present) else None
    if not present.iloc[:100].str.fullmatch(f"{DECIMAL_POINT}|{DECIMAL_COMMA}").any():
        return None
    has_digit = present.str.contains(r"\d")
    as_point = present.str.fullmatch(DECIMAL_POINT) & has_digit
    as_comma = present.str.fullmatch(DECIMAL_COMMA) & has_digit
    if max(as_point.sum(), as_comma.sum()) <= MOSTLY * len(present):
        return None
    if as_comma.all() and (decimal_comma or not as_point.all()):
        plain = text.str.replace(f"[.{SPACES}]", "", regex=True).str.replace(",", ".")
    elif as_point.all():
        with_comma = present[present.str.contains(",")]
        if as_comma.all() and len(with_comma):
            raise DataError(
                f"{where} has {shown(with_comma.iloc[0])}, whose comma may mark decimals or "
                "thousands. Save the numbers with a decimal point and no thousands separator."
            )
        plain = text.str.replace(f"[,{SPACES}]", "", regex=True)
    else:
        odd = present[~(as_point if as_point.sum() >= as_comma.sum() else as_comma)]
        raise DataError(
            f"{where} holds numbers, but also {shown(odd.iloc[0])}. Correct that value, leave "
            "it empty if it is missing, or remove a second header row."
        )
    return np.asarray(plain.fillna("nan").to_numpy(object), dtype=np.float64)
