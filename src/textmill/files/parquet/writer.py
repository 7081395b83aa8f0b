"""Writes Parquet by stitching pages together.

A column that no step touched is copied from the input as it is stored, whatever its type. The others
are encoded by Arrow, a batch at a time on several threads, each into a small file of its own. Nothing
of a rewritten column's old pages, statistics or indexes is carried over.
"""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from itertools import chain, groupby
from typing import BinaryIO, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from textmill.errors import DataError
from textmill.files import categories
from textmill.files.aligning import aligned
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.layout import Layout
from textmill.files.parquet import thrift
from textmill.files.parquet.footer import (
    MAGIC,
    Column,
    Element,
    Footer,
    Group,
    Node,
    Origin,
    Pages,
    Stored,
    by_column,
    columns_of,
    long,
    number,
    read_footer,
    start_of,
    structs,
)
from textmill.files.parquet.metadata import metadata_for
from textmill.files.parquet.thrift import Struct
from textmill.files.threads import in_order

_ROW_GROUP_BYTES = 32 << 20
_HELD_BYTES = 128 << 20
_COPY_BYTES = 4 << 20
_INT96 = 3
_BY_TYPE: Struct = {1: {}}
"""The order of statistics that goes by the column's type."""


class _Batch(NamedTuple):
    """Rows to encode. Batches that have the same `number` make one row group."""

    number: int
    is_first: bool
    origin: Origin | None
    table: pa.Table


class _Run(NamedTuple):
    """Some pages of one leaf, and the file that holds them, from `shift` on."""

    file: pa.NativeFile
    pages: Struct
    shift: int = 0


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    tables = aligned(chunks, typed=True)
    first = next(tables)
    writer = _Writer(stream, first, layout)
    encoded = in_order(lambda batch: (batch, writer.encode(batch)), writer.batches(chain([first], tables)))
    with closing(encoded):
        for _, group in groupby(encoded, lambda each: each[0].number):
            writer.add_group(group)
    # Not after an error: with a footer, what has gone down a pipe would pass for a whole file.
    writer.close()


