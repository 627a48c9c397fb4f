"""The kernel's end of the JupyterLab panel."""

import json

from IPython.display import display

from datasim import RecipeError
from datasim_widgets.builder import Builder

_shown: list[Builder] = []


def show_panel(state: str = "{}") -> None:
    """Show a builder on the kernel's variables in place of the last one.

    `state` is what the panel remembers of an earlier builder, as JSON.
    """
    while _shown:
        _shown.pop().close()
    remembered = json.loads(state)
    builder = Builder()
    builder.restore(remembered.get("selection"))
    try:
        builder.recipe = remembered.get("recipe", "")
    except RecipeError as error:
        # A block declared in a cell is gone after a restart.
        print(f"The recipe was: {remembered['recipe']}\n{error}")
    _shown.append(builder)
    display(builder)  # type: ignore[no-untyped-call]
