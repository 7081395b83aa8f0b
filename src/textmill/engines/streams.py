"""Streams of Arrow batches: a `RecordBatchReader`, a DuckDB relation, or anything else that exports one."""

from collections.abc import Iterator, Sequence
from typing import Any

import pyarrow as pa

from textmill.columns.paths import Path
from textmill.engines.arrow import ArrowFrame, written
from textmill.errors import WrongTypeError
from textmill.jobs import runner
from textmill.jobs.job import Step
from textmill.jobs.tally import Tally


def adapt(data: Any) -> "StreamFrame":
    if isinstance(data, pa.RecordBatchReader):
        return StreamFrame(data)
    if not hasattr(pa.RecordBatchReader, "from_stream"):
        raise WrongTypeError(f"Reading a {type(data).__name__} needs PyArrow 15 or later.")
    return StreamFrame(pa.RecordBatchReader.from_stream(data))


class StreamFrame(ArrowFrame):
    is_lazy = True

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        super().__init__(pa.Table.from_batches([], reader.schema))
        self._reader = reader

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        table = self._reader.read_all()
        self._reader = table.to_reader()
        return ArrowFrame(table).collect(paths)

    def apply(self, steps: Sequence[Step]) -> pa.RecordBatchReader:
        """A span that matches no row is known only at the end, and fails the read of the last batch."""
        changed = {path[0] for step in steps for path in step.outputs}
        empty = written(self._table, steps, Tally(counting=False), 0).schema
        schema = pa.schema(
            [each.with_nullable(each.nullable or each.name in changed) for each in empty], empty.metadata
        )

        def batches() -> Iterator[pa.RecordBatch]:
            tally, first_row = Tally(counting=False), 0
            held: list[pa.RecordBatch] = []
            for batch in self._reader:
                yield from held
                table = written(pa.Table.from_batches([batch]), steps, tally, first_row)
                held, first_row = table.cast(schema).to_batches(), first_row + len(batch)
                if not any(step.job.needs_all_rows for step in steps):
                    yield from held
                    held = []
            for step in steps:
                with runner.reporting(step.job, None):
                    tally.finish()
            yield from held

        return pa.RecordBatchReader.from_batches(schema, batches())
