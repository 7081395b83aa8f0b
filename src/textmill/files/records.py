"""Rows whose cells each have a type of their own: JSON objects and the rows of a sheet."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Raw

from textmill.errors import RowError
from textmill.files.chunks import Chunk, ColumnPath
from textmill.files.values import cell_text, to_json, typed_array

Record = dict[str, Any]
"""A cell is a Python value, or JSON that has not been parsed and is written back as it is."""

RECORDS = msgspec.json.Decoder(dict[str, Raw])
# Numbers stay as they were typed: 19.90 is not 19.9, and 1e999 is not an error.
_decode_exactly = msgspec.json.Decoder(float_hook=Raw).decode


@dataclass
class RecordChunk(Chunk):
    records: list[Record]

    def __len__(self) -> int:
        return len(self.records)

    def names(self, parent: ColumnPath = ()) -> list[str]:
        return list(dict.fromkeys(chain.from_iterable(self._objects(parent))))

    def has(self, name: str) -> bool:
        return any(name in record for record in self.records)

    def text_names(self) -> list[str]:
        return self.names()

    def values(self, path: ColumnPath) -> pa.ChunkedArray:
        cells = self.cells(path, exact=True)
        return _strings(cells if _all_text(cells) else list(map(cell_text, cells)))

    def texts(self, path: ColumnPath, *, strict: bool) -> pa.ChunkedArray:
        for depth in range(1, len(path) if strict else 0):
            for row, cell in enumerate(self.cells(path[:depth], exact=True)):
                if not isinstance(cell, dict | None):  # A list of objects could hold the text unseen.
                    raise RowError(f"the value of {'.'.join(path[:depth])!r} is not an object", row)
        cells = self.cells(path, exact=True)
        if _all_text(cells):
            return _strings(cells)
        if strict:
            row = next(row for row, cell in enumerate(cells) if not _all_text([cell]))
            raise RowError(f"the value of {'.'.join(path)!r} is not text", row)
        return _strings([cell if isinstance(cell, str) else None for cell in cells])

    def put(self, path: ColumnPath, column: pa.ChunkedArray, changed: pa.Array | None = None) -> None:
        records = self.records
        if changed is not None:
            records = [records[row] for row in pc.indices_nonzero(changed).to_pylist()]
            column = column.filter(changed)
        *parents, name = path
        for parent in parents:
            for record in records:
                record[parent] = dict(_as_object(record.get(parent)))
            records = [record[parent] for record in records]
        for record, value in zip(records, column.to_pylist(), strict=True):
            record[name] = value

    def _taken(self, rows: pa.Array) -> dict[str, Any]:
        return {"records": [self.records[row].copy() for row in rows.to_pylist()]}

    def to_table(self, *, typed: bool) -> pa.Table:
        return pa.table(
            {
                name: typed_array(self.cells((name,))) if typed else self.values((name,))
                for name in self.names()
            }
        )

    def cells(self, path: ColumnPath, *, exact: bool = False) -> list[Any]:
        """A column as Python values, parsed in one call. With `exact`, fractions stay unparsed."""
        name = path[-1]
        cells = [record.get(name) for record in self._objects(path[:-1])]
        if self.layout.format == "xlsx":
            return cells
        decode = _decode_exactly if exact else msgspec.json.decode
        try:
            return list(decode(to_json(cells)))
        except (ValueError, RecursionError):
            for row, cell in enumerate(cells):
                try:
                    decode(to_json([cell]))
                except (ValueError, RecursionError):
                    raise RowError(f"the value of {name!r} is out of range or not Unicode", row) from None
            raise

    def _objects(self, path: ColumnPath) -> list[Record]:
        records = self.records
        for name in path:
            records = [_as_object(record.get(name)) for record in records]
        return records


def _as_object(cell: object) -> Record:
    if isinstance(cell, Raw) and memoryview(cell)[0] == ord("{"):
        return RECORDS.decode(cell)
    return cell if isinstance(cell, dict) else {}


def _all_text(cells: list[Any]) -> bool:
    return set(map(type, cells)) <= {str, type(None)}


def _strings(cells: list[Any]) -> pa.ChunkedArray:
    return pa.chunked_array([pa.array(cells, pa.string())])
