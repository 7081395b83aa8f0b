"""Reads Parquet in batches of about the same size in memory, whatever the size of its row groups."""

import mmap
import re
import tempfile
from collections.abc import Iterator
from functools import partial
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from textmill.columns import arrays
from textmill.errors import Private
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.header import Wanted
from textmill.files.layout import Layout
from textmill.files.parquet.footer import (
    Footer,
    Group,
    Logical,
    Node,
    Origin,
    Stored,
    columns_of,
    read_footer,
)
from textmill.files.parquet.metadata import has_notes, spark_columns
from textmill.files.streams import File
from textmill.files.values import each_field, innermost

_NOT_MASKED = (
    "A masked Parquet file keeps its types, but no comments, attributes or other notes in its metadata."
)
_BATCH_BYTES = 8 << 20
_PROBE_ROWS = 64
_MOST_ROWS = 1 << 19
_WRITABLE_CODECS = {"UNCOMPRESSED": "NONE", "GZIP": "GZIP", "BROTLI": "BROTLI", "LZ4": "LZ4", "ZSTD": "ZSTD"}
# Arrow's words about a page could quote it, unlike these.
_NOT_DAMAGE = re.compile("[Mm]ap keys|encrypt|deeply nested|not implemented")
# These state their columns' sizes wrongly, so nothing can be copied by its size.
_EARLY_WRITERS = re.compile(r"parquet-mr($| version 1\.[0-2]\.)")


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    """The file stays open for as long as a chunk's origin refers to it."""
    source = pa.OSFile(str(file.path)) if file.size is not None else _spooled(file)
    try:
        # INT96 read as nanoseconds wraps round outside the years 1677 to 2262.
        parquet = pq.ParquetFile(
            source, pre_buffer=False, buffer_size=1 << 20, coerce_int96_timestamp_unit="us"
        )
        yield from _chunks(file, source, parquet, wanted)
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        if source.size() < 8 or source.read_at(4, source.size() - 4)[:3] != b"PAR":
            raise file.error("it is not a Parquet file, or it is cut short.") from None
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        if _NOT_DAMAGE.search(reason):
            raise file.error(f"it is of a kind that Arrow cannot read: {reason}.") from None
        problem = "it is damaged, or of a kind that Arrow cannot read"
        raise file.error([problem, Private(f": {reason}", ""), "."]) from None


def _spooled(file: File) -> pa.NativeFile:
    """The index is at the end, and a pipe cannot seek."""
    spool = tempfile.TemporaryFile()  # noqa: SIM115
    spool.writelines(file.unpacked())
    spool.flush()
    with spool:
        return pa.BufferReader(mmap.mmap(spool.fileno(), 0, access=mmap.ACCESS_READ) if spool.tell() else b"")


