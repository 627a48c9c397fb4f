"""SDV's four methods with their own defaults and detected metadata.

The fits take long, so each sample of the study is kept in build/. Delete them to redo it.
"""

import warnings
from pathlib import Path

import pandas as pd

from synthesis_tables import halves

FOLDER = Path(__file__).parents[1] / "build" / "sdv-samples"
METHODS = ("GaussianCopula", "TVAE", "CTGAN", "CopulaGAN")


def peer_sample(table: str, method: str) -> pd.DataFrame:
    path = FOLDER / f"{table}-{method}.parquet"
    if not path.exists():
        import torch

        FOLDER.mkdir(parents=True, exist_ok=True)
        torch.set_num_threads(1)
        torch.manual_seed(0)
        with warnings.catch_warnings(action="ignore"):
            sdv_sample(halves(table)[0], method).to_parquet(path)
    return pd.read_parquet(path)


def sdv_sample(real: pd.DataFrame, method: str) -> pd.DataFrame:
    from sdv import single_table
    from sdv.metadata import Metadata

    metadata = Metadata.detect_from_dataframes({"table": real})
    model = getattr(single_table, f"{method}Synthesizer")(metadata)
    model.fit({"table": real})
    return model.sample(len(real))["table"]
