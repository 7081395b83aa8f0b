"""Rows on their way from a reader to a writer.

A step changes some columns, through `engines.files`. All else stays in the form that the reader
gave it, which is how untouched values come out as they went in.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.paths import retyped
from textmill.errors import DataError, RowError
from textmill.files.layout import Layout
from textmill.files.values import as_text

ColumnPath = tuple[str]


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
    def names(self) -> list[str]: ...

    @abstractmethod
    def cells(self, path: ColumnPath, *, exact: bool = False) -> list[Any]:
        """A column as Python values. With `exact`, fractions in JSON stay as they were typed."""

    @abstractmethod
    def put(self, path: ColumnPath, column: pa.ChunkedArray) -> None:
        """Sets or adds a column."""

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

    def names(self) -> list[str]:
        return list(self.table.column_names)

    def cells(self, path: ColumnPath, *, exact: bool = False) -> list[Any]:
        column = self.table[path[0]]
        try:
            return list(column.to_pylist())
        except (ValueError, OverflowError):  # Python has no nanoseconds, and no year past 9999.
            return list(as_text(column).to_pylist())

    def put(self, path: ColumnPath, column: pa.ChunkedArray) -> None:
        index = self.table.schema.get_field_index(path[0])
        if index < 0:
            self.table = self.table.append_column(path[0], column)
        else:
            self.table = self.table.set_column(index, retyped(self.table.field(index), column), column)

    def _taken(self, rows: pa.Array) -> dict[str, Any]:
        columns = [_take(each, rows) for each in self.table.columns]
        return {"table": pa.Table.from_arrays(columns, schema=self.table.schema)}

    def to_table(self, *, typed: bool) -> pa.Table:
        return self.table


def _take(column: pa.ChunkedArray, rows: pa.Array) -> pa.ChunkedArray:
    return pa.chunked_array([arrays.take(arrays.whole(column), rows).cast(column.type)])


@contextmanager
def locating(chunk: Chunk) -> Iterator[None]:
    """Gives an error about one of the chunk's rows that row's file and line, in place of an index."""
    try:
        yield
    except RowError as error:
        if error.row is None:
            raise
        raise DataError(*error.parts).at(chunk.where(error.row)) from None
