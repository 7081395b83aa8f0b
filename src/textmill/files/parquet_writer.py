"""Writes Parquet with the input's types, metadata and compression."""

from collections.abc import Iterable
from itertools import chain
from typing import BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from textmill.errors import DataError
from textmill.files.aligning import aligned
from textmill.files.chunks import Chunk, Layout

_ROW_GROUP_BYTES = 32 << 20
# Spark believes this key over the file, and would not see a column that a step has added.
_SPARK_SCHEMA = b"org.apache.spark.sql.parquet.row.metadata"


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    tables = (chunk.table for chunk in aligned(chunks, typed=True))
    first = next(tables)
    metadata = {key: value for key, value in (first.schema.metadata or {}).items() if key != _SPARK_SCHEMA}
    schema = first.schema.with_metadata(metadata)
    try:
        writer = pq.ParquetWriter(stream, schema, **layout.parquet)
    except pa.ArrowNotImplementedError as error:
        raise DataError(f"Parquet cannot hold these columns. {error}") from None
    group: list[pa.Table] = []
    size = 0
    try:
        for table in chain([first], tables):
            group.append(table if table.schema == schema else table.cast(schema))
            size += table.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.concat_tables(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.concat_tables(group))
    except BaseException:
        # With a footer, what has gone down a pipe would pass for a whole file.
        writer.is_open = False
        raise
    writer.close()
