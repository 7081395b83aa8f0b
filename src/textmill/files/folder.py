"""The files at a path, and how each is read so that together they make one table."""

import codecs
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa

from textmill.errors import Option, UsageError, listing
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.formats import JSON_FORMATS, format_of, module_for
from textmill.files.header import Wanted, are_names, is_prose, match_name
from textmill.files.layout import Layout
from textmill.files.options import FORMATS, Reading
from textmill.files.streams import STANDARD_STREAM, File
from textmill.files.tree import files_in
from textmill.files.values import common_schema, conform

_SIGNATURE = re.compile(
    rb'(?P<parquet>PAR1)|(?P<xlsx>PK\x03\x04)|\s*(?:(?P<jsonl>\{\s*["}])|(?P<json>\[\s*[]{]))'
)
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


class Folder:
    """A single file, or a pipe, counts as a folder of one."""

    def __init__(self, path: Path, reading: Reading, wanted: Wanted) -> None:
        self.path = path
        self.wanted = wanted if reading.header is None else replace(wanted, header=reading.header, only=False)
        self.paths = [path]
        if str(path) != STANDARD_STREAM and path.is_dir():
            paths, _ = files_in(path, reading.format, as_table=True)
            # Spark leaves an empty file for an empty partition.
            self.paths = [each for each in paths if each.stat().st_size] or paths[:1]
        self._schema: pa.Schema | None = None
        self._is_stored_alike = True
        if len(self.paths) > 1:
            self._schema = self._common_schema(reading)

    def read(self, file: File) -> Iterator[Chunk]:
        """One file's chunks, with the columns of its `name=value` folders and of the other files."""
        format = file.reading.format or format_of(file.path) or _format_of_pipe(file)
        folders = [part.partition("=") for part in file.path.relative_to(self.path).parent.parts]
        for index, chunk in enumerate(module_for(format, "reader").read(file, format, self.wanted)):
            if index == 0 and is_guessed_csv(file, chunk.layout):
                self._check_is_table(file, list(chunk.layout.headings))
            for name, equals, value in folders:
                if equals and format != "text" and unquote(name) not in chunk.names():
                    cell = pa.scalar(None if value == _NULL_PARTITION else unquote(value), pa.string())
                    chunk.put((unquote(name),), pa.chunked_array([pa.repeat(cell, len(chunk))]))
            chunk.layout = replace(chunk.layout, file=file.name)
            if self._schema is not None and isinstance(chunk, TableChunk):
                table = _respelled(chunk.table, self._schema.names)
                chunk.layout = replace(
                    chunk.layout, absent=frozenset(self._schema.names) - set(table.column_names)
                )
                table = conform(table, self._schema)
                chunk = replace(chunk, table=table, origin=chunk.origin if self._is_stored_alike else None)
            chunk.before = {}
            yield chunk

    def _check_is_table(self, file: File, names: list[str]) -> None:
        is_like_text = is_prose(names) or not are_names(names)
        if is_like_text and self.wanted.recognise is None and self.wanted.header:
            raise ambiguous_pipe(file)

    def _common_schema(self, reading: Reading) -> pa.Schema | None:
        """Parquet files may differ in their columns. Headers may not: one could be a row of data."""
        schemas: list[pa.Schema] = []
        names: dict[str, None] = {}
        first: Layout | None = None
        for path in self.paths:
            file = File(path, reading)
            head = next(self.read(file))
            if head.layout.format in (*JSON_FORMATS, "text"):
                return None
            table = _respelled(head.to_table(typed=False), list(names))
            if first and head.layout.headings and set(table.column_names) != set(names):
                raise file.error(f"its header differs from that of {self.paths[0]}.")
            first = first or head.layout
            self._is_stored_alike &= head.layout.stored == first.stored
            names.update(dict.fromkeys(table.column_names))
            schemas.append(table.schema)
        return common_schema(schemas)


def is_guessed_csv(file: File, layout: Layout) -> bool:
    return layout.format == "csv" and not (
        file.reading.format or file.reading.delimiter or format_of(file.path)
    )


def ambiguous_pipe(file: File) -> UsageError:
    return UsageError(
        f"{file.name}: it could be plain text or a table with a header. Pass ",
        (Option("format", "text"), " or ", Option("format", "csv"), "."),
    )


def _respelled(table: pa.Table, names: list[str]) -> pa.Table:
    own, known = table.column_names, set(names)
    if known.issuperset(own):
        return table
    others = sorted(known.difference(own))
    respelled = [name if name in known else match_name(name, others) or name for name in own]
    return table.rename_columns(respelled).replace_schema_metadata(table.schema.metadata)


def _format_of_pipe(file: File) -> str:
    if file.size is not None:
        problem = f"The name of {file.name} does not say its format. Set "
        raise UsageError(problem, Option("format"), f" to one of {listing(FORMATS)}.")
    found = _SIGNATURE.match(file.peek().removeprefix(codecs.BOM_UTF8))
    return (found and found.lastgroup) or "csv"
