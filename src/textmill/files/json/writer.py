"""Writes JSON Lines, or a JSON array with an object on each line."""

from collections.abc import Iterable
from itertools import repeat
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import arrays, is_text
from textmill.files.chunks import Chunk
from textmill.files.json import halves
from textmill.files.layout import Layout
from textmill.files.records import RecordChunk
from textmill.files.values import JSON_ENCODER, as_text, restored, without_constants

_encode_lines = JSON_ENCODER.encode_lines


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    if layout.format == "jsonl":
        for chunk in chunks:
            stream.write(_indented(chunk, layout.stored) if layout.stored else lines(chunk))
        return
    has_rows = False
    for chunk in filter(len, chunks):
        stream.write((b",\n" if has_rows else b"[\n") + lines(chunk)[:-1].replace(b"\n", b",\n"))
        has_rows = True
    stream.write(b"\n]\n" if has_rows else b"[]\n")


def lines(chunk: Chunk) -> bytes:
    if isinstance(chunk, RecordChunk):
        data = _encode_lines(chunk.records)
        return halves.escaped(data) if chunk.layout.has_halves else data
    table = chunk.to_table(typed=True)
    rows = zip(*map(_cells, table.columns), strict=True)
    return _encode_lines(map(dict, map(zip, repeat(table.column_names), rows)))


def _indented(chunk: Chunk, indent: int) -> bytes:
    assert isinstance(chunk, RecordChunk)
    objects = without_constants(_encode_lines(chunk.records)).splitlines()
    data = b"".join(msgspec.json.format(each, indent=indent) + b"\n" for each in objects)
    data = restored(data.decode()).encode()
    return halves.escaped(data) if chunk.layout.has_halves else data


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
