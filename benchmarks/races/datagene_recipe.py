"""DataGene's first recipe, beside the libraries that it calls."""

from collections.abc import Iterator
from functools import partial

import esig
import numpy as np
import tensorly.decomposition
from pyts.image import GramianAngularField, RecurrencePlot
from sklearn.decomposition import PCA

from cases import RNG, Case, stock_windows
from datasim.datagene import transform

FIRST_RECIPE = (
    transform.mrp_encode_3_to_4,
    transform.mps_decomp_4_to_2,
    transform.gaf_encode_2_to_3,
    transform.tucker_decomp_3_to_2,
    transform.qr_decomp_2_to_2,
    transform.pca_decomp_2_to_1,
    transform.sig_encode_1_to_2,
)


def first_recipe(windows: np.ndarray) -> object:
    arrays = [windows]
    for step in FIRST_RECIPE:
        arrays = step(arrays)
    return arrays[0]


def first_recipe_by_peers(windows: np.ndarray) -> object:
    """In one call of pyts for all rows, which is quicker than DataGene's call for each step."""
    count, steps, features = windows.shape
    plots = RecurrencePlot(threshold="point", percentage=60).transform(
        windows.reshape(-1, features)
    )
    ranks = [1, 1, min(5, features**2), features, 1]
    core = tensorly.decomposition.tensor_train(plots.reshape(count, steps, features, -1), ranks)[3]
    fields = GramianAngularField().transform(core[..., 0])
    core = tensorly.decomposition.tucker(fields, [1, features, min(5, features)]).core[0]
    scores = PCA(1).fit_transform(np.linalg.qr(core, mode="r"))[:, 0]
    kept, width = len(scores) - len(scores) // 4, len(scores) // 2
    doubled = np.column_stack([np.linspace(0, 1, kept), scores[:kept]]).repeat(2, axis=0)
    path = np.column_stack([doubled[1:], doubled[:-1, 1]])
    return [esig.stream2sig(path[2 * i : 2 * (i + width) - 1], 2) for i in range(kept - width + 1)]


def cases() -> Iterator[Case]:
    for x in (stock_windows(), RNG.random((2, 10, 4))):
        size, peers = " x ".join(map(str, x.shape)), partial(first_recipe_by_peers, x)
        yield Case("DataGene's first", size, "pyts, tensorly", partial(first_recipe, x), peers)
