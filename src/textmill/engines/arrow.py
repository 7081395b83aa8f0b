"""Arrow arrays, tables and record batches."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pyarrow as pa

from textmill.columns import chunks
from textmill.columns.paths import Path, retyped
from textmill.engines import eager
from textmill.engines.base import Column, Frame
from textmill.jobs import runner
from textmill.jobs.job import Job, Step
from textmill.jobs.tally import Tally


class Batch(NamedTuple):
    """A frame that is one part of a longer input. Whoever made the tally finishes it after the last."""

    table: pa.Table
    tally: Tally
    first_row: int = 0


def adapt(data: object) -> Frame | Column | None:
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return ArrowColumn(data)
    return ArrowFrame(data) if isinstance(data, pa.Table | pa.RecordBatch | Batch) else None


class ArrowColumn(Column):
    def __init__(self, array: pa.Array | pa.ChunkedArray) -> None:
        self._array = array

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        (result,) = runner.run(job, [self._array], eager.text_types(job, [self._array]))
        return chunks.one_array(result) if isinstance(self._array, pa.Array) else result

    def collect(self) -> pa.ChunkedArray:
        return pa.chunked_array(self._array if isinstance(self._array, pa.ChunkedArray) else [self._array])


class ArrowFrame(Frame):
    def __init__(self, data: pa.Table | pa.RecordBatch | Batch) -> None:
        self._batch = data if isinstance(data, Batch) else None
        self._table = data.table if isinstance(data, Batch) else data
        super().__init__(self._table.schema.names)

    def type_of(self, name: str) -> pa.DataType:
        return self._table.schema.field(self.names.index(name)).type

    def _read(self, name: str) -> pa.ChunkedArray:
        return ArrowColumn(self._table.column(name)).collect()

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return eager.read_paths(self._read, paths)

    def apply(self, steps: Sequence[Step]) -> Any:
        table, (tally, first_row) = self._table, self._batch[1:] if self._batch else (None, 0)
        for name, values in eager.run_steps(steps, self._read, None, tally, first_row).items():
            column = chunks.one_array(values) if isinstance(table, pa.RecordBatch) else values
            index = table.schema.get_field_index(name)
            if index < 0:
                table = table.append_column(name, column)
            else:
                table = table.set_column(index, retyped(table.schema.field(index), column), column)
        return self._batch._replace(table=table) if self._batch else table
