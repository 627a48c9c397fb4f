"""Time whole comparisons through each interface: python benchmarks/interfaces.py"""

import itertools
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import datasim
from datasim_widgets import Builder
from peers import alarms
from scenarios import series, slide, table
from timing import median_seconds

GAF = "gaf | mean | euclidean"
RNG = np.random.default_rng(0)


def python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


def row(name: str, real: np.ndarray, other: np.ndarray, window: int | None, folder: Path) -> str:
    files = [folder / "real.csv", folder / "other.csv"]
    for values, file in zip((real, other), files, strict=True):
        pd.DataFrame(values).add_prefix("x").to_csv(file, index=False)
    recipe = GAF if window else "corr | euclidean"
    command = partial(
        python, "-m", "datasim", "compare", *files, *(["--window", window] if window else [])
    )
    builder, endings = (
        Builder(real, other, window=window),
        itertools.cycle(["manhattan", "euclidean"]),
    )

    def edit() -> None:
        builder.recipe = recipe.replace("euclidean", next(endings))
        assert builder.report

    cut = [slide(side) if window else side for side in (real, other)]
    compare = partial(datasim.compare, real, other, window=window)
    times = median_seconds(
        partial(compare, recipe=recipe, resamples=0),
        partial(compare, recipe=recipe),
        edit,
        compare,
        command,
        partial(alarms, *cut, RNG),
    )
    return f"| {name} | " + " | ".join(f"{seconds:.3f}" for seconds in times) + " |"


def main() -> None:
    (seconds,) = median_seconds(partial(python, "-c", "import datasim"))
    print(f"import datasim, whole process: {seconds:.2f} s\n")
    print(
        "| data, a side | distance | recipe | builder | suite | command | peers |\n|---"
        + "|--:" * 6
        + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for steps in (500, 3685, 50_000):
            real, other = series(RNG, steps, 6), series(RNG, steps, 6, memory=0.5)
            print(row(f"{steps:,} steps x 6", real, other, 24, Path(folder)), flush=True)
        for rows in (1000, 100_000):
            real, other = table(RNG, rows), table(RNG, rows, coupling=0.3)
            print(row(f"{rows:,} rows x 8", real, other, None, Path(folder)), flush=True)


if __name__ == "__main__":
    main()
