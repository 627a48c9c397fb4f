"""Undo and redo."""

from collections import deque

MOST_UNDONE = 200


class History:
    """The recipe texts before and after the current one."""

    def __init__(self, current: str) -> None:
        self.current = current
        self.earlier: deque[str] = deque(maxlen=MOST_UNDONE)
        self.later: list[str] = []

    def record(self, text: str) -> None:
        self.earlier.append(self.current)
        self.later.clear()
        self.current = text

    def undo(self) -> None:
        if self.earlier:
            self.later.append(self.current)
            self.current = self.earlier.pop()

    def redo(self) -> None:
        if self.later:
            self.earlier.append(self.current)
            self.current = self.later.pop()
