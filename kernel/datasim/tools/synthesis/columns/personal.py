"""Signs in a column's values, whatever its name, that each of them points to one person."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from datasim.core.shape import Array, Indices

CONTACT = re.compile(
    r"[^@\s]+@[^@\s]+\.\w+|(\d{1,3}\.){3}\d{1,3}|[0-9a-fA-F-]{24,}|\+?(?:[ ()-]{0,2}\d){9,15}"
)
SERIAL = re.compile(r"[A-Za-z]{1,8}[-_ #]?\d{5,}|\d{6,}(\.0)?|(?=(.*\d){4})[A-Za-z\d]{8,}")
STREET = re.compile(r"\d{2,6}[A-Za-z]?,? [A-Z][a-z]+ [A-Z][a-z].*")
NAME_WORD = re.compile(r"[^\W\d_]+(['\u2019-][^\W\d_]+)*[.,]?")
TITLE = re.compile(r"^(mr|mrs|ms|miss|dr|prof)\b\.?", re.IGNORECASE)
FEW_LEVELS, SOME_LEVELS = 5, 12
CROWD = 15
LONG_NUMBER = 100_000
CARD_NUMBER = 1e11
"""From here up, lengths may differ."""
MOSTLY = 0.8


def are_contacts(texts: Sequence[str]) -> bool:
    """E-mail and IP addresses, phone numbers and UUIDs."""
    return sum(bool(CONTACT.fullmatch(text)) for text in texts) > len(texts) / 2


def are_serials_or_streets(texts: Sequence[str]) -> bool:
    """Such as AC-102938, or 12 Mill Lane."""
    found = sum(bool(SERIAL.fullmatch(text) or STREET.fullmatch(text)) for text in texts)
    return found > max(FEW_LEVELS, len(texts) / 2)


def are_full_names(texts: Sequence[str]) -> bool:
    """Places and jobs have one word as often as two, or share a word, as in North Region."""
    names = [text for text in texts if _is_full_name(text)]
    words = Counter(word for name in names for word in TITLE.sub("", name).split())
    is_usual = len(names) > max(FEW_LEVELS, MOSTLY * len(texts))
    return is_usual and max(words.values()) < MOSTLY * len(names)


def are_thinly_held(counts: Indices) -> bool:
    """Whether there are many levels, and most records share theirs with only a few others."""
    few = min(CROWD, len(counts) / 3)
    return len(counts) > SOME_LEVELS and counts[counts <= few].sum() > counts.sum() / 2


def are_account_numbers(numbers: Array) -> bool:
    """Whole numbers that are long, of one length and not round, and repeat as no measure would.

    Either they are too far apart to meet by chance, or they leave out hardly any of a run.
    """
    numbers = numbers[~np.isnan(numbers)]
    if not len(numbers) or numbers.min() < LONG_NUMBER:
        return False
    levels = np.unique(numbers)
    span, lengths = np.ptp(levels) + 1, np.log10(levels.clip(max=CARD_NUMBER)).astype(np.int64)
    is_run = len(levels) > max(SOME_LEVELS, MOSTLY * span)
    return bool(
        FEW_LEVELS < len(levels) < MOSTLY * len(numbers)
        and np.bincount(lengths).max() > MOSTLY * len(levels)
        and np.mean(levels % 5 == 0) < MOSTLY
        and (is_run or span > 10 * len(numbers))
    )


def _is_full_name(text: str) -> bool:
    words = text.split()
    is_capitalised = 2 <= len(words) <= 5 and words[0][0].isupper() and words[-1][0].isupper()
    return is_capitalised and all(map(NAME_WORD.fullmatch, words))
