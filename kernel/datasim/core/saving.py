"""Writing a file whole or not at all."""

import os
import uuid
from pathlib import Path

from datasim.core.errors import DatasimError


def save_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text; a failure leaves any earlier file as it was."""
    target = Path(path).expanduser().resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.tmp")
    try:
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise DatasimError(
            f"Cannot write {path}: {error.strerror}. Choose a file in a folder you can write to."
        ) from error
