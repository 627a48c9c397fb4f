"""What a saved model is made of."""

import os
from typing import Any

import numpy as np

from datasim.core.events import finished
from datasim.tools.synthesis import storage
from datasim.tools.synthesis.barrier import Barrier
from datasim.tools.synthesis.choosing import Trial
from datasim.tools.synthesis.columns import fields, grid, marginals, quantiles, schema
from datasim.tools.synthesis.methods import copula, networks, nodes, steps, terms, trees
from datasim.tools.synthesis.model import Model
from datasim.tools.synthesis.profiles import Profile
from datasim.tools.synthesis.rules import classes, formulas, rulebook
from datasim.tools.synthesis.summary import Summary

ROWS_TRIED = 1000
CLASSES = (
    *(Model, Barrier, Summary, Trial, Profile, schema.Schema),
    *(fields.Numbers, fields.Dates, fields.Levels, fields.Labels),
    *(marginals.Marginal, quantiles.Quantiles, grid.Grid),
    *(rulebook.Rulebook, formulas.Formula, classes.Lookup, classes.Exclusion),
    *(trees.Trees, trees.ColumnTrees, steps.Step, steps.Line, terms.Term, nodes.Tree),
    *(copula.Copula, networks.Network, networks.Layer, networks.Output),
)
"""Their names and fields are the format: a change to them needs a new version."""


def save(
    path: str | os.PathLike[str], options: dict[str, Any], model: Model, summary: Summary
) -> None:
    storage.write(path, (options, model, summary))


def load(path: str | os.PathLike[str]) -> tuple[dict[str, Any], Model, Summary]:
    """The options, the model and its summary, which are tried out before they are trusted."""
    content = storage.read(path, CLASSES)
    try:
        options, model, summary = content
        rng = np.random.default_rng(0)
        model.schema.decoded(finished(model.drawing(ROWS_TRIED, rng)), rng)
        summary.to_json()
        list(summary.parts())
        return dict(options), model, summary
    except storage.DAMAGE as error:
        raise storage.damaged(path, error) from error
