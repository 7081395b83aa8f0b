"""What `fill` needs when its values come from a file that has no types."""

import re
from collections.abc import Iterable
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import textmill as tm
from textmill.columns import is_text
from textmill.errors import RowError
from textmill.files.header import fold
from textmill.files.values import as_text

_DATE_FORMAT = re.compile(r"%[-#]?[A-Za-z]")


def typed_for_format(column: pa.ChunkedArray, name: str, spec: str) -> pa.ChunkedArray:
    """A column of text as the numbers or dates that its format is for."""
    if not is_text(column.type):
        return column
    if _DATE_FORMAT.search(spec):
        kinds, what = [pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.time64("us")], "an ISO 8601 date"
    elif _suits("", spec):
        return column
    elif not _suits(0.5, spec):
        kinds, what = [pa.int64()], "a whole number"
    else:
        kinds, what = [pa.float64()], "a plain number such as 1234.5"
    texts = pc.utf8_trim_whitespace(as_text(column))
    texts = pc.if_else(pc.equal(texts, ""), None, texts)
    if (typed := _cast(texts, kinds)) is not None:
        return typed
    good, bad = 0, len(texts)
    while bad - good > 1:  # Arrow's error quotes the value, and does not say where it is.
        middle = (good + bad) // 2
        good, bad = (good, middle) if _cast(texts[:middle], kinds) is None else (middle, bad)
    raise RowError(f"the format {spec!r} needs {name!r} to be {what}", good)


def _suits(value: object, spec: str) -> bool:
    try:
        format(value, spec)
    except ValueError:
        return False
    return True


def _cast(texts: pa.ChunkedArray, kinds: list[pa.DataType]) -> pa.ChunkedArray | None:
    for kind in kinds:
        try:
            return texts.cast(kind)
        except pa.ArrowException:
            continue
    return None


class Spellings:
    """Finds the letter cases in which templates name columns, so that `%name` reads a column `NAME`."""

    def __init__(self, names: Iterable[str], syntax: str) -> None:
        self.by_fold = {fold(name): name for name in names}
        openings = ("%", "%{") if syntax == "%name" else ("{",)
        keys = [opening + name for name in self.by_fold.values() for opening in openings]
        self.finder: Any = tm.keywords(keys, ignore_case=True, whole_words=False)

    def found_in(self, templates: pa.ChunkedArray) -> dict[str, str]:
        """Each spelling, with the column's own name."""
        found = pc.unique(pc.list_flatten(tm.extract(templates, self.finder))).to_pylist()
        spellings = (each.removeprefix("%").removeprefix("{") for each in found)
        return {each: self.by_fold[fold(each)] for each in spellings if fold(each) in self.by_fold}
