"""Timing work that happens in another process, which reports its own seconds."""

import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from datasim.cli.app import COMPILING
from timing import LONG_SECONDS, TURNS


def reported_seconds(*works: Callable[[], float]) -> list[float]:
    """The median of what each returns, in turns."""
    turns: list[list[float]] = []
    while len(turns) < TURNS and sum(map(sum, turns)) < LONG_SECONDS:
        turns.append([work() for work in works])
    return [statistics.median(seconds) for seconds in zip(*turns, strict=True)]


@contextmanager
def watching(measure: Callable[[], int], every: float = 0.02) -> Iterator[list[float]]:
    """Gathers the bytes of `measure` as MB, `every` so many seconds, while the block lasts."""
    megabytes: list[float] = []
    has_ended = threading.Event()

    def watch() -> None:
        while not has_ended.wait(every):
            with suppress(psutil.Error):
                megabytes.append(measure() / 1e6)

    threading.Thread(target=watch).start()
    try:
        yield megabytes
    finally:
        has_ended.set()


@dataclass
class Python:
    """A whole Python process. Calling it gives its seconds."""

    arguments: list[str]
    folder: Path
    is_first: bool = False
    """Whether it starts with an empty Numba cache."""
    megabytes: float = 0

    def __call__(self) -> float:
        with tempfile.TemporaryDirectory() as empty:
            seconds, said = self._run({"NUMBA_CACHE_DIR": empty} if self.is_first else {})
        if self.is_first:
            assert COMPILING in said, said
        elif COMPILING in said:
            seconds, _ = self._run({})
        return seconds

    def _run(self, variables: dict[str, str]) -> tuple[float, str]:
        start = time.perf_counter()
        process = psutil.Popen(
            [sys.executable, *self.arguments],
            cwd=self.folder,
            env=os.environ | variables,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
        )
        with watching(lambda: process.memory_info().rss) as megabytes:
            _, said = process.communicate()
        seconds = time.perf_counter() - start
        assert not process.returncode, said
        self.megabytes = max(megabytes)
        return seconds, said
