"""The ending of a file's name says in which format it is saved."""

import os
from pathlib import Path

from datasim.core.errors import DatasimError
from datasim.core.phrases import listed


def require_ending(path: str | os.PathLike[str], content: str, *endings: str) -> str:
    """Which of `endings` the name has. `content` says what the file is to hold."""
    ending = Path(path).suffix.lower()
    if ending not in endings:
        raise DatasimError(
            f"A file for {content} must end in {listed(endings, 'or')}, but the name is {path}. "
            "Change it."
        )
    return ending
