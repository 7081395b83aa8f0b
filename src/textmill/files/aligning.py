"""Gives rows one set of columns, for the formats that must state them before the first row."""

import pickle
import tempfile
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc

from textmill.errors import DataError
from textmill.files.chunks import Chunk, TableChunk, locating
from textmill.files.values import common_schema, conform

_DEEPEST = 48


def aligned(chunks: Iterable[Chunk], *, typed: bool) -> Iterator[TableChunk]:
    """Tables pass straight through. Records wait on disk, since the last may bring a new key or type."""
    chunks = iter(chunks)
    first = next(chunks)
    if isinstance(first, TableChunk):
        yield from (chunk for chunk in chain([first], chunks) if isinstance(chunk, TableChunk))
        return
    schemas = []
    too_long_for_floats: set[str] = set()
    with tempfile.TemporaryFile() as spool:
        for chunk in chain([first], chunks):
            with locating(chunk):
                table = chunk.to_table(typed=typed)
            for each in table.schema:
                if _depth(each.type) > _DEEPEST:
                    raise DataError(
                        f"The column {each.name!r} is nested too deeply for Parquet's readers. Write JSON."
                    )
            schemas.append(table.schema)
            too_long_for_floats.update(name for name in table.column_names if _has_long_integer(table[name]))
            pickle.dump((table, len(chunk)), spool, pickle.HIGHEST_PROTOCOL)
        schema = common_schema(schemas)
        for index, each in enumerate(schema):
            if _has_empty_object(each.type) or (
                each.type == pa.float64() and each.name in too_long_for_floats
            ):
                schema = schema.set(index, each.with_type(pa.string()))
        spool.seek(0)
        for _ in schemas:
            table, rows = pickle.load(spool)
            yield TableChunk(first.layout, lambda row: "the output", conform(table, schema, rows))


def _depth(kind: pa.DataType) -> int:
    depth, level = 0, [kind]
    while level := [each.field(at).type for each in level for at in range(each.num_fields)]:
        depth += 1
    return depth


def _has_long_integer(column: pa.ChunkedArray) -> bool:
    return column.type == pa.int64() and any(
        abs(end or 0) > 2**53 for end in pc.min_max(column).as_py().values()
    )


def _has_empty_object(kind: pa.DataType) -> bool:
    """Parquet has no struct without fields, so `{}` is written as text."""
    children = [kind.field(index).type for index in range(kind.num_fields)]
    return kind == pa.struct([]) or any(map(_has_empty_object, children))
