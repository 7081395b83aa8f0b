"""Run a job over whole columns, batch by batch, on several threads."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textmill.columns import Strings, arrays, chunks, containers, is_text
from textmill.columns.chunks import Column
from textmill.columns.leaves import Selection
from textmill.columns.threads import in_parallel
from textmill.errors import RowError, TextmillError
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
    kind = columns[0].type
    if tally is None and job.per_value and pa.types.is_dictionary(kind) and is_text(kind):
        return [_ordered(_run_per_value(job, columns[0], text_types[0]), columns[0])]
    run_tally = tally or Tally(counting=False)

    def run_batch(bounds: tuple[int, int]) -> list[pa.Array]:
        start, end = bounds
        batch = [arrays.whole(each if end - start == len(each) else each[start:end]) for each in columns]
        with reporting(job, None if first_row is None else first_row + start):
            return list(map(to_arrow, job.run(batch, run_tally), text_types))

    bounds = [(0, len(columns[0]))] if alone else chunks.batch_bounds(columns[: job.texts] or columns)
    batches = in_parallel(run_batch, bounds)
    if tally is None:
        with reporting(job, None):
            run_tally.finish()
    results = [chunks.chunked(each) for each in zip(*batches, strict=True)]
    return [*map(_ordered, results, columns[: job.texts]), *results[job.texts :]]


class reporting:
    """Errors from a job's work count rows from `first_row`, and quote no text that the job hides."""

    def __init__(self, job: Job, first_row: int | None) -> None:
        self._hides, self._first_row = job.hides, first_row

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, RowError) and error.row is not None:
            error.row = None if self._first_row is None else self._first_row + error.row
        if self._hides and isinstance(error, TextmillError):
            error.args, error.__cause__, error.__context__ = error.discreet().args, None, None


def hidden_in(job: Job, values: Sequence[object], others: Sequence[Column]) -> list[object]:
    """Python values that lie beside a frame's rows, such as its metadata, after a hiding job.

    `others` are the job's further inputs: a row for each value, or else no rows.
    """
    selection = Selection(named=False)
    texts = containers.stand_in(values, np.zeros(len(values), np.bool_), selection.paths)
    inputs = [arrays.whole(each) if len(each) else pa.nulls(len(values), each.type) for each in others]
    with reporting(job, None):
        result = job.selecting(selection).run([texts, *inputs], Tally(counting=False))[0]
    return containers.put_back(values, selection.paths, to_arrow(result, pa.large_string()))


def to_arrow(result: Result, text_type: pa.DataType) -> pa.Array:
    return result if isinstance(result, pa.Array) else result.to_arrow(text_type)


def _run_per_value(job: Job, column: Column, text_type: pa.DataType) -> pa.ChunkedArray:
    """Run on each distinct value of a dictionary-encoded column once."""
    batches, dictionary, results = [], None, pa.nulls(0)
    for chunk in arrays.chunks_of(column):
        if dictionary is None or not chunk.dictionary.equals(dictionary):
            dictionary = chunk.dictionary
            results = arrays.whole(run(job, [dictionary], [pa.string()], first_row=None)[0])
            if is_text(results.type):
                results = Strings.from_arrow(results).to_arrow(text_type)
        batches.append(_pick(results, chunk.indices))
    return chunks.chunked(batches)


def _pick(results: pa.Array, indices: pa.Array) -> pa.Array:
    if results.type == arrays.STRING_VIEW:
        return Strings.from_arrow(arrays.take(results, indices)).to_arrow(results.type)
    return results.take(indices)


def _ordered(result: pa.ChunkedArray, original: Column) -> pa.ChunkedArray:
    """Ordered categories stay ordered: each new one takes the place of the first that became it."""
    if not (pa.types.is_dictionary(result.type) and getattr(original.type, "ordered", False)):
        return result
    new, old = (
        pa.concat_arrays(pa.chunked_array(arrays.chunks_of(each)).unify_dictionaries().chunks)
        for each in (result, original)
    )
    valid = arrays.all_valid(arrays.valid_rows(new), arrays.valid_rows(old))
    indices, old_indices = (
        arrays.to_ints(each.indices)[slice(None) if valid is None else valid] for each in (new, old)
    )
    places = np.full(len(new.dictionary), len(old.dictionary))
    np.minimum.at(places, indices, old_indices)
    # Categories that no row has are known only if each was rewritten in turn, and then they are in order.
    order = (
        np.argsort(places, kind="stable") if (places < len(old.dictionary)).all() else np.arange(len(places))
    )
    ranks = arrays.from_ints(np.argsort(order)).cast(pa.int32()).take(new.indices)
    categories = arrays.take(new.dictionary, arrays.from_ints(order)).cast(new.dictionary.type)
    return pa.chunked_array([pa.DictionaryArray.from_arrays(ranks, categories, ordered=True)])
