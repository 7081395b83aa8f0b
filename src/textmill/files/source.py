"""A file, a folder or standard input, read as one table."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa

from textmill.errors import Part, UsageError
from textmill.files.chunks import Chunk, locating
from textmill.files.folder import Folder
from textmill.files.formats import JSON_FORMATS
from textmill.files.header import Wanted
from textmill.files.options import Reading
from textmill.files.streams import STANDARD_STREAM, File
from textmill.files.values import common_schema, conform


def check_exists(path: Path) -> None:
    try:
        if str(path) != STANDARD_STREAM:
            path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise UsageError(f"There is no file or folder {str(path)!r}.") from None


class Source:
    """`first` is the first chunk that has rows, or an empty one. Iterate once to get every chunk."""

    def __init__(self, path: Path, reading: Reading, wanted: Wanted) -> None:
        check_exists(path)
        self.folder = Folder(path, reading, wanted)
        self.files = [File(each, reading) for each in self.folder.paths]
        self.name = self.files[0].name if self.folder.paths == [path] else str(path)
        self.notes: dict[Part, None] = {}
        self._chunks = self._read_all()
        self.first = next(self._chunks)

    def __iter__(self) -> Iterator[Chunk]:
        return chain([self.first], self._chunks)

    def progress(self) -> tuple[int, int | None]:
        """Bytes read, and bytes in all if that is known."""
        return sum(file.done for file in self.files), sum(file.size or 0 for file in self.files) or None

    def survey(self, file_name: str | None = None) -> Iterator[Chunk]:
        """Chunks that between them have every column: any JSON object may bring a new key.

        With `file_name`, they are of that file alone.
        A pipe cannot be read twice, so it shows only its first rows.
        """
        if file_name in (None, self.first.layout.file):
            yield self.first
        if self.first.layout.format in JSON_FORMATS and self.files[0].size is not None:
            for file in self.files:
                if file_name in (None, file.name):
                    yield from self.folder.read(File(file.path, file.reading))

    def to_table(self, *, typed: bool = True) -> pa.Table:
        tables = []
        for chunk in self:
            if chunk.layout.format == "xlsx":
                chunk.layout.check_readable()
            with locating(chunk):
                tables.append(chunk.to_table(typed=typed))
        schema = common_schema([table.schema for table in tables])
        return pa.concat_tables(conform(table, schema) for table in tables)

    def _read_all(self) -> Iterator[Chunk]:
        empty, has_rows = None, False
        for file in self.files:
            for chunk in self.folder.read(file):
                self.notes.update(dict.fromkeys(chunk.layout.notes))
                if len(chunk):
                    has_rows = True
                    yield chunk
                elif empty is None:
                    empty = chunk
            file.done = file.size or 0
        if not has_rows and empty is not None:
            yield empty
