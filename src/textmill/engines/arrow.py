"""Arrow arrays, tables and record batches."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from textmill.columns import chunks
from textmill.columns.paths import Path, retyped
from textmill.engines import eager
from textmill.engines.base import Column, Frame
from textmill.jobs import runner
from textmill.jobs.job import Job, Step
from textmill.jobs.tally import Tally


def adapt(data: object) -> Frame | Column | None:
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return ArrowColumn(data)
    if isinstance(data, pa.RecordBatchReader):
        from textmill.engines import streams

        return streams.adapt(data)
    return ArrowFrame(data) if isinstance(data, pa.Table | pa.RecordBatch) else None


class ArrowColumn(Column):
    def __init__(self, array: pa.Array | pa.ChunkedArray) -> None:
        self._array = array

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        (result,) = runner.run(job, [self._array], eager.text_types(job, [self._array]))
        return chunks.one_array(result) if isinstance(self._array, pa.Array) else result

    def collect(self) -> pa.ChunkedArray:
        return self._array if isinstance(self._array, pa.ChunkedArray) else pa.chunked_array([self._array])


class ArrowFrame(Frame):
    def __init__(self, data: pa.Table | pa.RecordBatch) -> None:
        self._table = data
        self._schema = self._table.schema
        super().__init__(self._schema.names)

    def type_of(self, name: str) -> pa.DataType:
        return self._schema.field(self.place_of(name)).type

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return eager.read_paths(lambda name: ArrowColumn(self._table.column(name)).collect(), paths)

    def apply(self, steps: Sequence[Step]) -> Any:
        if isinstance(self._table, pa.Table):
            return written(self._table, steps)
        table = written(pa.Table.from_batches([self._table]), steps)
        columns = list(map(chunks.one_array, table.columns))
        fields = [field.with_type(column.type) for field, column in zip(table.schema, columns, strict=True)]
        return pa.record_batch(columns, schema=pa.schema(fields, table.schema.metadata))


def written(
    table: pa.Table, steps: Sequence[Step], tally: Tally | None = None, first_row: int = 0
) -> pa.Table:
    """The table after the steps. Whoever passes a `tally` finishes it."""
    results = eager.run_steps(steps, table.column, None, tally, first_row)
    fields = dict(enumerate(table.schema))
    places, columns = {field.name: index for index, field in fields.items()}, dict(enumerate(table.columns))
    for name, values in results.items():
        index = places.get(name, len(fields))
        fields[index] = retyped(fields[index], values) if name in places else pa.field(name, values.type)
        columns[index] = values
    schema = pa.schema(fields.values(), table.schema.metadata)
    for job, inputs, _ in steps:
        if job.hides_everywhere:
            schema = _with_masked_metadata(
                schema, job, eager.read_paths(table[:0].column, inputs[job.texts :])
            )
    return pa.Table.from_arrays(list(columns.values()), schema=schema) if results else table


def _with_masked_metadata(schema: pa.Schema, job: Job, others: Sequence[pa.ChunkedArray]) -> pa.Schema:
    """Libraries' own entries only describe the columns, but for the attributes in pandas'."""
    import json

    def masked(metadata: dict[bytes, bytes] | None) -> dict[bytes, bytes] | None:
        entries = dict(metadata or {})
        for key, value in entries.items():
            if key == b"pandas" and (own := json.loads(value)).get("attributes"):
                (own["attributes"],) = runner.hidden_in(job, [own["attributes"]], others)
                entries[key] = json.dumps(own).encode()
            elif not key.startswith((b"pandas", b"ARROW:", b"PARQUET:", b"_PL_", b"org.apache.spark.")):
                before = value.decode(errors="replace")
                (after,) = runner.hidden_in(job, [before], others)
                entries[key] = value if after is before else str(after or "").encode()
        return entries or None

    fields = [field.with_metadata(masked(field.metadata)) if field.metadata else field for field in schema]
    return pa.schema(fields, masked(schema.metadata))
