"""The errors that textmill raises. A message is made of parts, so that each interface can word it its way."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple, Self, TypeAlias

_MOST_LISTED = 30


class Option(NamedTuple):
    """An option that a message names, perhaps with a value to give it. The command spells it as a flag."""

    name: str
    value: object = ...

    def __str__(self) -> str:
        return f"{self.name}=" + ("" if self.value is ... else _in_python(self.value))


class Private(NamedTuple):
    """Words that quote the data, and what stands in their place while masking."""

    text: str
    otherwise: str = "(withheld)"

    def __str__(self) -> str:
        return self.text


Part: TypeAlias = "str | Option | Private | Sequence[Part]"


def _in_python(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_in_python(key)}: {_in_python(each)}" for key, each in value.items()) + "}"
    return f'"{value}"' if isinstance(value, str) else repr(value)


def _flat(parts: Iterable[Part]) -> Iterator[str | Option | Private]:
    for part in parts:
        yield from [part] if isinstance(part, str | Option | Private) else _flat(part)


def render(parts: Iterable[Part], spell: Callable[[Option], str] = str) -> str:
    return "".join(spell(part) if isinstance(part, Option) else str(part) for part in _flat(parts))


class TextmillError(Exception):
    """The base of every error that textmill raises."""

    def __init__(self, *parts: Part) -> None:
        super().__init__(*_flat(parts))

    def __str__(self) -> str:
        return self.render()

    @property
    def parts(self) -> tuple[str | Option | Private, ...]:
        return self.args

    def render(self, spell: Callable[[Option], str] = str) -> str:
        return render(self.parts, spell)

    def with_parts(self, *parts: Part) -> Self:
        """An error of the same kind, with no traceback and no cause."""
        error = copy(self)
        error.args = tuple(_flat(parts))
        return error

    def at(self, place: str) -> Self:
        """With the file, line or step that it is about in front."""
        return self.with_parts(f"{place}: ", self.parts)

    def discreet(self) -> Self:
        """With nothing that quotes the data."""
        return self.with_parts([part.otherwise if isinstance(part, Private) else part for part in self.parts])


class UsageError(TextmillError, ValueError):
    """The call is wrong: an argument, an option, or a column's name."""


class WrongTypeError(UsageError, TypeError):
    """An argument or a column has a type that the call cannot use."""


class DataError(TextmillError, ValueError):
    """The call is right, but a row, a span, a dictionary or a file is not."""


class RowError(DataError):
    """One row is at fault. `row` counts from 0, and is None where rows have no order."""

    def __init__(self, problem: Part, row: int | None = None) -> None:
        super().__init__(problem)
        self.row = row

    def __reduce__(self) -> tuple[type[Self], tuple[Part, int | None]]:
        return type(self), (self.parts, self.row)

    def render(self, spell: Callable[[Option], str] = str) -> str:
        return super().render(spell) + ("" if self.row is None else f" (at row index {self.row})")


def listing(names: Iterable[object], most: int = _MOST_LISTED) -> str:
    """The names in quotes, cut short if there are many."""
    shown = [repr(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest if shown else "none"


def unknown(what: Part, name: object, known: Iterable[object], *, private: bool = False) -> UsageError:
    """The error for a name that does not exist: it offers the nearest, and lists those that do.

    Names are `private` if they may be data, as the first row of a file with no header is.
    """
    from difflib import get_close_matches

    names = list(known)
    by_spelling = {str(each).lower(): each for each in names}
    nearest = get_close_matches(str(name).lower(), by_spelling, n=1, cutoff=0.7 if private else 0.6)
    guess = f" Did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
    choices = f" Choose from: {listing(names)}."
    return UsageError(
        "There is no ", what, f" {name!r}.{guess}", Private(choices, "") if private else choices
    )


def check_choice(what: Part, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise unknown(what, value, choices)
