"""The measures that train LightGBM, beside the same fits made directly."""

from collections.abc import Iterator
from functools import partial

import lightgbm
import numpy as np

from cases import SAME_CALL, Case
from contests import SMALL_TABLE, Input, Inputs, measures
from datasim.measures.models import HELD_OUT, MOST_EXPLAINED, QUICK

Rows = np.ndarray
ROUNDS = 30


def fitted(x: Rows, y: Rows, **settings: object) -> lightgbm.Booster:
    same = {"verbose": -1, "num_threads": 1, "min_data_in_leaf": min(20, len(y) // 20)}
    return lightgbm.train(same | QUICK | settings, lightgbm.Dataset(x, y), ROUNDS)


def told_apart(a: Rows, b: Rows) -> list[Rows]:
    x, y = np.vstack([a, b]).reshape(2 * len(a), -1), np.repeat([0, 1], len(a))
    models = [fitted(x[fold::2], y[fold::2], objective="binary") for fold in (0, 1)]
    return [model.predict(x[1 - fold :: 2], num_threads=1) for fold, model in enumerate(models)]


def predictions(*sides: Rows, explained: bool = False) -> list[Rows]:
    held = round(HELD_OUT * len(sides[0]))
    test = sides[0][: min(held, MOST_EXPLAINED) if explained else held, :-1]
    models = [fitted(side[held:, :-1], side[held:, -1]) for side in sides]
    return [model.predict(test, pred_contrib=explained, num_threads=1) for model in models]


LIGHTGBM = {
    "classifier": told_apart,
    "prediction_loss": predictions,
    "shapley_rank": partial(predictions, explained=True),
    "direction_divergence": partial(predictions, explained=True),
}


def cases() -> Iterator[Case]:
    yield from measures("LightGBM", LIGHTGBM, Inputs([SMALL_TABLE, Input((1000, 24))]), SAME_CALL)
    windows = Inputs([Input((1000, 24, 6))])
    yield from measures("LightGBM", {"classifier": told_apart}, windows, SAME_CALL)
