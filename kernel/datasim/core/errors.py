"""The errors that users can cause."""

from collections.abc import Sequence


class DatasimError(ValueError):
    """Base of every error that bad input can cause."""


class DataError(DatasimError):
    """A dataset cannot be read, or does not suit the work asked for."""


class RecipeError(DatasimError):
    """A recipe cannot be read, or does not fit the data.

    `position` is the index of the step at fault, where there is one, and `bridges` names the
    blocks that would make that step fit.
    """

    def __init__(
        self, message: str, position: int | None = None, bridges: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.position = position
        self.bridges = tuple(bridges)


class MisfitError(Exception):
    """Raised by a shape rule; the rank check adds the step's name and the shape it was given.

    `rule` continues the step's name, as in "takes a matrix". `fix` is a whole sentence, for
    misfits that another parameter value would cure.
    """

    def __init__(self, rule: str, fix: str = "") -> None:
        super().__init__(rule)
        self.rule = rule
        self.fix = fix
