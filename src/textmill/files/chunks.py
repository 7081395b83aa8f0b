"""Rows on their way from a reader to a writer.

A step reads some columns as Arrow arrays and puts others back. All else stays in the form that
the reader gave it, which is how untouched values come out as they went in.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from textmill.errors import RowError
from textmill.files.values import is_text, typed_array

ColumnPath = tuple[str, ...]
"""A column's name, then the names of the fields that lead into it."""


@dataclass(frozen=True)
class Layout:
    """What a file's writer should keep of the way it was stored, and what its reader passed over."""

    format: str
    delimiter: str | None = None
    quotes: bool = True
    headings: Mapping[str, str] = field(default_factory=dict)
    has_header: bool = True
    sheet: str | None = None
    parquet: Mapping[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


@dataclass
class Chunk(ABC):
    """Some rows of one file. `where(row)` names a row's file and line."""

    layout: Layout
    where: Callable[[int], str]

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def names(self, parent: ColumnPath = ()) -> list[str]:
        """The columns, or the fields of one."""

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
    def put(self, path: ColumnPath, column: pa.ChunkedArray, changed: pa.ChunkedArray | None = None) -> None:
        """Set a column. If `changed` is given, the column exists and differs only in those rows."""

    def take(self, rows: pa.Array) -> Self:
        return replace(self, where=lambda row: self.where(rows[row].as_py()), **self._taken(rows))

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
        return [each.name for each in self.table.schema if is_text(each.type)]

    def values(self, path: ColumnPath) -> pa.ChunkedArray:
        column = self.table[path[0]]
        return pc.struct_field(column, list(path[1:])) if path[1:] else column

    def put(self, path: ColumnPath, column: pa.ChunkedArray, changed: pa.ChunkedArray | None = None) -> None:
        index = self.table.schema.get_field_index(path[0])
        if index < 0:
            self.table = self.table.append_column(path[0], column)
            return
        if path[1:]:
            column = _with_field(self.table[index].combine_chunks(), path[1:], column.combine_chunks())
        self.table = self.table.set_column(index, _refit(self.table.field(index), column), column)

    def _taken(self, rows: pa.Array) -> dict[str, Any]:
        return {"table": self.table.take(rows)}

    def to_table(self, *, typed: bool) -> pa.Table:
        return self.table


def _refit(old: pa.Field, column: pa.Array) -> pa.Field:
    return old.with_type(column.type).with_nullable(True)


def _with_field(struct: pa.StructArray, path: ColumnPath, leaf: pa.Array) -> pa.StructArray:
    fields = list(struct.type)
    children = [struct.field(index) for index in range(len(fields))]
    index = struct.type.get_field_index(path[0])
    children[index] = _with_field(children[index], path[1:], leaf) if path[1:] else leaf
    fields[index] = _refit(fields[index], children[index])
    return pa.StructArray.from_arrays(children, fields=fields, mask=struct.is_null())
