"""The methods by name, their settings, and fitting one of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from datasim.core.errors import DatasimError
from datasim.core.events import Run
from datasim.core.parameters import FLAG, Choice, Integer, Number, Parameter, Several, param
from datasim.core.phrases import listed, shown, suggestion
from datasim.tools.keywords import require_known
from datasim.tools.synthesis.columns.schema import Reading
from datasim.tools.synthesis.methods.copula import Copula, fit_copula
from datasim.tools.synthesis.methods.networks import Network
from datasim.tools.synthesis.methods.ordering import column_order
from datasim.tools.synthesis.methods.sdv_export import exported
from datasim.tools.synthesis.methods.sdv_training import TITLES, training
from datasim.tools.synthesis.methods.trees import Trees, fit_trees
from datasim.tools.synthesis.rules.rulebook import Rulebook

Sampler = Trees | Copula | Network

FITTED = ("trees", "copula", *TITLES)
METHODS = ("auto", "rule", *FITTED)
ALIASES = {"gc": "copula", "gaussiancopula": "copula", "cart": "trees"}
SMALLEST_LEAF = 6
ROWS_PER_LEAF_ROW = 10_000

SETTINGS: dict[str, dict[str, Parameter]] = {
    "auto": {
        "budget": param(120_000, "Cells that the candidates may be fitted on, in all.", Integer(1)),
        "candidates": param(("trees", "copula"), "The methods to try.", Several(Choice(*FITTED))),
    },
    "rule": {"fast": param(False, "Take the quickest method.", FLAG)},
    "trees": {
        "leaf": param(None, "The fewest real rows in a leaf.", Integer(1)),
        "order": param("linked", "Of the columns.", Choice("linked", "given", "reversed")),
    },
    "copula": {"shrinkage": param(0.0, "How far to weaken all correlations.", Number(0, 1))},
}


def method_named(name: object) -> str:
    key = "".join(filter(str.isalpha, str(name).lower()))
    if (key := ALIASES.get(key, key)) not in METHODS:
        raise DatasimError(
            f"method must be {listed(METHODS, 'or')}, but it is {shown(name)}."
            f"{suggestion(key, METHODS)}"
        )
    return key


@dataclass(frozen=True)
class Plan:
    method: str
    settings: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, method: str, settings: Mapping[str, Any]) -> "Plan":
        """With the settings checked. SDV checks its own, and `rule` passes on all but `fast`."""
        known = SETTINGS.get(method, {})
        if method not in ("rule", *TITLES):
            hints = (
                f' {name} needs method "{other}".'
                for other, names in SETTINGS.items()
                for name in settings
                if name in names and other != method
            )
            require_known(settings, known, f"The method {method}", "".join(hints))
        checked = {
            name: p.validated(settings[name], name) for name, p in known.items() if name in settings
        }
        return cls(method, {**settings, **checked})

    def __getitem__(self, name: str) -> Any:
        return self.settings.get(name, SETTINGS[self.method][name].default)

    def __str__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{self.method}({settings})" if settings else self.method

    def leaf(self, rows: int) -> int:
        return self["leaf"] or max(SMALLEST_LEAF, rows // ROWS_PER_LEAF_ROW)

    def fitting(
        self, real: Reading, rules: Rulebook, target: int | None, seed: int
    ) -> Run[Sampler]:
        how = self["order"] if self.method == "trees" else "given"
        order = rules.in_order(column_order(real, how, target))
        if self.method == "trees":
            return (yield from fit_trees(real, order, self.leaf(len(real.is_record))))
        if self.method == "copula":
            return fit_copula(real, order, self["shrinkage"])
        trained = yield from training(real, self.method, self.settings, seed)
        return exported(trained, real.schema.names, order)
