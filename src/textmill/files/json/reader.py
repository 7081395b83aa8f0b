"""Reads JSON objects a block at a time, and a JSON array whole. Values stay unparsed until a step asks."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain

import msgspec
from msgspec import Raw

from textmill.errors import DataError, Option
from textmill.files.chunks import Chunk
from textmill.files.header import Wanted
from textmill.files.json import halves
from textmill.files.layout import Layout
from textmill.files.records import Record, RecordChunk
from textmill.files.streams import File, count_lines, last_line_end, whole_rows
from textmill.files.values import OBJECTS, members, with_constants, without_constants

_ARRAY_CHUNK_ROWS = 20_000
_SHAPE = "A table in JSON is an array of objects, or one object after another."
_ITEMS = msgspec.json.Decoder(list[Raw])
_INDENTED = re.compile(rb'\s*\{(?:[^\n]*[,{[:])?[ \t\r]*\n([ \t]*)["{]')
_LAYOUT = re.compile(rb"[\r\n]\s*")


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    """Either layout is read under either extension: Spark and pandas write lines to `.json` files."""
    blocks = file.blocks()
    first = next(blocks)
    if b"\0" in first[:4]:
        raise file.wrong_encoding(1)
    if first.lstrip().startswith(b"["):
        yield from _read_array(file, b"".join(chain([first], blocks)))
        return
    indented = _INDENTED.match(first)
    layout = Layout("jsonl", stored=indented and len(indented[1]))
    yield RecordChunk(layout, lambda row: file.name, [])
    last_row_end = _last_object_end if indented else last_line_end
    for data, line in whole_rows(file, chain([first], blocks), 1, lambda data, *_: last_row_end(data)):
        records, has_halves = _parse(file, data, line, _indented_objects if indented else _lines)
        if line == 1 and len(records) == 1:
            _check_not_by_column(file, records[0])
        where = partial(_line_of, file, data, line, b"{" if indented else b"")
        yield RecordChunk(replace(layout, has_halves=has_halves), where, records)


def parse_lines(file: File, data: bytes, line: int) -> list[Record]:
    """For lines that something else has read. Their layout must have `has_halves`."""
    return _parse(file, data, line, _lines)[0]


def _parse(
    file: File, data: bytes, line: int, parse: Callable[[File, bytes, int], list[Record]]
) -> tuple[list[Record], bool]:
    """Strict JSON is tried first, then JSON as Python writes it. Also says if there are halves of emoji."""
    file.check_utf8(data, line)
    with suppress(DataError):
        return parse(file, data, line), False
    whole = halves.hidden(data)
    strict = without_constants(whole)
    records = parse(file, strict, line)
    return records if strict == whole else list(map(with_constants, records)), whole != data


def _lines(file: File, data: bytes, line: int) -> list[Record]:
    with suppress(ValueError, RecursionError):
        records = OBJECTS.decode_lines(data)
        if len(records) == count_lines(data):  # Otherwise a line is blank, or is not one whole object.
            return records
        return _indented_objects(file, data, line)
    for number, text in enumerate(data.splitlines(), line):  # Only to find the line at fault.
        _indented_objects(file, text, number)
    return _indented_objects(file, data, line)


def _indented_objects(file: File, data: bytes, line: int) -> list[Record]:
    """Each value is put on one line, so that it can go into JSON Lines or a cell as it is."""
    try:
        OBJECTS.decode_lines(data)  # A line end inside a string is an error that the next line would hide.
        return OBJECTS.decode_lines(_LAYOUT.sub(b"", data))
    except (ValueError, RecursionError) as error:
        raise _malformed(file, error, data, line) from None


def _last_object_end(data: bytes) -> int:
    """Only a brace that closes a whole object and one that opens the next meet with no comma between."""
    found = re.search(rb"\{\s*\n\s*\}", data[::-1])
    return len(data) - found.start() - 1 if found else 0


def _line_of(file: File, data: bytes, line: int, opening: bytes, row: int) -> str:
    lines = enumerate(data.splitlines(), line)
    starts = [number for number, text in lines if text.strip() and text.startswith(opening)] or [line]
    return file.place(starts[min(row, len(starts) - 1)])


def _check_not_by_column(file: File, record: Record) -> None:
    """By default pandas writes one object that maps each column to its values by row number."""
    if not record or any(bytes(value)[:1] != b"{" for value in record.values()):
        return
    first, *others = (tuple(members(value)) for value in record.values())
    if (
        first
        and all(each == first for each in others)
        and any(all(map(str.isdigit, each)) for each in (first, record))
    ):
        raise file.error(
            [
                f"it is laid out as pandas' to_json() does by default. {_SHAPE} ",
                ('Save it with orient="records", or pass ', Option("format", "text"), "."),
            ]
        )


def _read_array(file: File, data: bytes) -> Iterator[Chunk]:
    records, has_halves = _parse(file, data, 1, _items)
    del data
    layout = Layout("json", has_halves=has_halves)
    for start in range(0, len(records) or 1, _ARRAY_CHUNK_ROWS):
        yield RecordChunk(layout, partial(_item, file, start), records[start : start + _ARRAY_CHUNK_ROWS])


def _items(file: File, data: bytes, line: int) -> list[Record]:
    try:
        items = _ITEMS.decode(msgspec.json.format(data, indent=-1))
    except (ValueError, RecursionError) as error:
        raise _malformed(file, error, data, line) from None
    records = []
    for number, item in enumerate(items, 1):
        try:
            records.append(OBJECTS.decode(item))
        except ValueError:
            raise file.error(f"item {number} is not an object. {_SHAPE}") from None
    return records


def _item(file: File, start: int, row: int) -> str:
    return f"{file.name}, item {start + row + 1}"


def _malformed(file: File, error: Exception, data: bytes, line: int) -> DataError:
    """msgspec's messages give a reason and a position, and never the text."""
    if isinstance(error, msgspec.ValidationError):
        return file.error(f"this is not an object. {_SHAPE}", line)
    if isinstance(error, RecursionError):
        return file.error("the JSON is nested too deeply.", line)
    found = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
    reason, position = (found[1], int(found[2])) if found else ("it is cut short", len(data.rstrip()))
    if reason == "trailing characters" and data.lstrip().startswith(b"["):
        return file.error(
            f"this is a second array, and a row must be an object. {_SHAPE}",
            line + count_lines(data[:position]),
        )
    if data.startswith((b"//", b"/*", b"```"), position):
        reason = "JSON has no comments or code fences"
    return file.error(f"this is not valid JSON: {reason}. {_SHAPE}", line + count_lines(data[:position]))
