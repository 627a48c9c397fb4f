"""Refusing the keywords that a method does not take."""

from collections.abc import Collection, Iterable

from datasim.core.errors import DatasimError
from datasim.core.phrases import listed, suggestion


def require_known(given: Iterable[str], known: Collection[str], owner: str, hint: str = "") -> None:
    if unknown := [name for name in given if name not in known]:
        raise DatasimError(
            f"{owner} has no setting {listed(unknown, 'or')}; it has {listed(known) or 'none'}."
            f"{suggestion(unknown[0], known)}{hint}"
        )
