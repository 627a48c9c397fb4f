"""The cells that differ, in plain words and the data's own units."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from datasim.core.events import finished
from datasim.core.phrases import listed
from datasim.core.quantity import Cell, Quantity
from datasim.core.shape import FEATURE, SAMPLE, STEP, Array
from datasim.data.dataset import Dataset
from datasim.data.hashing import some_samples
from datasim.recipe.chunking import chunk_size
from datasim.recipe.distance import moments_stage
from datasim.recipe.execution import execute
from datasim.recipe.learning import taught
from datasim.recipe.recipe import Recipe
from datasim.recipe.stages import apply
from datasim.recipe.summaries import summarise
from datasim.verdict.explaining import pictures
from datasim.verdict.explaining.findings import Finding, size_word
from datasim.verdict.explaining.pictures import Picture
from datasim.verdict.resampling.checks import Check

MOST_PER_CHECK = 6
CELLS_EXAMINED = 1000
ALIKE = 0.7
ORDERED_AXES = ("lag", "band", STEP)


class CellReader:
    """Reads the cells of a recipe that ends in `shift`, on the unscaled data."""

    def __init__(self, check: Check, real: Dataset, other: Dataset, was_scaled: bool) -> None:
        assert check.cells
        self._found_means = None if was_scaled else list(check.cells.means)
        self.check, self.sizes, self.sides = check, check.cells.sizes, (real, other)
        self._signed = np.copysign(self.sizes + 1e-300, check.cells.means[1] - check.cells.means[0])
        self.plan = Recipe(check.recipe).plan(real.shape)
        self.stages = finished(taught(self.plan.stages, self.sides))
        self.shape = self.plan.result.without(SAMPLE)
        self.level_names = {**other.level_names, **real.level_names}

    def quantity(self, index: int) -> Quantity:
        at = self._position(index)
        features = (self.shape[FEATURE].label(at[FEATURE]),) if FEATURE in at else ()
        quantity = Quantity(features=features)
        for stage in self.stages:
            quantity = stage.block.quantity(quantity, Cell(at, self.level_names), stage.before)
        unsaid = [f"{name} {at[name]}" for name in at if name.startswith((STEP, "component"))]
        phrase = f"mean {quantity.phrase} at {listed(unsaid)}" if unsaid else quantity.phrase
        return replace(quantity, phrase=phrase)

    def findings(self, indices: Sequence[int], p_value: float | None) -> list[Finding]:
        """The largest cell of each set of features. Features that differ alike share a finding."""
        seen: set[frozenset[str]] = set()
        leaders: list[tuple[int, Quantity, list[str]]] = []
        for index in sorted(indices, key=lambda index: -self.sizes[index])[:CELLS_EXAMINED]:
            quantity = self.quantity(index)
            if frozenset(quantity.features) in seen:
                continue
            seen.add(frozenset(quantity.features))
            for leader, leading, followers in leaders:
                same = len(quantity.features) == 1 and quantity.phrase == leading.phrase
                if same and self._signed[index] / self._signed[leader] > ALIKE:
                    followers += quantity.features
                    break
            else:
                leaders.append((index, quantity, []))
        findings = []
        for index, quantity, followers in leaders[:MOST_PER_CHECK]:
            finding = self._finding(index, quantity, p_value)
            text = finding.text + (f"; likewise {listed(followers)}" if followers else "")
            findings.append(replace(finding, text=text, features=(*quantity.features, *followers)))
        return findings

    def _finding(self, index: int, quantity: Quantity, p_value: float | None) -> Finding:
        statistic = quantity.statistic
        real, other = map(statistic, self._inputs) if statistic else (m[index] for m in self._means)
        real_text, other_text = quantity.show(real), quantity.show(other)
        claim = f"is {other_text}, real {real_text}"
        if real_text == other_text:
            claim = f"is slightly {'above' if other > real else 'below'} the real {real_text}"
        subject = f"{listed(quantity.features)}: " if 0 < len(quantity.features) <= 2 else ""
        picture = self._picture(index, quantity) or pictures.bars(
            [""], [real], [other], quantity.show
        )
        size, is_secondary = float(self.sizes[index]), quantity.role == "secondary"
        text = f"{subject}{quantity.phrase} {claim}"
        return Finding(
            text,
            quantity.features,
            size,
            size_word(size),
            p_value,
            self.check.recipe,
            picture,
            is_secondary,
            len(quantity.features) > 1,
        )

    def _picture(self, index: int, quantity: Quantity) -> Picture | None:
        if len(quantity.columns) > 2:
            return None
        if quantity.columns:
            axis, names = self.stages[-1].before.axes[-1], self.level_names
            show = self._input_quantity().show
            return pictures.of_columns(self._inputs, axis, quantity.columns, names, show)
        at = self._position(index)
        for name in (name for name in ORDERED_AXES if name in at):
            line = tuple(slice(None) if key == name else place for key, place in at.items())
            x = np.arange(self.shape[name].size, dtype=float)
            curves = tuple((x, means.reshape(self.shape.sizes)[line]) for means in self._means)
            return Picture("curves", curves, name, show_y=quantity.show)
        values = [self._per_sample(side, index) for side in self.sides]
        if len(np.unique(np.concatenate(values))) <= 2:
            return None
        return pictures.histogram(values, "by sample", quantity.show)

    def _input_quantity(self) -> Quantity:
        quantity = Quantity()
        for stage in self.stages[:-1]:
            quantity = stage.block.quantity(quantity, Cell({}), stage.before)
        return quantity

    def _position(self, index: int) -> dict[str, int]:
        return dict(
            zip(self.shape.names, map(int, np.unravel_index(index, self.shape.sizes)), strict=True)
        )

    def _per_sample(self, side: Dataset, index: int) -> Array:
        """One cell's values, for as many samples as one chunk holds."""
        rows = _some(side).thinned(max(chunk_size(self.stages), 100)).whole()
        return apply(self.stages, rows).reshape(len(rows), -1)[:, index]

    @functools.cached_property
    def _inputs(self) -> list[Array]:
        return [finished(execute(self.stages[:-1], _some(side))).whole() for side in self.sides]

    @functools.cached_property
    def _means(self) -> list[Array]:
        if self._found_means:
            return self._found_means
        blend = moments_stage(self.stages, self.plan)
        assert blend
        runs = (
            summarise(self.stages, blend, side, np.array([0, len(side)])) for side in self.sides
        )
        return [finished(run)[0, 0].ravel() for run in runs]


def _some(side: Dataset) -> Dataset:
    """Of large data, pictures and the values quoted come from a random part."""
    return some_samples(side, side.affordable(len(side)))
