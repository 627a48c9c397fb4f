import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import lfilter

import datasim


def transform(recipe, data):
    """The output of recipe text or a block, as a plain array."""
    return np.asarray(datasim.Recipe(recipe).transform(data))


def check_of(real, other, recipe, **options):
    return datasim.compare(real, other, recipe=recipe, **options).datasets[0].checks[0]


def autoregression(rng, length, memory=0.8, features=2):
    noise = rng.standard_normal((length + 200, features))
    return lfilter([1], [1, -memory], noise, axis=0)[200:]


def sliding(series, steps=24):
    return sliding_window_view(series, steps, axis=0).swapaxes(1, 2)