def _chunks(file: File, source: pa.NativeFile, parquet: pq.ParquetFile, wanted: Wanted) -> Iterator[Chunk]:
    arrow = parquet.schema_arrow
    if len(set(arrow.names)) < len(arrow):
        raise file.error("two of its columns have the same name.")
    footer = read_footer(source)
    groups = footer.pop(Footer.GROUPS).values
    columns = columns_of(footer)
    for name, node in columns.items():
        if node.logical == Logical.VARIANT and wanted.is_in([name]):
            raise file.error(f"the column {name!r} holds variants, whose text cannot all be searched.")
    retyped = {
        each.name: kind
        for each in arrow
        if (kind := _true_type(parquet, each, columns[each.name])) is not None
    }
    fields = [each.with_type(retyped.get(each.name, each.type)) for each in arrow]
    schema = pa.schema(fields, arrow.metadata)
    kinds = {name: node.opaque_kind() for name, node in columns.items()}
    kinds |= {name: f"{kind}s" for kind in ("interval", "variant") for name in spark_columns(footer, kind)}
    variants = {
        name for name, node in columns.items() if Logical.VARIANT in (each.logical for each in node.walk())
    }
    layout = Layout(
        "parquet",
        stored=Stored(columns, footer, schema, arrow, _compression(parquet)),
        opaque={name: f"holds {kind}, which only Parquet can keep" for name, kind in kinds.items() if kind},
        variants=frozenset(variants.union(spark_columns(footer, "variant"))),
        masking_notes=(_NOT_MASKED,) * has_notes(footer, schema),
    )
    can_copy = not _EARLY_WRITERS.match(parquet.metadata.created_by or "")
    yield TableChunk(
        layout,
        lambda row: file.name,
        pa.Table.from_batches([], schema),
        origin=Origin(source, {}) if can_copy else None,
    )

    sizes = [group[Group.ROWS].value for group in groups]
    starts = [0, *accumulate(sizes)]
    seen_row_bytes = None
    for index in range(len(groups)) if file.row_groups is None else file.row_groups:
        if not sizes[index]:
            continue
        # The stored size understates repeated values, so rows that have been read are measured too.
        if seen_row_bytes is None:
            seen_row_bytes = _row_bytes(next(parquet.iter_batches(_PROBE_ROWS, [index], use_threads=False)))
        row_bytes = max(seen_row_bytes, groups[index][Group.PLAIN_BYTES].value // sizes[index])
        batches = -(-sizes[index] // min(_BATCH_BYTES // (row_bytes + 1) + 1, _MOST_ROWS))
        origin, done = Origin(source, groups[index]) if can_copy else None, starts[index]
        for batch in parquet.iter_batches(-(-sizes[index] // batches), [index], use_threads=False):
            table = pa.Table.from_batches([batch])
            for name, kind in retyped.items():
                at = schema.get_field_index(name)
                table = table.set_column(at, schema.field(at), table[at].cast(kind))
            yield TableChunk(layout, partial(_row, file, done), table, origin=origin)
            done += len(batch)
            seen_row_bytes = _row_bytes(batch)
            file.done = (file.size or 0) * done // starts[-1]
        if done != starts[index + 1]:
            raise file.error("it is damaged: a row group does not have the rows that its footer says.")


class _Variant(pa.ExtensionType):  # type: ignore[misc]
    """Only some of a variant's text is in fields of its own, so steps must not take it for a struct."""

    def __init__(self, storage: pa.DataType) -> None:
        super().__init__(storage, "parquet.variant")

    def __hash__(self) -> int:
        return hash(self.storage_type)

    def __arrow_ext_serialize__(self) -> bytes:
        return b""

    @classmethod
    def __arrow_ext_deserialize__(cls, storage: pa.DataType, data: bytes) -> "_Variant":
        return cls(storage)


def _true_type(parquet: pq.ParquetFile, field: pa.Field, node: Node) -> pa.DataType | None:
    """The type that steps should see, where it is not the one that Arrow gives."""
    if node.logical == Logical.VARIANT and pa.types.is_struct(field.type):
        return _Variant(field.type)
    kind = each_field(field, _as_text).type
    is_bare = node.logical in (None, Logical.ENUM, Logical.LIST, Logical.MAP) and not node.opaque_kind()
    return kind if kind != field.type and is_bare and _is_text(parquet, field.name, kind) else None


def _as_text(field: pa.Field) -> pa.Field:
    is_binary = str(arrays.value_type(field.type)) in ("binary", "large_binary", "binary_view")
    return field.with_type(pa.string()) if is_binary else field


def _is_text(parquet: pq.ParquetFile, name: str, kind: pa.DataType) -> bool:
    """Impala and early Hive store text as plain binary. It is text if every value is."""
    try:
        batches = parquet.iter_batches(1024, columns=[name], use_threads=False)
        return not any(_has_nul(batch[name].cast(kind)) for batch in batches)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return False


def _has_nul(array: pa.Array) -> bool:
    texts = (each for each in innermost(array) if each.type == pa.string())
    return any(pc.any(pc.match_substring(each, "\0")).as_py() for each in texts)


def _row_bytes(batch: pa.RecordBatch) -> int:
    plain = [column for column in batch.columns if not pa.types.is_dictionary(column.type)]
    return int(sum(column.nbytes for column in plain) // max(len(batch), 1))


def _compression(parquet: pq.ParquetFile) -> str:
    if not parquet.num_row_groups or not len(parquet.schema):
        return "SNAPPY"
    return _WRITABLE_CODECS.get(parquet.metadata.row_group(0).column(0).compression, "SNAPPY")


def _row(file: File, start: int, row: int) -> str:
    return f"{file.name}, row {start + row + 1}"
