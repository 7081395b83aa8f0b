"""Move small tables between Spark and Arrow: dictionaries, and spans for a frame of another engine."""

import pickle
from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame

from textmill.columns import arrays, is_text
from textmill.columns.formatting import as_text, is_binary
from textmill.columns.paths import Path
from textmill.engines.spark import types

# Spark 3.5 has no public way to collect Arrow or to take it. There, each batch travels as one binary value.
_SPEAKS_ARROW = hasattr(DataFrame, "toArrow")
_BATCH_ROWS = 100_000


def select(frame: Any, paths: Sequence[Path]) -> Any:
    schema = frame.schema
    columns = (types.ready_to_cross(*types.value_at(schema, path)) for path in paths)
    return frame.select(*(column.alias(f"c{place}") for place, column in enumerate(columns)))


def to_arrow(frame: Any) -> list[pa.ChunkedArray]:
    if _SPEAKS_ARROW:
        return list(frame.toArrow().columns)

    def pack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (pa.record_batch([[pickle.dumps(batch)]], ["batch"]) for batch in batches)

    batches = [pickle.loads(row.batch) for row in frame.mapInArrow(pack, "batch binary").collect()]
    empty = pa.schema(list(types.arrow_type(frame.schema)))
    return list(pa.Table.from_batches(batches, None if batches else empty).columns)


def from_arrow(session: Any, columns: Sequence[pa.ChunkedArray]) -> Any:
    plain = [_plain(arrays.decoded(arrays.whole(column))) for column in columns]
    schema = types.numbered([types.spark_type(column.type) for column in plain])
    table = pa.table(plain, schema.names)
    if _SPEAKS_ARROW:
        return session.createDataFrame(table, schema)
    layout = table.schema

    def unpack(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (pa.ipc.read_record_batch(each.as_py(), layout) for batch in batches for each in batch[0])

    rows = [(batch.serialize().to_pybytes(),) for batch in table.to_batches(_BATCH_ROWS)]
    return session.createDataFrame(rows, "batch binary").mapInArrow(unpack, schema)


def _plain(array: pa.Array) -> pa.Array:
    """In a type that Spark has."""
    kind = array.type
    if (is_text(kind) and not pa.types.is_null(kind)) or kind == pa.uint64():
        return as_text(array).cast(pa.string())
    if pa.types.is_timestamp(kind):
        return array.cast(pa.timestamp("us", kind.tz and "UTC"))
    if pa.types.is_decimal(kind):
        return array.cast(pa.decimal128(min(kind.precision, 38), kind.scale))
    for is_kind, wanted in [
        (pa.types.is_integer, pa.int64()),
        (pa.types.is_float16, pa.float32()),
        (pa.types.is_date, pa.date32()),
        (is_binary, pa.binary()),
    ]:
        if is_kind(kind):
            return array.cast(wanted)
    return array
