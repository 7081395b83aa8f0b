"""Writes JSON Lines, or a JSON array with an object on each line."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import arrays, is_text
from textmill.files.chunks import Chunk, Layout
from textmill.files.records import RecordChunk
from textmill.files.values import as_text

_encode_lines = msgspec.json.Encoder().encode_lines


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    if layout.format == "jsonl":
        for chunk in chunks:
            stream.write(lines(chunk))
        return
    has_rows = False
    for chunk in filter(len, chunks):
        stream.write((b",\n" if has_rows else b"[\n") + lines(chunk)[:-1].replace(b"\n", b",\n"))
        has_rows = True
    stream.write(b"\n]\n" if has_rows else b"[]\n")


def lines(chunk: Chunk) -> bytes:
    if isinstance(chunk, RecordChunk):
        return _encode_lines(chunk.records)
    table = chunk.to_table(typed=True)
    rows = zip(*map(_cells, table.columns), strict=True)
    return _encode_lines(map(dict, map(zip, repeat(table.column_names), rows)))


def _cells(column: pa.ChunkedArray) -> list[Any]:
    kind = arrays.value_type(column.type)
    if is_text(kind) or pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return list(column.to_pylist())
    texts = as_text(column).to_pylist()
    if pa.types.is_floating(kind):  # JSON has no NaN or infinity, so they are written as text.
        finite = pc.is_finite(column.cast(pa.float64())).to_pylist()
        return [
            msgspec.Raw(text) if is_finite else text for text, is_finite in zip(texts, finite, strict=True)
        ]
    if pa.types.is_decimal(kind) or pa.types.is_nested(kind):
        return [text and msgspec.Raw(text) for text in texts]
    return list(texts)
