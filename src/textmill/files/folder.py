"""The files at a path, and how each is read so that together they make one table."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from textmill.errors import UsageError, listing
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.formats import FORMATS, JSON_FORMATS, format_of, module_for
from textmill.files.header import Wanted, match_name
from textmill.files.streams import STANDARD_STREAM, File, Reading
from textmill.files.values import common_schema, conform

_SIGNATURES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b"{": "jsonl", b"[": "json"}
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Folder:
    """A single file, or a pipe, counts as a folder of one."""

    def __init__(self, path: Path, reading: Reading, wanted: Wanted) -> None:
        self.path = path
        self.wanted = wanted
        self.paths = _files_in(path, reading) if str(path) != STANDARD_STREAM and path.is_dir() else [path]
        self._schema: pa.Schema | None = None
        if len(self.paths) > 1:
            self._schema = self._common_schema(reading)

    def read(self, file: File) -> Iterator[Chunk]:
        """One file's chunks, with the columns of its `name=value` folders and of the other files."""
        format = file.reading.format or _format(file)
        reader = module_for(format, "reader")
        folders = [part.partition("=") for part in file.path.relative_to(self.path).parent.parts]
        for chunk in reader.read(file, format, self.wanted):
            for name, equals, value in folders:
                if equals and unquote(name) not in chunk.names():
                    cell = pa.scalar(None if value == _NULL_PARTITION else unquote(value), pa.string())
                    chunk.put((unquote(name),), pa.chunked_array([pa.repeat(cell, len(chunk))]))
            if self._schema is not None and isinstance(chunk, TableChunk):
                chunk = replace(
                    chunk, table=conform(_respelled(chunk.table, self._schema.names), self._schema)
                )
            yield chunk

    def _common_schema(self, reading: Reading) -> pa.Schema | None:
        """Parquet files may differ in their columns. Headers may not: one could be a row of data."""
        schemas: list[pa.Schema] = []
        names: list[str] = []
        for path in self.paths:
            file = File(path, reading)
            head = next(self.read(file))
            if head.layout.format in JSON_FORMATS:
                return None
            table = _respelled(head.to_table(typed=False), names)
            if schemas and head.layout.headings and set(table.column_names) != set(names):
                raise file.error(f"its header differs from that of {self.paths[0]}.")
            names += [name for name in table.column_names if name not in names]
            schemas.append(table.schema)
        return common_schema(schemas)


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
