"""Reads Parquet in batches of about the same size in memory, whatever the size of its row groups."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from textmill.files.chunks import Chunk, Layout, TableChunk
from textmill.files.header import Wanted
from textmill.files.streams import File

_BATCH_BYTES = 8 << 20
_PROBE_ROWS = 64
_MOST_ROWS = 1 << 17
_WRITABLE_CODECS = {"UNCOMPRESSED": "NONE", "GZIP": "GZIP", "BROTLI": "BROTLI", "LZ4": "LZ4", "ZSTD": "ZSTD"}


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    with ExitStack() as stack:
        if file.size is None:  # The index is at the end, and a pipe cannot seek.
            source = stack.enter_context(tempfile.TemporaryFile())
            shutil.copyfileobj(stack.enter_context(file.stored()), source)
        else:
            source = stack.enter_context(pa.OSFile(str(file.path)))
        try:
            # INT96 read as nanoseconds wraps round outside the years 1677 to 2262.
            yield from _chunks(
                file,
                pq.ParquetFile(
                    source, pre_buffer=False, buffer_size=1 << 20, coerce_int96_timestamp_unit="us"
                ),
            )
        except (pa.ArrowException, OSError, UnicodeDecodeError):
            raise file.error("it is not a Parquet file, or it is damaged or cut short.") from None


def _chunks(file: File, parquet: pq.ParquetFile) -> Iterator[Chunk]:
    schema = parquet.schema_arrow
    if len(set(schema.names)) < len(schema):
        raise file.error("two of its columns have the same name.")
    layout = Layout("parquet", parquet=_writer_options(parquet))
    yield TableChunk(layout, lambda row: file.name, pa.Table.from_batches([], schema))
    done = seen_row_bytes = 0
    for group in range(parquet.num_row_groups):
        stored = parquet.metadata.row_group(group)
        if not stored.num_rows:
            continue
        # The stored size understates repeated values, so rows that have been read are measured too.
        if not done:
            seen_row_bytes = _row_bytes(next(parquet.iter_batches(_PROBE_ROWS, [group], use_threads=False)))
        row_bytes = max(seen_row_bytes, stored.total_byte_size // stored.num_rows)
        rows = min(_BATCH_BYTES // (row_bytes + 1) + 1, _MOST_ROWS)
        for batch in parquet.iter_batches(rows, [group], use_threads=False):
            yield TableChunk(layout, partial(_row, file, done), pa.Table.from_batches([batch]))
            done += len(batch)
            seen_row_bytes = _row_bytes(batch)
            file.done = (file.size or 0) * done // parquet.metadata.num_rows


def _row_bytes(batch: pa.RecordBatch) -> int:
    plain = [column for column in batch.columns if not pa.types.is_dictionary(column.type)]
    return int(sum(column.nbytes for column in plain) // max(len(batch), 1))


def _writer_options(parquet: pq.ParquetFile) -> dict[str, Any]:
    if not parquet.num_row_groups or not len(parquet.schema):
        return {}
    return {
        "compression": _WRITABLE_CODECS.get(parquet.metadata.row_group(0).column(0).compression, "SNAPPY"),
        "use_deprecated_int96_timestamps": any(column.physical_type == "INT96" for column in parquet.schema),
    }


def _row(file: File, start: int, row: int) -> str:
    return f"{file.name}, row {start + row + 1}"
