"""Reads a dictionary's file as a table, whatever its format."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import pyarrow as pa

from textmill.columns import Strings
from textmill.errors import Option, Private, UsageError, listing, unknown
from textmill.files.formats import JSON_FORMATS, format_of
from textmill.files.header import Wanted, fold, match_name
from textmill.files.source import Source
from textmill.files.streams import File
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
_COMMENT = re.compile(r"#(?: (?!\s*[-=]>)|$)")


def usual_columns(names: Iterable[str]) -> list[str] | None:
    """The key's column and the value's, if the names are ones that dictionaries usually have."""
    by_fold = {fold(name): name for name in names if isinstance(name, str) and name.strip()}
    for keys, values in _USUAL_NAMES:
        found = [[name for folded, name in by_fold.items() if folded in usual] for usual in (keys, values)]
        if all(found):
            return [found[0][0], found[1][0]]
    return list(by_fold.values()) if len(by_fold) == 1 and set(by_fold) <= _USUAL_LONE_NAMES else None


class KeywordFile:
    """A mapping reads as the columns `key` and `value`, and a list as `key` alone. Repeated keys are kept.

    `named` are the columns that the caller asks for.
    """

    def __init__(self, file: File, named: Sequence[str], header: bool | None) -> None:
        self.name, self._blanks_are_text = file.name, False
        header = file.reading.header if header is None else header
        kind, table = file.reading.format or format_of(file.path), None
        if kind == "text":
            table = _from_lines(file, header)
        elif kind == "json" and not named and file.size is not None:
            table = _from_json(file)
        self._table = self._from_table(file, named, header) if table is None else table
        if not len(self._table):
            raise file.error("there are no keywords in it.")
        self.names: list[str] = self._table.column_names

    def resolve(self, name: str) -> tuple[str]:
        if (found := match_name(name, self.names)) is None:
            raise unknown(f"column in {self.name} named", name, self.names, private=True)
        return (found,)

    def collect(self, paths: Sequence[Sequence[str]]) -> list[pa.ChunkedArray]:
        columns = [as_text(self._table[path[0]]) for path in paths]
        return [column.fill_null("") for column in columns] if self._blanks_are_text else columns

    def _from_table(self, file: File, named: Sequence[str], header: bool | None) -> pa.Table:
        usual = Wanted(
            lambda cells: usual_columns(cells) is not None, header is not False, only=header is None
        )
        source = Source(
            file.path, file.reading, Wanted.named(named) if named and header is not False else usual
        )
        layout, table = source.first.layout, source.to_table(typed=False)
        if layout.headings:  # In a CSV file or a sheet, an empty cell is an empty text.
            self._blanks_are_text, table = True, without_empty_rows(table)
        if len(table) and not layout.has_header and header is None:
            cells = listing(cell for cell in table.slice(0, 1).to_pylist()[0].values() if cell is not None)
            raise UsageError(
                (f"The first row of {source.name}", Private(f" ({cells})", "")),
                (" could be a header or a keyword. Pass ", Option("header", True), " or "),
                (Option("header", False), "."),
                (" To mask, name the column of keys with ", Option("key"), " instead.")
                * (table.num_columns > 1),
            )
        if (
            layout.format in JSON_FORMATS
            and len(table) == 1
            and not (named or usual_columns(table.column_names))
        ):
            raise UsageError(
                f"{source.name} could be a mapping or a table of one row. A mapping must be in a .json file "
                "of its own; for a table, pass ",
                (Option("key"), " and ", Option("value"), "."),
            )
        # A separator at the end of every line, the header's too, does not make a column of values.
        return table.select(
            [
                name
                for name in table.column_names
                if not layout.has_header
                or layout.headings.get(name, name).strip()
                or table[name].null_count < len(table)
            ]
        )


def _table(*columns: Iterable[Any], names: Sequence[str] = ("key", "value")) -> pa.Table:
    return pa.Table.from_arrays([_column(list(cells)) for cells in columns], names=names[: len(columns)])


def _column(cells: list[Any]) -> pa.Array:
    """`pa.array` imports pandas, which is slow, so it gets only what is not plain text."""
    if all(isinstance(cell, str) for cell in cells) and (text := Strings.of(cells)).is_valid_utf8():
        return text.to_arrow(pa.string())
    return pa.array(cells, pa.string())


def _from_lines(file: File, header: bool | None) -> pa.Table:
    """Spaces round a key or a value are dropped, since nobody can see them in such a file."""
    text = file.text()
    if "\0" in text:
        raise file.wrong_encoding(1)
    lines = {number: line for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1) if line.strip()}
    entries = {number: line for number, line in lines.items() if not _COMMENT.match(line)}
    if (separator := _separator(entries.values())) is None:
        return _table(line.strip() for line in lines.values())
    if bare := [number for number, line in entries.items() if separator not in line]:
        name = "tab" if separator == "\t" else repr(separator)
        raise file.error(f"this line has no {name}, though others do. All must, or none.", bare[0])
    if separator == "=>":  # A key may start as a comment does.
        entries = {number: line for number, line in lines.items() if separator in line}
    pairs = [line.partition(separator) for line in entries.values()]
    keys, values = ([pair[side].strip() for pair in pairs] for side in (0, 2))
    if separator == "\t":
        return _from_tabs(file, keys, values, header, says_opencc="OpenCC" in next(iter(lines.values())))
    if separator == "->" and any(value.endswith(",") and value.count(",") > 1 for value in values):
        # This is how codespell lists several candidates. It corrects no word that has a comma, nor do we.
        keys = [key for key, value in zip(keys, values, strict=True) if "," not in value]
        values = [value for value in values if "," not in value]
    return _table(keys, values)


def _separator(lines: Iterable[str]) -> str | None:
    """`->` and tabs also stand in bare keys, so they part keys from values only if most lines have them."""
    trimmed = [line.strip() for line in lines]
    if any("=>" in line for line in trimmed):
        return "=>"
    return next(
        (each for each in ("->", "\t") if 2 * sum(each in line for line in trimmed) > len(trimmed)), None
    )


def _from_tabs(
    file: File, keys: list[str], values: list[str], header: bool | None, says_opencc: bool
) -> pa.Table:
    """A table of two columns, not a mapping, so with no usual headings `mask` asks which holds the keys."""
    if any("\t" in value for value in values):
        raise file.error(
            ["it has more than two columns. If it is a table, pass ", Option("format", "tsv"), "."]
        )
    if header or (header is None and usual_columns([keys[0], values[0]])):
        return _table(keys[1:], values[1:], names=[keys[0], values[0]])
    several = [(key, value.split(" ")) for key, value in zip(keys, values, strict=True) if " " in value]
    # OpenCC lists candidates, the first of them best. Each spells its key again, character for character.
    if says_opencc or all(
        len(each) == len(key) and _is_han(each) for key, spelt in several for each in spelt
    ):
        values = [value.partition(" ")[0] for value in values]
    return _table(keys, values, names=["1", "2"])


def _is_han(text: str) -> bool:
    return all("\u3400" <= each <= "\u9fff" or each >= "\U00020000" for each in text)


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
