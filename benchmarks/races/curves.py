"""The distances between curves."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import scipy.stats
import similaritymeasures
from dtaidistance import dtw

from cases import Case, measuring, walks

CURVES = {
    "area": similaritymeasures.area_between_two_curves,
    "curve_length": similaritymeasures.curve_length_measure,
    "pcm": similaritymeasures.pcm,
    "frechet": similaritymeasures.frechet_dist,
    "mad": similaritymeasures.mae,
}


def cases() -> Iterator[Case]:
    x = np.linspace(1, 9, 100)
    bells = [np.column_stack([x, scipy.stats.norm.pdf(x, *fit)]) for fit in ((5, 1), (5.3, 1.2))]
    for size, (a, b) in {"100, densities": bells, "1000, walks": 100 + walks(2, 1000, 2)}.items():
        for name, peer in CURVES.items():
            case = measuring(name, a, b, "similaritymeasures", partial(peer, a, b), paired=True)
            yield case._replace(size=size)
    for length in (200, 5000):
        a, b = walks(2, length)
        yield measuring("dtw", a, b, "dtaidistance", partial(dtw.distance_fast, a, b))
