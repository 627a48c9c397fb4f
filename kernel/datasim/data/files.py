"""Reading each kind of file. Nothing is unpickled."""

import csv
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from datasim.core.errors import DataError
from datasim.core.phrases import listed
from datasim.data.delimited import read_delimited


def _read_npy(path: Path) -> np.ndarray:
    with path.open("rb") as file:
        return np.asarray(np.lib.format.read_array(file, allow_pickle=False))


READERS: dict[str, Callable[[Path], pd.DataFrame | np.ndarray]] = {
    ".csv": read_delimited,
    ".tsv": read_delimited,
    ".txt": read_delimited,
    ".parquet": pd.read_parquet,
    ".npy": _read_npy,
}


def read_file(path: Path) -> pd.DataFrame | np.ndarray:
    """The frame or array in a file, chosen by its ending."""
    if not path.exists():
        raise DataError(f"There is no file {path}. Check its name and folder.")
    suffix = path.suffix.lower()
    if suffix not in READERS:
        raise DataError(
            f"Files must end in {listed(READERS, 'or')}, but this one is {path.name}. "
            "Save it in one of those formats."
        )
    try:
        return READERS[suffix](path)
    except DataError:
        raise
    except UnicodeDecodeError as error:
        raise DataError(f"{path.name} is not UTF-8 text. Save it as CSV UTF-8.") from error
    except (OSError, ValueError, MemoryError, csv.Error) as error:
        raise DataError(
            f"Cannot read {path.name} as {suffix}: {str(error).strip()}. Mend it or save it again."
        ) from error
