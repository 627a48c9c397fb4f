"""Hearing of the notebook's cells, for as long as someone can see the builder."""

from collections.abc import Callable
from typing import Any

Hook = Callable[[object], None]


class CellWatch:
    def __init__(self, shell: Any, before: Hook, after: Hook) -> None:
        """Outside IPython `shell` is None, and there is nothing to hear."""
        self._shell = shell
        self._hooks = {"pre_run_cell": before, "post_run_cell": after} if shell else {}
        self._views = 0

    def count_view(self, has_opened: bool) -> None:
        self._set_views(max(0, self._views + (1 if has_opened else -1)))

    def stop(self) -> None:
        self._set_views(0)

    def _set_views(self, count: int) -> None:
        for event, hook in self._hooks.items():
            if count and not self._views:
                self._shell.events.register(event, hook)
            elif self._views and not count:
                self._shell.events.unregister(event, hook)
        self._views = count
