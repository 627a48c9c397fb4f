"""Refusing work that would not fit in memory, before it starts."""

import functools
from pathlib import Path

import psutil

from datasim.core.errors import RecipeError
from datasim.core.phrases import byte_size

CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@functools.cache
def limit() -> int:
    """The most that one step may hold: half the memory of the machine or its container."""
    stated = [path.read_text().strip() for path in map(Path, CONTAINER_LIMITS) if path.is_file()]
    total: int = psutil.virtual_memory().total
    return min([total, *(int(text) for text in stated if text.isdigit())]) // 2


def require(nbytes: int, what: str, position: int | None = None) -> None:
    """Raise unless `what` can have `nbytes`."""
    if nbytes > limit():
        raise RecipeError(
            f"{what} needs {byte_size(nbytes)}, but the limit is {byte_size(limit())} (half the "
            "memory). Make the arrays smaller with size= or select, or put an aggregate such as "
            "mean right after the block that makes them large.",
            position,
        )
