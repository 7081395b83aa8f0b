"""Column names as people type them, and the header among the first rows of a sheet or a CSV file."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from textmill.errors import UsageError, listing

SAMPLE_ROWS = 50
_LIKE_A_NAME = re.compile(r"([^\W\d][\w .()/%#$:-]{0,60})?")
_LIKE_A_NUMBER = re.compile(r"([-+$€£]?\d[-\d.,:/%TZ ]*)?")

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
    """A distinct name for each column, mapped to its heading: headings can be padded, empty or repeated."""
    taken = {heading.strip() for heading in header}
    names: dict[str, str] = {}
    for position, heading in enumerate(header, 1):
        name = heading.strip() or f"column {position}"
        while name in names or (name != heading.strip() and name in taken):
            name += f" ({position})"
        names[name] = heading
    return names


def names_for(first_row: Row, has_header: bool) -> dict[str, str]:
    """With no header, the columns are 1, 2 and so on."""
    return distinct_names(first_row) if has_header else {str(at + 1): "" for at in range(len(first_row))}


@dataclass(frozen=True)
class Wanted:
    """What the caller knows about a table's header.

    `recognise` is given a row's folded cells, and is None if the caller knows no column's name.
    With `header=False` the first row is data. `only` says that nothing but a recognised row is a
    header, and that the table otherwise has none. With `lines=False`, plain text gives no rows,
    since the caller reads it as one stream.
    """

    recognise: Callable[[set[str]], object] | None = None
    header: bool = True
    only: bool = False
    lines: bool = True

    @classmethod
    def named(cls, names: Iterable[str]) -> "Wanted":
        folded = {fold(name) for name in names}
        return cls(folded.intersection if folded else None)

    def is_in(self, row: Row) -> bool:
        return self.recognise is not None and bool(self.recognise(set(map(fold, set(row)))))

    def is_header(self, first_row: Row) -> bool:
        return self.header and (not self.only or self.is_in(first_row))


def filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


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
    wide = next((index for index in used if filled(rows[index]) > 1 or not rows[index][0].strip()), used[0])
    if wide == used[0] or wanted.only:
        return used[0]
    body = [rows[index] for index in used if index > wide]
    return wide if _is_under_title(rows[used[0] : wide], rows[wide], body) else used[0]


def are_names(row: Row) -> bool:
    return all(_LIKE_A_NAME.fullmatch(cell.strip()) for cell in row)


def is_prose(row: Row) -> bool:
    """Whether a first row is a lone cell of several words, as a note or a line of text is."""
    return len(row) == 1 and " " in row[0].strip()


def _is_under_title(above: Sequence[Row], header: Row, body: Sequence[Row]) -> bool:
    """Whether lone cells are a title, and not the heading and first values of a single column.

    The evidence is names that stand over numbers, or a title that is set apart and is no column's name.
    """
    if not body or any(len(row) != len(header) for row in body) or not are_names(header):
        return False
    has_numbers = any(
        name.strip() and filled(cells) and all(_LIKE_A_NUMBER.fullmatch(cell.strip()) for cell in cells)
        for name, *cells in zip(header, *body, strict=True)
    )
    is_apart = not filled(above[-1]) or above[-1][0].startswith("#")
    return has_numbers or (is_apart and not (above[0][0].isidentifier() and above[0][0].islower()))


def _is_title(row: Row, header: Row, just_above_header: Row) -> bool:
    return filled(row) < filled(header) or not filled(just_above_header)
