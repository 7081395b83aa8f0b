"""Run a job over whole columns, batch by batch, on several threads."""

from collections.abc import Sequence

import pyarrow as pa

from textmill.columns import Strings, arrays, chunks, is_text
from textmill.columns.chunks import Column
from textmill.columns.threads import in_parallel
from textmill.errors import RowError
from textmill.jobs.job import Job, Result
from textmill.jobs.tally import Tally


def run(
    job: Job,
    columns: Sequence[Column],
    text_types: Sequence[pa.DataType],
    *,
    tally: Tally | None = None,
    first_row: int | None = 0,
    alone: bool = False,
) -> list[pa.ChunkedArray]:
    """The job's results. `text_types` gives the layout of the text in each.

    Whoever passes a `tally` finishes it. `first_row` is None where a row's place means nothing.
    `alone` is for an engine that makes its own batches and keeps every core busy.
    """
    job.check_inputs(columns)
    if tally is None and job.per_value and pa.types.is_dictionary(columns[0].type):
        return [_run_per_value(job, columns[0], text_types[0])]
    run_tally = tally or Tally(counting=False)

    def run_batch(bounds: tuple[int, int]) -> list[pa.Array]:
        start, end = bounds
        try:
            results = job.run(
                [arrays.whole(column.slice(start, end - start)) for column in columns], run_tally
            )
        except RowError as error:
            row = None if first_row is None or error.row is None else first_row + start + error.row
            raise RowError(error.parts, row) from None
        return [to_arrow(result, kind) for result, kind in zip(results, text_types, strict=True)]

    bounds = [(0, len(columns[0]))] if alone else chunks.batch_bounds(columns[: job.texts] or columns)
    batches = in_parallel(run_batch, bounds)
    if tally is None:
        run_tally.finish()
    return [chunks.chunked(results) for results in zip(*batches, strict=True)]


def to_arrow(result: Result, text_type: pa.DataType) -> pa.Array:
    return result if isinstance(result, pa.Array) else result.to_arrow(text_type)


def _run_per_value(job: Job, column: Column, text_type: pa.DataType) -> pa.ChunkedArray:
    """Run on each distinct value of a dictionary-encoded column once."""
    batches, dictionary, results = [], None, pa.nulls(0)
    for chunk in chunks.chunks_of(column):
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary = chunk.dictionary
            results = arrays.whole(run(job, [dictionary], [pa.string()])[0])
            if is_text(results.type):
                results = Strings.from_arrow(results).to_arrow(text_type)
        batches.append(_pick(results, chunk.indices))
    return chunks.chunked(batches)


def _pick(results: pa.Array, indices: pa.Array) -> pa.Array:
    if results.type == pa.string_view():
        return Strings.from_arrow(arrays.take(results, indices)).to_arrow(results.type)
    return results.take(indices)
