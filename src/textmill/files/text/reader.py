"""Reads plain text as a table with a row for each line. `pieces.py` rewrites it as one stream instead."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain

import pyarrow as pa

from textmill.files.chunks import Chunk, TableChunk
from textmill.files.header import Wanted
from textmill.files.layout import Layout
from textmill.files.streams import File, last_line_end, whole_rows

COLUMN = "text"
LAYOUT = Layout("text")
_UTF16 = re.compile(rb"\xff\xfe|\xfe\xff|\0?(?:[^\0]\0){3}")


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    yield _chunk(file, [], 1)
    if wanted.lines:
        for data, line in whole_rows(file, blocks(file), 1, lambda data, *_: last_line_end(data)):
            file.check_utf8(data, line)
            yield _chunk(file, data.splitlines(), line)


def blocks(file: File) -> Iterator[bytes]:
    """Raises for UTF-16 that was not named as such, since nothing in it would match."""
    rest = file.blocks()
    first = next(rest)
    if _UTF16.match(first):
        raise file.wrong_encoding(1)
    return chain([first], rest)


def _chunk(file: File, lines: list[bytes], line: int) -> Chunk:
    table = pa.table({COLUMN: pa.array(lines, pa.string())})
    return TableChunk(LAYOUT, partial(_line, file, line), table)


def _line(file: File, line: int, row: int) -> str:
    return file.place(line + row)
