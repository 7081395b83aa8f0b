"""A file, a folder or standard input, read as one table."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from textmill.errors import DataError, RowError, UsageError, check_choice, listing
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.formats import FORMATS, format_of
from textmill.files.header import Wanted, match_name
from textmill.files.streams import STANDARD_STREAM, File, Reading
from textmill.files.values import common_schema, conform

# Imported when needed: a CSV job should not wait for the other formats' libraries.
_READERS = {"tsv": "csv", "jsonl": "json"}
_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"{": "jsonl", b"[": "json"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def check_exists(path: Path) -> None:
    if str(path) != STANDARD_STREAM and not path.exists():
        raise UsageError(f"There is no file or folder {str(path)!r}.")


class Source:
    """`first` is the first chunk that has rows, or an empty one. Iterate once to get every chunk."""

    def __init__(self, path: Path, reading: Reading, wanted: Wanted) -> None:
        check_exists(path)
        if reading.format is not None:
            check_choice("format", reading.format, FORMATS)
        self.path = path
        self.wanted = wanted
        is_folder = str(path) != STANDARD_STREAM and path.is_dir()
        self.files = [File(each, reading) for each in (_files_in(path, reading) if is_folder else [path])]
        self.name = str(path) if is_folder else self.files[0].name
        self.notes: dict[str, None] = {}
        self._schema: pa.Schema | None = None
        if len(self.files) > 1:
            self._schema = self._common_schema()
        self._chunks = self._read_all()
        self.first = next(self._chunks)

    def __iter__(self) -> Iterator[Chunk]:
        return chain([self.first], self._chunks)

    def progress(self) -> tuple[int, int | None]:
        """Bytes read, and bytes in all if that is known."""
        return sum(file.done for file in self.files), sum(file.size or 0 for file in self.files) or None

    def every_name(self) -> list[str]:
        """The columns, with the keys of every JSON object. A pipe can show only its first rows."""
        if self.first.layout.format not in ("json", "jsonl") or self.files[0].size is None:
            return self.first.names()
        chunks = (chunk for file in self.files for chunk in self.read(File(file.path, file.reading)))
        return list(dict.fromkeys(name for chunk in chunks for name in chunk.names()))

    def to_table(self) -> pa.Table:
        tables = []
        for chunk in self:
            try:
                tables.append(chunk.to_table(typed=True))
            except RowError as error:
                raise located(error, chunk) from None
        schema = common_schema([table.schema for table in tables])
        return pa.concat_tables(conform(table, schema) for table in tables)

    def read(self, file: File) -> Iterator[Chunk]:
        """One file's chunks, with the columns of its `name=value` folders and of the other files."""
        format = file.reading.format or _format(file)
        reader = import_module(f"textmill.files.{_READERS.get(format, format)}_reader")
        folders = [part.partition("=") for part in file.path.relative_to(self.path).parent.parts]
        for chunk in reader.read(file, format, self.wanted):
            for name, equals, value in folders:
                if equals and unquote(name) not in chunk.names():
                    cell = pa.scalar(None if value == _NULL_PARTITION else unquote(value), pa.string())
                    chunk.put((unquote(name),), pa.chunked_array([pa.repeat(cell, len(chunk))]))
            if self._schema is not None and isinstance(chunk, TableChunk):
                try:
                    chunk = replace(
                        chunk, table=conform(_respelled(chunk.table, self._schema.names), self._schema)
                    )
                except pa.ArrowException:
                    raise file.error(
                        "a column's values do not fit the type that it has in other files."
                    ) from None
            yield chunk

    def _read_all(self) -> Iterator[Chunk]:
        empty, has_rows = None, False
        for file in self.files:
            for chunk in self.read(file):
                self.notes.update(dict.fromkeys(chunk.layout.notes))
                if len(chunk):
                    has_rows = True
                    yield chunk
                elif empty is None:
                    empty = chunk
            file.done = file.size or 0
        if not has_rows and empty is not None:
            yield empty

    def _common_schema(self) -> pa.Schema | None:
        """Parquet files may differ in their columns. Headers may not: one could be a row of data."""
        schemas: list[pa.Schema] = []
        names: list[str] = []
        for file in self.files:
            head = next(self.read(File(file.path, file.reading)))
            if head.layout.format in ("json", "jsonl"):
                return None
            table = _respelled(head.to_table(typed=False), names)
            if schemas and head.layout.headings and set(table.column_names) != set(names):
                raise file.error(f"its header differs from that of {self.files[0].name}.")
            names += [name for name in table.column_names if name not in names]
            schemas.append(table.schema)
        return common_schema(schemas)


def located(error: RowError, chunk: Chunk, first_row: int = 0) -> DataError:
    """The error with its row's file and line, in place of an index."""
    return error if error.row is None else DataError(f"{chunk.where(error.row - first_row)}: {error.problem}")


def _respelled(table: pa.Table, names: list[str]) -> pa.Table:
    others = [name for name in names if name not in table.column_names]
    return table.rename_columns(
        [name if name in names else match_name(name, others) or name for name in table.column_names]
    ).replace_schema_metadata(table.schema.metadata)


def _format(file: File) -> str:
    if format := format_of(file.path):
        return format
    if file.size is not None:
        raise UsageError(
            f"The name of {file.name} does not say its format. Set format= to one of {listing(FORMATS)}."
        )
    start = file.peek().removeprefix(codecs.BOM_UTF8).lstrip()
    return next((format for mark, format in _SIGNATURES.items() if start.startswith(mark)), "csv")


def _files_in(folder: Path, reading: Reading) -> list[Path]:
    """The data files at any depth. Hidden files, Spark's `_SUCCESS` and Excel's locks are not data."""
    if (folder / "_delta_log").is_dir():
        raise UsageError(f"{folder} is a Delta table: its files can hold deleted rows. Export it first.")
    paths = _walk(folder)
    if reading.format is not None:
        paths = [path for path in paths if format_of(path) == reading.format] or [
            path for path in paths if format_of(path) is None
        ]
    elif len(formats := {format_of(path) or path.suffix or path.name for path in paths}) > 1:
        raise UsageError(
            f"{folder} holds files of several kinds: {listing(sorted(formats))}. Choose one with format=."
        )
    if not paths:
        raise UsageError(f"There are no data files in {folder}.")
    # Spark leaves an empty file for an empty partition.
    return [path for path in paths if path.stat().st_size] or paths[:1]


def _walk(folder: Path) -> list[Path]:
    entries = [
        each
        for each in sorted(folder.iterdir())
        if not each.name.startswith((".", "_", "~$")) or (each.is_dir() and "=" in each.name)
    ]
    return [path for each in entries for path in (_walk(each) if each.is_dir() else [each])]
