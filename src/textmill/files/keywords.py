"""Reads a dictionary file as a table of keys and, if it has them, values."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa

from textmill.errors import DataError, UsageError, listing, unknown
from textmill.files.formats import JSON_FORMATS, extension, format_of
from textmill.files.header import Wanted, fold, match_name
from textmill.files.source import Source, check_exists
from textmill.files.streams import File, Reading
from textmill.files.values import as_text, without_empty_rows

_USUAL_NAMES = (
    (
        {"key", "keyword", "term", "word", "phrase", "name", "pattern", "text"},
        {"value", "replacement", "label"},
    ),
    ({"keys", "keywords", "terms", "words", "names"}, {"values", "replacements", "labels"}),
    ({"from"}, {"to"}),
    ({"old"}, {"new"}),
    ({"find", "search"}, {"replace", "replacement", "replace with", "replace_with"}),
    ({"source"}, {"target"}),
    ({"original"}, {"replacement"}),
    ({"wrong"}, {"right", "correct"}),
    ({"abbreviation", "acronym"}, {"expansion", "meaning"}),
)
_USUAL_LONE_NAMES = {"key", "keys", "keyword", "keywords", "term", "terms", "word", "words", "name", "names"}
_ARROW = "=>"


def read_keywords(
    path: str | os.PathLike[str],
    *,
    key: str | None = None,
    value: str | None = None,
    header: bool | None = None,
    **reading: Any,
) -> pa.Table:
    """A text column `key`, and a text column `value` if the file has values. Duplicates are kept.

    `reading` takes `encoding`, `format`, `delimiter`, `quotes`, `skip_lines` and `sheet`.
    """
    path = Path(path)
    check_exists(path)
    file = File(path, Reading(**reading))
    kind = file.reading.format or ("txt" if extension(path) == "txt" else format_of(path))
    table = None
    if kind == "txt":
        table = _from_lines(file)
    elif kind == "json" and key is None and value is None and file.size is not None:
        table = _from_json(file)
    if table is None:
        table = _from_table(path, file.reading, key, value, header)
    elif key is not None or value is not None:
        raise UsageError(f"key= and value= name a table's columns, and {file.name} has none.")
    if not len(table):
        raise file.error("there are no keywords in it.")
    return table


def _table(keys: Iterable[str | None], values: Iterable[str | None] | None = None) -> pa.Table:
    columns = {"key": keys} if values is None else {"key": keys, "value": values}
    return pa.table({name: pa.array(list(cells), pa.string()) for name, cells in columns.items()})


def _from_lines(file: File) -> pa.Table:
    """Spaces round a key or a value are dropped, since nobody can see them in such a file."""
    text = file.text()
    if "\0" in text:
        raise file.wrong_encoding(1)
    lines = {number: line for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1) if line.strip()}
    pairs = {number: line.partition(_ARROW) for number, line in lines.items()}
    bare = [number for number, (_, arrow, _) in pairs.items() if not arrow]
    if len(bare) == len(lines):
        if lines and all("\t" in line.strip() for line in lines.values()):
            raise file.error('every line has a tab in it. If it is a table, pass format="tsv".')
        return _table(line.strip() for line in lines.values())
    if bare:
        raise file.error(f"this line has no {_ARROW!r}, though others do. All must, or none.", bare[0])
    return _table(
        (key.strip() for key, _, _ in pairs.values()), (value.strip() for _, _, value in pairs.values())
    )


def _from_json(file: File) -> pa.Table | None:
    """A mapping or a list of keys, or None if the file is a table."""
    try:
        # Objects become tuples of pairs, which keeps repeated keys; numbers stay as they were typed.
        content = json.loads(file.text(), object_pairs_hook=tuple, parse_int=str, parse_float=str)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":
            return None
        raise file.error(f"this is not valid JSON: {error.msg}.", error.lineno) from None
    except RecursionError:
        raise file.error("the JSON is nested too deeply.") from None
    try:
        if isinstance(content, list):
            return None if content and isinstance(content[0], tuple) else _table(content)
        if isinstance(content, tuple):
            if not all(isinstance(keys, list) for _, keys in content):
                return _table((key for key, _ in content), (value for _, value in content))
            pairs = [(key, value) for value, keys in content for key in keys]
            return _table((key for key, _ in pairs), (value for _, value in pairs))
    except UnicodeEncodeError:
        raise file.error("a text in it holds half of a surrogate pair.") from None
    except pa.ArrowException:
        pass
    raise file.error('a dictionary in JSON is {"key": "value"}, {"value": ["key", ...]} or ["key", ...].')


def _usual_columns(names: Iterable[str]) -> list[str] | None:
    """The key's column and the value's, if the names are ones that dictionaries usually have."""
    by_fold = {fold(name): name for name in names if name.strip()}
    for keys, values in _USUAL_NAMES:
        found = [[name for folded, name in by_fold.items() if folded in usual] for usual in (keys, values)]
        if all(found):
            return [found[0][0], found[1][0]]
    return list(by_fold.values()) if len(by_fold) == 1 and set(by_fold) <= _USUAL_LONE_NAMES else None


def _from_table(
    path: Path, reading: Reading, key: str | None, value: str | None, header: bool | None
) -> pa.Table:
    named = [name for name in (key, value) if name is not None]
    if named and header is False:
        raise UsageError("key= and value= name columns in the header, so they cannot go with header=False.")
    usual = Wanted(lambda cells: _usual_columns(cells) is not None, header is not False, only=header is None)
    source = Source(path, reading, Wanted.named(named) if named else usual)
    layout = source.first.layout
    table = source.to_table(typed=False)
    if layout.headings:
        table = without_empty_rows(table)
    if not len(table):
        return _table([])
    if not layout.has_header and header is None:
        first_row = listing(cell for cell in table.slice(0, 1).to_pylist()[0].values() if cell is not None)
        raise HeaderUnknownError(source.name, first_row)

    if (
        layout.format in JSON_FORMATS
        and len(table) == 1
        and not (named or _usual_columns(table.column_names))
    ):
        raise UsageError(
            f"{source.name} could be a mapping or a table of one row. "
            "A mapping must be in a .json file of its own; for a table, pass key= and value=."
        )
    # A separator at the end of every line, the header's too, does not make a column of values.
    names = [
        name
        for name in table.column_names
        if not layout.has_header or layout.headings.get(name, name) or table[name].null_count < len(table)
    ]
    chosen = _columns(source.name, names, key, value)
    columns = [as_text(table[name]) for name in chosen]
    if layout.headings:  # In a CSV file or a sheet, an empty cell is an empty text.
        columns = [column.fill_null("") for column in columns]
    return pa.table(columns, names=["key", "value"][: len(columns)])


def _columns(file_name: str, names: list[str], key: str | None, value: str | None) -> list[str]:
    found = []
    for name in (key, value):
        found.append(None if name is None else match_name(name, names))
        if name is not None and found[-1] is None:
            raise unknown(f"column in {file_name} named", name, names)
    rest = [name for name in dict.fromkeys((_usual_columns(names) or []) + names) if name not in found]
    chosen = [name or (rest.pop(0) if rest else None) for name in found]
    if chosen[0] is None:
        raise DataError(f"{file_name}: it has no column of keys.")
    return [name for name in chosen if name is not None]


class HeaderUnknownError(UsageError):
    """The message shows the first row; `discreet` is the same without it, for keys that are secret."""

    def __init__(self, file_name: str, first_row: str) -> None:
        advice = "could be a header or a keyword. Pass header=True or header=False."
        super().__init__(f"The first row of {file_name} ({first_row}) {advice}")
        self.withheld = f"The first row of {file_name} {advice}"
