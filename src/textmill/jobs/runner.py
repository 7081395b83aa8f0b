"""Run a job over whole columns: in batches that fit the processor's cache, on several threads."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

import pyarrow as pa

from textmill.errors import RowError
from textmill.jobs.job import TEXT, Job, Result
from textmill.jobs.tally import Tally
from textmill.strings import Strings, arrays

Column = pa.Array | pa.ChunkedArray
T = TypeVar("T")
R = TypeVar("R")

_BATCH_BYTES = 2 << 20
_SMALLEST_SHARED_BYTES = 256 << 10


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, "textmill")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # A child has none of its parent's threads.


def _map(function: Callable[[T], R], items: Sequence[T], threads: int) -> list[R]:
    return list(
        _pool(threads).map(function, items) if threads > 1 and len(items) > 1 else map(function, items)
    )


def run(
    job: Job,
    columns: Sequence[Column],
    text_types: Sequence[pa.DataType],
    *,
    tally: Tally | None = None,
    first_row: int | None = 0,
    alone: bool = False,
) -> list[pa.ChunkedArray]:
    """The job's results. `text_types` gives the layout of each that is text.

    Whoever passes a `tally` finishes it. `first_row` is None where a row's place means nothing.
    `alone` is for an engine that makes its own batches and keeps every core busy.
    """
    job.check_inputs(columns)
    threads = pa.cpu_count()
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
            raise RowError(error.problem, row) from None
        return [to_arrow(result, kind) for result, kind in zip(results, text_types, strict=True)]

    batches = _map(run_batch, [(0, len(columns[0]))] if alone else _batch_bounds(columns, threads), threads)
    if tally is None:
        run_tally.finish()
    return [_chunked(chunks) for chunks in zip(*batches, strict=True)]


def to_arrow(result: Result, text_type: pa.DataType) -> pa.Array:
    return result.to_arrow(text_type) if isinstance(result, Strings) else result


def _chunked(chunks: Sequence[pa.Array]) -> pa.ChunkedArray:
    """If one chunk outgrew its type, all take the wide one."""
    if any(chunk.type != chunks[0].type for chunk in chunks):
        chunks = [chunk.cast(arrays.widened(chunk.type)) for chunk in chunks]
    return pa.chunked_array(chunks)


def _batch_bounds(columns: Sequence[Column], threads: int) -> list[tuple[int, int]]:
    """At least one batch. Large chunks are not joined, since that would copy them."""
    count = len(columns[0])
    size = sum(map(arrays.rough_size, columns))
    batch_bytes = max(min(_BATCH_BYTES, size // threads + 1), _SMALLEST_SHARED_BYTES)
    if size <= batch_bytes or not count:
        return [(0, count)]
    batch_rows = max(count * batch_bytes // size, 1)
    cuts, end = [0], 0
    for chunk in columns[0].chunks if isinstance(columns[0], pa.ChunkedArray) else [columns[0]]:
        start, end = cuts[-1], end + len(chunk)
        if 4 * (end - start) >= batch_rows or start < end == count:
            parts = max(round((end - start) / batch_rows), 1)
            cuts += [start + (end - start) * part // parts for part in range(1, parts + 1)]
    return list(pairwise(cuts))


def _run_per_value(job: Job, column: Column, text_type: pa.DataType) -> pa.ChunkedArray:
    """Run on each distinct value of a dictionary-encoded column once."""
    encoded = job.outputs[0] == TEXT and pa.types.is_dictionary(text_type)
    chunks, dictionary, results = [], None, None
    for chunk in column.chunks or [arrays.whole(column)] if isinstance(column, pa.ChunkedArray) else [column]:
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary = chunk.dictionary
            results = arrays.whole(run(job, [dictionary], [pa.large_string()])[0])
            results = Strings.from_arrow(results).to_arrow(text_type) if encoded else results
        assert results is not None
        taken = results.take(chunk.indices)
        chunks.append(
            Strings.from_arrow(taken).to_arrow(text_type) if taken.type == pa.large_string() else taken
        )
    return _chunked(chunks)
