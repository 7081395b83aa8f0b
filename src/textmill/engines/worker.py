"""What runs on Spark's Python workers: one entry point for each way of crossing."""

import pickle
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from textmill.jobs import runner
from textmill.jobs.job import Job
from textmill.strings import arrays

#: A pickled job's digest, its size, and its compressed bytes.
Parcel = tuple[bytes, int, bytes]

_MOST_JOBS = 4
# Workers outlive tasks, so a dictionary is built once in each. The most recently used comes last.
_jobs: dict[bytes, Job] = {}


def _run(parcel: Parcel, columns: Sequence[pa.Array]) -> list[pa.Array]:
    digest, size, compressed = parcel
    job = _jobs.pop(digest, None) or pickle.loads(pa.decompress(compressed, size, "zstd"))
    _jobs[digest] = job
    if len(_jobs) > _MOST_JOBS:
        del _jobs[next(iter(_jobs))]
    results = runner.run(job, columns, [pa.string()] * len(job.outputs), first_row=None, alone=True)
    return [arrays.whole(result) for result in results]


def on_arrays(parcel: Parcel, columns: Sequence[pa.Array]) -> pa.Array:
    results = _run(parcel, columns)
    return (
        results[0]
        if len(results) == 1
        else pa.StructArray.from_arrays(results, list(map(str, range(len(results)))))
    )


def on_series(parcel: Parcel, columns: Sequence[Any]) -> Any:
    """Text arrives as bytes, unless it comes straight from SQL."""
    import pandas as pd

    inputs = (arrays.whole(pa.array(column, from_pandas=True)) for column in columns)
    results = _run(parcel, [each.view(pa.string()) if each.type == pa.binary() else each for each in inputs])
    series = {
        str(place): pd.Series(pd.arrays.ArrowExtensionArray(result)) for place, result in enumerate(results)
    }
    return series["0"] if len(series) == 1 else pd.DataFrame(series)


def on_batch(parcel: Parcel, arguments: tuple[pa.RecordBatch, int]) -> pa.RecordBatch:
    batch, kept = arguments
    columns = batch.columns[:kept] + _run(parcel, batch.columns[kept:])
    return pa.RecordBatch.from_arrays(columns, list(map(str, range(len(columns)))))
