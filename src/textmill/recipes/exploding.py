"""`explode`: a row for each item of a list column, and so none for an empty list."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from textmill import engines
from textmill.errors import Option, UsageError
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.layout import Layout


def exploded(frame: Any, name: str) -> Any:
    """For a frame of any engine."""
    _check(name, engines.adapt(frame).names)  # type: ignore[union-attr]
    packages = {kind.__module__.partition(".")[0] for kind in type(frame).__mro__}
    if "pyspark" in packages:
        from pyspark.sql import functions

        return frame.withColumn(name, functions.explode(frame[f"`{name.replace('`', '``')}`"]))
    if "polars" in packages:
        import polars

        return frame.filter(polars.col(name).list.len() > 0).explode(name)
    if "pandas" in packages:
        return frame.astype({name: object}).explode(name).dropna(subset=name)
    if isinstance(frame, pa.RecordBatchReader):
        schema = exploded(frame.schema.empty_table(), name).schema
        return pa.RecordBatchReader.from_batches(schema, (exploded(batch, name) for batch in frame))
    chunk, _ = exploded_chunk(TableChunk(Layout("parquet"), str, pa.table(frame)), name, frame[name])
    table = chunk.to_table(typed=True)
    if isinstance(frame, pa.Table):
        return table
    return pa.RecordBatch.from_arrays([each.combine_chunks() for each in table.columns], schema=table.schema)


def exploded_chunk(chunk: Chunk, name: str, lists: pa.Array | pa.ChunkedArray) -> tuple[Chunk, pa.Array]:
    """With the row that each new row came from."""
    _check(name, chunk.names() if len(chunk) else [name])
    lists = lists.combine_chunks() if isinstance(lists, pa.ChunkedArray) else lists
    rows = pc.list_parent_indices(lists)
    chunk = chunk.take(rows)
    chunk.put((name,), pa.chunked_array([lists.flatten()]))
    return chunk, rows


def _check(name: str, names: list[str]) -> None:
    if name not in names:
        raise UsageError(
            Option("explode"), " needs a column of its own in ", Option("into"), ", not a field."
        )
