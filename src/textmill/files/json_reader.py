"""Reads JSON Lines a block at a time, and a JSON array whole. Values stay unparsed until a step asks."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import chain

import msgspec
from msgspec import Raw

from textmill.errors import DataError
from textmill.files.chunks import Chunk, Layout
from textmill.files.header import Wanted
from textmill.files.records import RECORDS, Record, RecordChunk
from textmill.files.streams import File, count_lines, last_line_end, whole_rows

_ARRAY_CHUNK_ROWS = 20_000
_SHAPE = "A table in JSON is an array of objects, or one object on each line."


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    """Either layout is read under either extension: Spark and pandas write lines to `.json` files."""
    blocks = file.blocks()
    first = next(blocks)
    if b"\0" in first[:4]:
        raise file.wrong_encoding(1)
    if first.lstrip().startswith(b"["):
        yield from _read_array(file, b"".join(chain([first], blocks)))
        return
    layout = Layout("jsonl")
    yield RecordChunk(layout, lambda row: file.name, [])
    for data, line in whole_rows(file, chain([first], blocks), 1, lambda data, *_: last_line_end(data)):
        yield RecordChunk(layout, partial(_line_of, file, data, line), parse_lines(file, data, line))


def parse_lines(file: File, data: bytes, line: int) -> list[Record]:
    file.check_utf8(data, line)
    with suppress(ValueError, RecursionError):
        records = RECORDS.decode_lines(data)
        if len(records) == count_lines(data):  # Otherwise a line is blank, or is not one whole object.
            return records
    records = []
    for number, text in enumerate(data.splitlines(), line):
        try:
            records += [RECORDS.decode(text)] if text.strip() else []
        except (ValueError, RecursionError) as error:
            raise _malformed(file, error, text, number) from None
    return records


def _line_of(file: File, data: bytes, line: int, row: int) -> str:
    return file.place([number for number, text in enumerate(data.splitlines(), line) if text.strip()][row])


def _read_array(file: File, data: bytes) -> Iterator[Chunk]:
    file.check_utf8(data)
    try:
        # On one line, so that a nested value can go into JSON Lines or a cell as it is.
        items = msgspec.json.decode(msgspec.json.format(data, indent=-1), type=list[Raw])
    except (ValueError, RecursionError) as error:
        raise _malformed(file, error, data, 1) from None
    del data
    for start in range(0, len(items) or 1, _ARRAY_CHUNK_ROWS):
        records = []
        for index, item in enumerate(items[start : start + _ARRAY_CHUNK_ROWS], start):
            try:
                records.append(RECORDS.decode(item))
            except ValueError:
                raise file.error(f"item {index + 1} is not an object. {_SHAPE}") from None
        yield RecordChunk(Layout("json"), partial(_item, file, start), records)


def _item(file: File, start: int, row: int) -> str:
    return f"{file.name}, item {start + row + 1}"


def _malformed(file: File, error: Exception, data: bytes, line: int) -> DataError:
    """msgspec's messages give a reason and a position, and never the text."""
    if isinstance(error, msgspec.ValidationError):
        return file.error(f"this line is not an object. {_SHAPE}", line)
    if isinstance(error, RecursionError):
        return file.error("the JSON is nested too deeply.", line)
    found = re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", str(error))
    reason, position = (found[1], int(found[2])) if found else ("it is cut short", len(data.rstrip()))
    if data.startswith((b"NaN", b"Infinity"), position):
        reason = "JSON has no NaN or Infinity"
    elif data.startswith((b"//", b"/*", b"```"), position):
        reason = "JSON has no comments or code fences"
    return file.error(f"this is not valid JSON: {reason}. {_SHAPE}", line + count_lines(data[:position]))
