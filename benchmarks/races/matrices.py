"""The distances between matrices and between images."""

from collections.abc import Iterator
from functools import partial

import imagehash
import numpy as np
import scipy.spatial
import scipy.stats
import skbio.stats.distance
from PIL import Image
from scipy.spatial import distance
from skimage.metrics import structural_similarity
from sklearn.linear_model import LinearRegression

import datasim
from cases import RNG, SAME_CALL, Case
from contests import Input, Inputs, measures

Matrix = np.ndarray
MATRICES = Inputs([Input((100, 24)), Input((3000, 24))])
SCIPY = {
    "procrustes": scipy.spatial.procrustes,
    "directed_hausdorff": distance.directed_hausdorff,
    "pearson_rho": scipy.stats.pearsonr,
}


def images(a: Matrix, b: Matrix) -> list[Image.Image]:
    low, high = min(a.min(), b.min()), max(a.max(), b.max())
    return [Image.fromarray(np.uint8((side - low) * (255 / (high - low)) + 0.5)) for side in (a, b)]


def phash(a: Matrix, b: Matrix) -> int:
    first, second = map(imagehash.phash, images(a, b))
    return first - second


def image_histogram(a: Matrix, b: Matrix) -> float:
    return float(np.linalg.norm(np.subtract(*(image.histogram() for image in images(a, b)))))


def cases() -> Iterator[Case]:
    yield from measures("SciPy", SCIPY, MATRICES)
    rda = {"rda(components=24)": lambda a, b: LinearRegression().fit(a, b).score(a, b)}
    yield from measures("scikit-learn", rda, MATRICES)
    ssim = {"ssim": partial(structural_similarity, data_range=1)}
    yield from measures("scikit-image", ssim, MATRICES)
    yield from measures("Pillow", {"image_histogram": image_histogram}, MATRICES)
    yield from measures("imagehash", {"phash": phash}, MATRICES, SAME_CALL)
    for items in (24, 500):
        a, b = (distance.cdist(p, p) for p in RNG.standard_normal((2, items, 3)))
        ours = partial(datasim.measures.mantel().p_value, a, b, 999, 0)
        theirs = partial(
            skbio.stats.distance.mantel, *map(skbio.stats.distance.DistanceMatrix, (a, b))
        )
        yield Case("`mantel`, 999 permutations", str(items), "scikit-bio", ours, theirs)
