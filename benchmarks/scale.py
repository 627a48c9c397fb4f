"""Time and peak memory on large data: python benchmarks/scale.py [PATTERN]

Each comparison runs in a process of its own. The other data is 5% larger in one feature, so that
there are findings to explain. The files take 5 GB of the temporary folder.
"""

import re
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

import datasim
from scenarios import series, table

MILLION = 1_000_000
PART = 50_000
GAF = "gaf | mean | euclidean"


def scaled(values: np.ndarray, side: int) -> np.ndarray:
    values[..., 0] *= 1 + 0.05 * side
    return values


def steps(side: int, count: int, _: Path) -> np.ndarray:
    return scaled(series(np.random.default_rng(side), count + 23, 6), side)


def entities(side: int, count: int, folder: Path) -> pd.DataFrame:
    frame = pd.DataFrame(steps(side, count * 1023 // 1000 - 23, folder)).add_prefix("x")
    return frame.assign(id=np.arange(len(frame)) // 1023)


def windows(side: int, part: int, count: int = PART) -> np.ndarray:
    noise = np.random.default_rng([side, part]).standard_normal((count, 24, 6))
    return scaled(noise.cumsum(axis=1), side)


def array_file(dtype: type, side: int, count: int, folder: Path) -> Path:
    path = folder / f"{side} {count} {dtype.__name__}.npy"
    if not path.exists():
        np.lib.format.open_memmap(path, "w+", dtype, (count, 24, 6))
        for part, start in enumerate(range(0, count, PART)):
            rows = np.load(path, "r+")[start : start + PART]
            rows[:] = windows(side, part, len(rows))
    return path


def parquet_folder(side: int, count: int, folder: Path) -> Path:
    path, rng = folder / f"{side} {count}.parquet", np.random.default_rng(side)
    if not path.exists():
        path.mkdir()
        for part in range(0, count, 10 * PART):
            rows = min(10 * PART, count)
            frame = pd.DataFrame(scaled(table(rng, rows, 7), side)).add_prefix("x")
            frame.assign(kind=rng.choice(list("abcde"), rows)).to_parquet(path / f"{part}.parquet")
    return path


def dask_array(side: int, count: int, folder: Path) -> object:
    import dask
    import dask.array

    path = array_file(np.float64, side, count, folder)
    read = dask.delayed(lambda start: np.array(np.load(path, "r")[start : start + PART]))
    shape = (min(PART, count), 24, 6)
    parts = [dask.array.from_delayed(read(at), shape, float) for at in range(0, count, PART)]
    return dask.array.concatenate(parts)


def dask_frame(side: int, count: int, folder: Path) -> object:
    import dask.dataframe

    return dask.dataframe.read_parquet(parquet_folder(side, count, folder))


Maker = Callable[[int, int, Path], object]
CASES: list[tuple[str, Maker, int, str | None]] = [
    *(
        (f"windows of 24 x 6, {kind}", make, MILLION, recipe)
        for kind, make in {
            "cut from a series": steps,
            "cut from 1,000 entities": entities,
            "a float64 .npy file": partial(array_file, np.float64),
            "a float32 .npy file": partial(array_file, np.float32),
            "a Dask array": dask_array,
        }.items()
        for recipe in (None, GAF)
    ),
    ("rows x 8, partitioned Parquet", parquet_folder, 10 * MILLION, None),
    ("rows x 8, a Dask frame", dask_frame, 10 * MILLION, None),
]


def gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


def row(kind: str, make: Maker, count: int, recipe: str | None, folder: Path) -> str:
    client = None
    if "Dask" in kind:
        from distributed import Client

        client = Client(n_workers=2, threads_per_worker=1, dashboard_address=None)
    for size in (5000, count):  # The first run loads the kernels.
        sides = [make(side, size, folder) for side in range(2)]
        start = time.perf_counter()
        datasim.compare(*sides, window=24 if "cut" in kind else None, recipe=recipe)
    seconds, memory = time.perf_counter() - start, f"{gigabytes():.2f}"
    if client:
        memory += f", and {max(client.run(gigabytes).values()):.2f} a worker"
        client.shutdown()
    checks = f"`{recipe}`".replace("|", "\\|") if recipe else "default suite"
    return f"| {count:,} {kind} | {checks} | {seconds:.1f} | {memory} |"


if __name__ == "__main__":
    print("| data, a side | checks | seconds | peak GB |\n|---|---|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for case in CASES:
            if re.search("".join(sys.argv[1:]), f"{case[0]} {case[3] or 'suite'}"):
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    print(pool.submit(row, *case, Path(folder)).result(), flush=True)
