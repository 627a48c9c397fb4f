"""The `Builder` widget."""

import dataclasses
import threading
from pathlib import Path

import anywidget
import traitlets
from IPython.core.getipython import get_ipython

from datasim import Recipe, Report
from datasim.data.loading import Source
from datasim_widgets.cells import CellWatch
from datasim_widgets.chain.edits import RefusedError
from datasim_widgets.data.choice import DataChoice
from datasim_widgets.data.given import given_data
from datasim_widgets.data.shelf import Shelf
from datasim_widgets.messages import Message, problem_of
from datasim_widgets.requests import answer
from datasim_widgets.session import Session
from datasim_widgets.snapshot import Snapshots, display

STATIC = Path(__file__).parent / "static"
VIEWS = ("result", "suite", "gallery", "explain", "tools")


class RecipeText(traitlets.TraitType[str, str | Recipe]):
    """Takes a `Recipe` or its text, and holds the text in its standard form."""

    default_value = ""

    def validate(self, widget: object, value: object) -> str:
        return str(Recipe(value))


class Builder(anywidget.AnyWidget):
    """Drag blocks into a recipe and watch it run.

    `Builder(real, others)` takes what `datasim.compare` takes. `Builder()` offers the notebook's
    arrays and frames. `recipe` is the chain as text; assign to it to change it. `view` is the tab
    that shows: "result", "suite", "gallery", "explain" or "tools".
    """

    _esm = STATIC / "builder.js"
    _css = STATIC / "builder.css"

    recipe = RecipeText().tag(sync=True)
    selection = traitlets.Dict(read_only=True).tag(sync=True)
    view = traitlets.Enum(VIEWS, "result").tag(sync=True)

    def __init__(
        self,
        real: Source = None,
        others: Source = (),
        *,
        recipe: str | Recipe = "",
        view: str = "result",
        window: int | None = None,
        entity: str | None = None,
        time: str | None = None,
        seed: int = 0,
        resamples: int | None = None,
        scale: bool = True,
        paired: bool = False,
        holdout: Source = None,
        target: str | int | None = None,
        tolerance: float = 0,
    ) -> None:
        # JupyterLab can be set to deliver the view's requests while a cell runs.
        self._lock = threading.RLock()
        shell = get_ipython()
        self._cells = CellWatch(shell, self._before_cell, self._after_cell)
        self._snapshots = Snapshots()
        given, selection = given_data(real, others, holdout)
        selection = dataclasses.replace(
            selection,
            window=window,
            entity=entity,
            time=time,
            seed=seed,
            scale=scale,
            paired=paired,
            target=target,
            tolerance=tolerance,
        )
        shelf = Shelf(shell.user_ns if shell else {}, given)
        data = DataChoice(shelf, selection, resamples)
        self._session = Session(data, str(Recipe(recipe)), self.send, self._on_job_end)
        super().__init__(recipe=recipe, view=view)
        self._session.refresh()
        if given and data.error:
            self.close()
            raise data.error
        self._sync()
        self.observe(self._on_recipe, "recipe")
        self.on_msg(lambda _, request, __: self.handle(request))

    @property
    def report(self) -> Report | None:
        """The result of the current recipe, once it has run; None if it gives none."""
        report = self._session.jobs.product("chain", wait=True)
        return report if isinstance(report, Report) else None

    def handle(self, request: Message) -> None:
        """Act on one request from a view."""
        with self._lock:
            try:
                if request["type"] in ("hello", "goodbye"):
                    self._count_view(request["type"] == "hello")
                else:
                    answer(self._session, request)
            except Exception as error:
                problem = error.problem if isinstance(error, RefusedError) else problem_of(error)
                self.send({"type": "refused", "request": request["type"], "problem": problem})
            self._sync()
            self.send({"type": "answered"})

    def close(self) -> None:
        # A constructor that failed leaves a widget that is closed all the same.
        if hasattr(self, "_session"):
            self._session.jobs.drop_all()
            self._cells.stop()
        super().close()

    def show_alone(self) -> None:
        """Display it without the plain result that a saved notebook would keep."""
        bundle = self._repr_mimebundle_()
        assert bundle
        display(bundle[0], raw=True)

    def _ipython_display_(self) -> None:
        self.show_alone()
        self._snapshots.add()
        self._update_snapshots()

    def _count_view(self, has_opened: bool) -> None:
        self._cells.count_view(has_opened)
        if has_opened:
            self._session.refresh()
            self._session.replay()

    def _before_cell(self, _: object) -> None:
        self.send({"type": "kernel", "isBusy": True})

    def _after_cell(self, _: object) -> None:
        self.send({"type": "kernel", "isBusy": False})
        with self._lock:
            self._session.refresh()
            self._sync()

    def _on_recipe(self, _: object) -> None:
        with self._lock:
            if self.recipe != str(Recipe(*self._session.chain)):
                answer(self._session, {"type": "write", "text": self.recipe})

    def _on_job_end(self, name: str) -> None:
        if name in ("chain", "suite"):
            self._update_snapshots()

    def _update_snapshots(self) -> None:
        products = map(self._session.jobs.product, ("chain", "suite"))
        reports = [product for product in products if isinstance(product, Report)]
        self._snapshots.update(self._session.history.current, reports)

    def _sync(self) -> None:
        self.recipe = Recipe(*self._session.chain)
        self.set_trait("selection", dataclasses.asdict(self._session.data.selection))
