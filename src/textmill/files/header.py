"""Column names as people type them, and the header among the first rows of a sheet or a CSV file."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from textmill.errors import UsageError, listing

SAMPLE_ROWS = 50
_LIKE_A_NAME = re.compile(r"([^\W\d][\w .()/%#$:-]{0,60})?")

Row = Sequence[str]


def fold(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


def match_name(name: str, names: Iterable[str]) -> str | None:
    """The name itself, or else the one that differs only in letter case and the spaces round it."""
    known = list(names)
    if name in known:
        return name
    alike = [each for each in known if fold(each) == fold(name)]
    if len(alike) > 1:
        raise UsageError(f"{name!r} could be any of the columns {listing(alike)}. Spell it exactly.")
    return alike[0] if alike else None


def distinct_names(header: Row) -> dict[str, str]:
    """A distinct name for each column, mapped to its heading: headings can be empty or repeated."""
    headings = [cell.strip() for cell in header]
    names: dict[str, str] = {}
    for position, heading in enumerate(headings, 1):
        name = heading or f"column {position}"
        while name in names or (name != heading and name in headings):
            name += f" ({position})"
        names[name] = heading
    return names


@dataclass(frozen=True)
class Wanted:
    """What the caller knows about a table's header.

    `recognise` is given a row's folded cells, and is None if the caller knows no column's name.
    With `header=False` the first row is data. `only` says that nothing but a recognised row is a
    header, and that the table otherwise has none.
    """

    recognise: Callable[[set[str]], bool] | None = None
    header: bool = True
    only: bool = False

    @classmethod
    def named(cls, names: Iterable[str]) -> "Wanted":
        folded = {fold(name) for name in names}
        return cls((lambda cells: not folded.isdisjoint(cells)) if folded else None)

    def is_in(self, row: Row) -> bool:
        return self.recognise is not None and self.recognise({fold(cell) for cell in row})


def filled(row: Row) -> int:
    return sum(1 for cell in row if cell.strip())


def find_header(rows: Sequence[Row], wanted: Wanted) -> int:
    """The index of the header among a table's first rows, one of which has text.

    Whatever stands above it is dropped, so it takes evidence to pass over a row that has text.
    """
    used = [index for index, row in enumerate(rows) if filled(row)]
    if not wanted.header:
        return used[0]
    recognised = [
        index
        for index in used
        if wanted.is_in(rows[index])
        and all(_is_title(rows[above], rows[index], rows[index - 1]) for above in used if above < index)
    ]
    if recognised:
        return max(recognised, key=lambda index: filled(rows[index]))
    for position, index in enumerate(used):
        row = rows[index]
        if filled(row) > 1 or not row[0].strip():
            fits = all(len(rows[below]) == len(row) for below in used[position:])
            if fits and index < used[-1] and not wanted.only and all(map(_LIKE_A_NAME.fullmatch, row)):
                return index
            break
    return used[0]


def _is_title(row: Row, header: Row, just_above_header: Row) -> bool:
    return filled(row) < filled(header) or not filled(just_above_header)