class _Writer:
    def __init__(self, stream: BinaryIO, first: TableChunk, layout: Layout) -> None:
        stored: Stored | None = layout.stored
        self.stream, self.layout, self.stored, self.schema = stream, layout, stored, first.table.schema
        self.old = stored.columns if stored else {}
        as_read = {
            each.name
            for each in self.schema
            if stored and each.name in self.old and each == stored.schema.field(each.name)
        }
        self.copied = as_read - set(first.before) if first.origin else set()
        self.encoded = pa.schema([each for each in self.schema if each.name not in self.copied])
        old_leaves = (
            node for name in self.encoded.names if name in self.old for node in self.old[name].walk()
        )
        self.has_int96 = any(number(node.element, Element.TYPE) == _INT96 for node in old_leaves)
        self.empty = read_footer(
            pa.BufferReader(self._file_of(pa.Table.from_batches([], self.encoded), False))
        )
        self.new = columns_of(self.empty)
        self.columns = {
            name: self.old[name] if name in self.copied else self.new[name] for name in self.schema.names
        }
        self.annotated = (as_read | set(first.before)) & set(self.old)
        for name in self.annotated - self.copied:
            self.columns[name] = self.new[name].annotated_as(self.old[name])
        self.intact = categories.intact(first) & set(self.old)
        self.groups: list[Struct] = []
        self.position = 0

    def batches(self, chunks: Iterable[TableChunk]) -> Iterator[_Batch]:
        """The input's row groups where anything is copied from them, and otherwise new ones."""
        group, size, origin = 0, 0, None
        held: list[pa.Table] = []
        for chunk in filter(len, chunks):
            if self.copied and (chunk.origin is None or not self.copied.isdisjoint(chunk.before)):
                raise DataError("The steps do not write the same rows and columns all through the input.")
            for name in chunk.layout.opaque.keys() - self.annotated:
                raise DataError(
                    f"{chunk.layout.file}: the column {name!r} has a type that the first file lacks."
                )
            self.intact &= categories.intact(chunk) if chunk.layout.stored is self.stored else set()
            table = chunk.table.select(self.encoded.names)
            table = table if table.schema == self.encoded else table.cast(self.encoded)
            if chunk.origin is not None and self.stored is not None:
                group += chunk.origin is not origin
                yield _Batch(group, chunk.origin is not origin, chunk.origin, table)
                origin = chunk.origin
                continue
            held.append(table)
            if (size := size + table.nbytes) >= _ROW_GROUP_BYTES:
                yield _Batch(group := group + 1, True, None, pa.concat_tables(held))
                held, size = [], 0
        if held:
            yield _Batch(group + 1, True, None, pa.concat_tables(held))

    def encode(self, batch: _Batch) -> pa.Buffer:
        """A leaf has one dictionary in a row group, which comes first. Joined runs have no statistics."""
        return self._file_of(batch.table, batch.is_first)

    def add_group(self, batches: Iterator[tuple[_Batch, pa.Buffer]]) -> None:
        runs: dict[str, list[list[_Run]]] = {
            name: [[] for _ in range(node.leaf_count())] for name, node in self.new.items()
        }
        rows = held = 0
        with ExitStack() as stack:
            spool = None
            for batch, data in batches:
                origin, rows, held = batch.origin, rows + len(batch.table), held + len(data)
                if not self.new:
                    continue
                file, shift = pa.BufferReader(data), 0
                (group,) = read_footer(file)[Footer.GROUPS].values
                if held > _HELD_BYTES:
                    spool = spool or stack.enter_context(tempfile.TemporaryFile())
                    file, shift = stack.enter_context(pa.PythonFile(spool, "r")), spool.tell()
                    spool.write(data)
                for name, leaves in by_column(self.new, group[Group.COLUMNS].values).items():
                    for leaf_runs, leaf in zip(runs[name], leaves, strict=True):
                        leaf_runs.append(_Run(file, leaf[Column.PAGES], shift))
            if origin is not None and self.copied:
                if rows != origin.group[Group.ROWS].value:
                    raise DataError("The steps do not keep the rows of a row group together.")
                old = by_column(self.old, origin.group[Group.COLUMNS].values)
                runs |= {
                    name: [[_Run(origin.file, leaf[Column.PAGES])] for leaf in old[name]]
                    for name in self.copied
                }
            self._write_group([each for name in self.columns for each in runs[name]], rows)

    def close(self) -> None:
        footer = dict(self.stored.footer if self.stored and self.copied else self.empty)
        root = footer[Footer.SCHEMA].values[0] | {
            Element.CHILDREN: thrift.Number(thrift.I32, len(self.columns))
        }
        nodes = list(Node(root, tuple(self.columns.values())).walk())
        if Footer.ORDERS in footer:
            old = by_column(self.old, footer[Footer.ORDERS].values) if self.copied else {}
            orders = (
                old[name] if name in self.copied else [_BY_TYPE] * node.leaf_count()
                for name, node in self.columns.items()
            )
            footer[Footer.ORDERS] = structs(list(chain.from_iterable(orders)))
        footer[Footer.SCHEMA] = structs([node.element for node in nodes])
        footer[Footer.ROWS] = long(sum(group[Group.ROWS].value for group in self.groups))
        footer[Footer.GROUPS] = structs(self.groups)
        schema = self.schema
        for name in self.intact:  # Polars lists an Enum's categories in its field.
            assert self.stored is not None
            schema = schema.set(schema.get_field_index(name), self.stored.schema.field(name))
        footer[Footer.METADATA] = structs(metadata_for(schema, self.layout))
        data = thrift.encode(footer)
        self._put(data + len(data).to_bytes(4, "little") + MAGIC)

    def _file_of(self, table: pa.Table, is_first: bool) -> pa.Buffer:
        file = pa.BufferOutputStream()
        try:
            pq.write_table(
                table,
                file,
                row_group_size=len(table) or None,
                compression=self.stored.compression if self.stored else "SNAPPY",
                use_dictionary=is_first,
                use_deprecated_int96_timestamps=self.has_int96,
                write_statistics=is_first,
                data_page_version="1.0",
                store_schema=False,
            )
        except pa.ArrowNotImplementedError as error:
            raise DataError(f"Parquet cannot hold these columns. {error}") from None
        return file.getvalue()

    def _write_group(self, leaves: list[list[_Run]], rows: int) -> None:
        self._put(b"")
        start = self.position
        pages = list(map(self._write_leaf, leaves))
        self.groups.append(
            {
                Group.COLUMNS: structs([{Column.OFFSET: long(0), Column.PAGES: each} for each in pages]),
                Group.PLAIN_BYTES: _total(pages, Pages.PLAIN_BYTES),
                Group.ROWS: long(rows),
                Group.OFFSET: long(start),
                Group.BYTES: _total(pages, Pages.BYTES),
            }
        )

    def _write_leaf(self, runs: list[_Run]) -> Struct:
        """Writes the runs end to end, and describes them as one."""
        parts = [run.pages for run in runs]
        dropped = [Pages.INDEX_AT, Pages.BLOOM_AT, Pages.BLOOM_BYTES] + [Pages.NOTES] * self.layout.masking
        pages = {key: value for key, value in parts[0].items() if key not in dropped}
        for key in (Pages.DATA_AT, Pages.DICTIONARY_AT):
            if at := number(pages, key):
                pages[key] = long(at - start_of(parts[0]) + self.position)
        if len(runs) > 1:
            for key in (Pages.STATISTICS, Pages.SIZES, Pages.GEOMETRY):
                pages.pop(key, None)
            pages |= {key: _total(parts, key) for key in (Pages.VALUES, Pages.PLAIN_BYTES, Pages.BYTES)}
            for key in (Pages.ENCODINGS, Pages.ENCODING_COUNTS):
                values = [value for part in parts for value in part[key].values]
                pages[key] = pages[key]._replace(
                    values=sorted(set(values)) if key == Pages.ENCODINGS else values
                )
        for run in runs:
            self._copy(run.file, run.shift + start_of(run.pages), run.pages[Pages.BYTES].value)
        return pages

    def _copy(self, file: pa.NativeFile, start: int, size: int) -> None:
        for at in range(0, size, _COPY_BYTES):
            length = min(_COPY_BYTES, size - at)
            self._put(file.get_stream(start + at, length).read_buffer(length))

    def _put(self, data: bytes) -> None:
        if not self.position:
            self.position = self.stream.write(MAGIC)
        self.stream.write(data)
        self.position += len(data)


def _total(parts: list[Struct], key: int) -> thrift.Number:
    return long(sum(part[key].value for part in parts))
