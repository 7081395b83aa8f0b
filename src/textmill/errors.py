"""The errors that textmill raises, and the wording that they share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

_MOST_LISTED = 30


class TextmillError(Exception):
    """The base of every error that textmill raises."""


class UsageError(TextmillError, ValueError):
    """The call is wrong: an argument, an option, or a column's name."""


class WrongTypeError(UsageError, TypeError):
    """An argument or a column has a type that the call cannot use."""


class DataError(TextmillError, ValueError):
    """The call is right, but a row, a span, a dictionary or a file is not."""


class RowError(DataError):
    """One row is at fault. `row` counts from 0, and is None where rows have no order."""

    def __init__(self, problem: str, row: int | None = None) -> None:
        super().__init__(problem, row)
        self.problem = problem
        self.row = row

    def __str__(self) -> str:
        return self.problem if self.row is None else f"{self.problem} (at row index {self.row})"


def listing(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """The names in quotes, cut short if there are many."""
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest if shown else "none"


def unknown(what: str, name: object, known: Iterable[object]) -> UsageError:
    """The error for a name that does not exist: it offers the nearest, and lists those that do."""
    names = list(known)
    by_spelling = {str(each).lower(): each for each in names}
    nearest = get_close_matches(str(name).lower(), by_spelling, n=1)
    guess = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    return UsageError(f"There is no {what} {name!r}.{guess} Choose from: {listing(names)}.")


def check_choice(option: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise unknown(option, value, choices)
