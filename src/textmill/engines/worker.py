"""What runs on Spark's Python workers: one entry point for each way of crossing."""

import gc
import pickle
import traceback
from collections.abc import Sequence
from functools import cache
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.errors import TextmillError
from textmill.jobs import runner
from textmill.jobs.job import Job

_MOST_JOBS = 256
_MOST_PICKLED_BYTES = 256 << 20
# Workers outlive tasks, so a dictionary is built once in each. The most recently used comes last.
_jobs: dict[bytes, tuple[Job, int]] = {}


def load(digest: bytes, size: int, compressed: bytes) -> Job:
    job: Job = (
        _jobs.pop(digest)[0] if digest in _jobs else pickle.loads(pa.decompress(compressed, size, "zstd"))
    )
    _jobs[digest] = job, size
    while len(_jobs) > _MOST_JOBS or (
        len(_jobs) > 1 and sum(each for _, each in _jobs.values()) > _MOST_PICKLED_BYTES
    ):
        del _jobs[next(iter(_jobs))]
    return job


def discreet(error: Exception) -> Exception:
    """The error with no frames, and with no message unless textmill wrote it: Arrow's can quote a value."""
    if isinstance(error, TextmillError):
        return error.with_parts(error.parts)
    frames = traceback.extract_tb(error.__traceback__)
    frame = next(
        (each for each in reversed(frames) if "textmill" in PurePath(each.filename).parts), frames[-1]
    )
    return TextmillError(
        f"{type(error).__name__} on a Spark worker, at {PurePath(frame.filename).name}:{frame.lineno}. "
        "Its message is withheld, since it may quote the text."
    )


@cache
def _settle() -> None:
    """Spark collects garbage after every task, and would walk all of Numba's objects each time.

    This happens once in a process, so it can keep no more than one task's objects from collection.
    """
    gc.freeze()


def _run(job: Job, columns: Sequence[pa.Array]) -> dict[str, pa.Array]:
    results = runner.run(job, columns, [pa.string()] * len(job.outputs), first_row=None, alone=True)
    _settle()
    return {str(place): arrays.whole(result) for place, result in enumerate(results)}


def on_arrays(job: Job, *columns: pa.Array) -> pa.Array:
    results = _run(job, columns)
    return results["0"] if len(results) == 1 else pa.record_batch(results).to_struct_array()


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _listed(each) for name, each in value.items()}
    if isinstance(value, np.ndarray):
        value = value.tolist()
    return list(map(_listed, value)) if isinstance(value, list) else value


def _from_series(column: Any) -> pa.Array:
    """Lists come as NumPy arrays, whose type and shape differ from row to row."""
    first = next(iter(column.dropna()), None)
    values = list(map(_listed, column)) if isinstance(first, np.ndarray | list) else column
    return arrays.whole(pa.array(values, from_pandas=True))


def on_series(job: Job, *columns: Any) -> Any:
    """Text arrives as bytes, unless it comes straight from SQL."""
    import pandas as pd

    inputs = map(_from_series, columns)
    results = _run(job, [each.view(pa.string()) if each.type == pa.binary() else each for each in inputs])
    # Spark walks lists in Python, and takes only None for a null one.
    frame = pd.DataFrame(
        {
            name: pd.Series(result.to_pylist(), dtype=object)
            if arrays.is_list(result.type)
            else pd.arrays.ArrowExtensionArray(result)
            for name, result in results.items()
        }
    )
    return frame["0"] if len(results) == 1 else frame


def on_batch(job: Job, batch: pa.RecordBatch, kept: int) -> pa.RecordBatch:
    """The first `kept` columns pass through, and the job's results replace the others."""
    columns = [*batch.columns[:kept], *_run(job, batch.columns[kept:]).values()]
    return pa.record_batch(columns, [f"c{place}" for place in range(len(columns))])
