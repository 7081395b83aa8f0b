"""Rows whose cells each have a type of their own: JSON objects and the rows of a sheet."""

from collections.abc import Collection
from dataclasses import dataclass
from itertools import chain
from typing import Any

import pyarrow as pa

from textmill.errors import RowError
from textmill.files.chunks import Chunk, ColumnPath
from textmill.files.values import cell_text, from_json, to_json, typed_array

Record = dict[str, Any]
"""A cell is a Python value, or JSON that has not been parsed and is written back as it is."""

_FEW_KEYS = 30


@dataclass
class RecordChunk(Chunk):
    records: list[Record]

    def __len__(self) -> int:
        return len(self.records)

    def names(self) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self.records)))

    def rows_with(self, keys: Collection[str]) -> dict[str, list[int]]:
        """The rows that have each key."""
        if len(keys) <= _FEW_KEYS:
            return {key: [row for row, record in enumerate(self.records) if key in record] for key in keys}
        rows: dict[str, list[int]] = {key: [] for key in self.names()}
        for row, record in enumerate(self.records):
            for key in record:
                rows[key].append(row)
        return {key: rows[key] for key in keys}

    def cells(self, path: ColumnPath, *, exact: bool = False, rows: list[int] | None = None) -> list[Any]:
        """They are parsed in one call, so the lists and objects among them are the caller's own."""
        (name,) = path
        is_whole = rows is None or len(rows) == len(self)
        cells = [
            record.get(name)
            for record in (self.records if is_whole else (self.records[row] for row in rows or ()))
        ]
        if self.layout.format == "xlsx":
            return cells
        try:
            return list(from_json(to_json(cells), exact=exact))
        except (ValueError, RecursionError):
            for row, cell in zip(rows or range(len(self)), cells, strict=True):
                try:
                    from_json(to_json([cell]), exact=exact)
                except (ValueError, RecursionError):
                    raise RowError(f"the value of {name!r} is out of range or not Unicode", row) from None
            raise

    def put(self, path: ColumnPath, column: pa.ChunkedArray) -> None:
        for record, value in zip(self.records, column.to_pylist(), strict=True):
            record[path[0]] = value

    def _taken(self, rows: pa.Array) -> dict[str, Any]:
        return {"records": [self.records[row].copy() for row in rows.to_pylist()]}

    def to_table(self, *, typed: bool) -> pa.Table:
        def column(name: str) -> pa.Array:
            cells = self.cells((name,), exact=not typed)
            return typed_array(cells) if typed else texts_of(cells)

        return pa.table({name: column(name) for name in self.names()})


def texts_of(cells: list[Any]) -> pa.Array:
    is_text = set(map(type, cells)) <= {str, type(None)}
    return pa.array(cells if is_text else list(map(cell_text, cells)), pa.string())
