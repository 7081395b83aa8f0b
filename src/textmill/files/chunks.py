"""Rows on their way from a reader to a writer.

A step reads some columns as Arrow arrays and puts others back. All else stays in the form that
the reader gave it, which is how untouched values come out as they went in.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import msgspec
import pyarrow as pa

from textmill.columns import arrays, is_text
from textmill.columns.paths import column_at, retyped, with_field
from textmill.errors import DataError, RowError
from textmill.files.layout import Layout
from textmill.files.values import typed_array

ColumnPath = tuple[str, ...]
"""A column's name, then the names of the fields that lead into it."""


@dataclass
class Chunk(ABC):
    """Some rows of one file. `where(row)` names a row's file and line."""

    layout: Layout
    where: Callable[[int], str]
    #: The reader's own, for the writer of the same format. None once the rows are no longer the reader's.
    origin: Any = field(default=None, kw_only=True)
    #: Each column that a step wrote or searched, with its text before the first, if it was plain text.
    before: dict[str, pa.ChunkedArray | None] = field(default_factory=dict, kw_only=True)
    #: What counts are multiplied by. Text that two chunks share comes a third time, with -1.
    weight: int = field(default=1, kw_only=True)

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def names(self, parent: ColumnPath = ()) -> list[str]:
        """The columns, or the fields of one."""

    def has(self, name: str) -> bool:
        return name in self.names()

    @abstractmethod
    def text_names(self) -> list[str]:
        """The columns that hold text."""

    @abstractmethod
    def values(self, path: ColumnPath) -> pa.ChunkedArray:
        """A column to read values from."""

    def texts(self, path: ColumnPath, *, strict: bool) -> pa.ChunkedArray:
        """A column to scan. Where types vary by cell, what is not text is null, or an error if `strict`."""
        return self.values(path)

    def nested(self, path: ColumnPath) -> pa.ChunkedArray:
        """A column of lists, which a text file holds as JSON."""
        column = self.values(path)
        if not is_text(column.type):
            return column
        lists = []
        for row, text in enumerate(column.to_pylist()):
            try:
                lists.append(msgspec.json.decode(text, type=list | None) if text else None)
            except msgspec.DecodeError:
                raise RowError(f"column {path[-1]!r} does not hold a list written as JSON", row) from None
        return pa.chunked_array([typed_array(lists)])

    @abstractmethod
    def put(self, path: ColumnPath, column: pa.ChunkedArray, changed: pa.Array | None = None) -> None:
        """Set a column. If `changed` is given, the column exists and differs only in those rows."""

    def allow_nulls(self, path: ColumnPath) -> None:  # noqa: B027
        """Says that a step may write nulls to a column, in these rows or in later ones."""

    def take(self, rows: pa.Array) -> Self:
        def where(row: int) -> str:
            return self.where(rows[row].as_py())

        before = {name: text if text is None else _take(text, rows) for name, text in self.before.items()}
        return replace(self, where=where, origin=None, before=before, **self._taken(rows))

    @abstractmethod
    def _taken(self, rows: pa.Array) -> dict[str, Any]: ...

    @abstractmethod
    def to_table(self, *, typed: bool) -> pa.Table:
        """Every column. Values that came as text are given their types only if `typed`."""


@dataclass
class TableChunk(Chunk):
    """Rows whose columns each have one type: CSV and Parquet."""

    table: pa.Table

    def __len__(self) -> int:
        return len(self.table)

    def names(self, parent: ColumnPath = ()) -> list[str]:
        if not parent:
            return list(self.table.column_names)
        kind = self.values(parent).type
        return [each.name for each in kind] if pa.types.is_struct(kind) else []

    def text_names(self) -> list[str]:
        return [
            each.name for each in self.table.schema if is_text(each.type) and not pa.types.is_null(each.type)
        ]

    def values(self, path: ColumnPath) -> pa.ChunkedArray:
        return column_at(self.table[path[0]], path[1:])

    def put(self, path: ColumnPath, column: pa.ChunkedArray, changed: pa.Array | None = None) -> None:
        index = self.table.schema.get_field_index(path[0])
        if index < 0:
            self.table = self.table.append_column(path[0], column)
            return
        if path[1:]:
            column = with_field(arrays.whole(self.table[index]), path[1:], arrays.whole(column))
        self.table = self.table.set_column(index, retyped(self.table.field(index), column), column)

    def allow_nulls(self, path: ColumnPath) -> None:
        index = self.table.schema.get_field_index(path[0])
        field = _nullable(self.table.field(index), path[1:])
        self.table = self.table.set_column(index, field, self.table[index].cast(field.type))

    def _taken(self, rows: pa.Array) -> dict[str, Any]:
        columns = [_take(each, rows) for each in self.table.columns]
        return {"table": pa.Table.from_arrays(columns, schema=self.table.schema)}

    def to_table(self, *, typed: bool) -> pa.Table:
        return self.table


def _take(column: pa.ChunkedArray, rows: pa.Array) -> pa.ChunkedArray:
    return pa.chunked_array([arrays.take(arrays.whole(column), rows).cast(column.type)])


def _nullable(field: pa.Field, inner: ColumnPath) -> pa.Field:
    if not inner:
        return field.with_nullable(True)
    children = [_nullable(each, inner[1:]) if each.name == inner[0] else each for each in field.type]
    return field.with_type(pa.struct(children)).with_nullable(True)


@contextmanager
def locating(chunk: Chunk, first_row: int = 0) -> Iterator[None]:
    """Gives an error about one of the chunk's rows that row's file and line, in place of an index."""
    try:
        yield
    except RowError as error:
        if error.row is None:
            raise
        raise DataError(*error.parts).at(chunk.where(error.row - first_row)) from None
