"""What runs on Spark's Python workers: one entry point for each way of crossing."""

import gc
import os
import pickle
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import PurePath
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.errors import Option, TextmillError, UsageError, WrongTypeError
from textmill.jobs import runner

_MOST_JOBS = 256
_MOST_PICKLED_BYTES = 256 << 20
_PASS_THE_FRAME = "Pass the frame, with ", Option("column"), "."


@dataclass(repr=False)
class Task:
    """A job while Spark uses it."""

    job: Any
    #: Gives an error in the words of the interface that the job came from.
    word: Callable[[TextmillError], TextmillError]
    #: The latest batch: where its inputs lie, the inputs themselves so that they stay there, and the results.
    latest: tuple[object, Sequence[pa.Array], dict[str, pa.Array]] | None = None


# Workers outlive tasks, so a dictionary or a model is built once in each. The most recently used comes last.
_jobs: dict[bytes, tuple[Any, int]] = {}
_tasks: WeakValueDictionary[bytes, Task] = WeakValueDictionary()
_lock = threading.Lock()  # Sail runs its tasks on threads.


def load(digest: bytes, size: int, compressed: bytes) -> Task:
    with _lock:
        sent = (
            _jobs.pop(digest)[0] if digest in _jobs else _unpickled(pa.decompress(compressed, size, "zstd"))
        )
        _jobs[digest] = sent, size
        while len(_jobs) > _MOST_JOBS or (
            len(_jobs) > 1 and sum(each for _, each in _jobs.values()) > _MOST_PICKLED_BYTES
        ):
            del _jobs[next(iter(_jobs))]
        return _tasks.setdefault(digest, Task(*sent))


def _unpickled(pickled: pa.Buffer) -> Any:
    try:
        return pickle.loads(pickled)
    except ImportError as error:
        raise UsageError(f"This Spark worker's Python lacks the module {error.name!r}. Install it.") from None


def discreet(error: Exception, task: Task | None = None) -> Exception:
    """The error with no frames, and with no message unless textmill wrote it: Arrow's can quote a value."""
    if isinstance(error, TextmillError):
        return task.word(error.with_parts(error.parts)) if task else error.with_parts(error.parts)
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
    """Spark's worker collects garbage after every task, and would walk all that has been imported each time.

    This happens once in a process, so it can keep no more than one task's objects from collection.
    """
    if "SPARK_REUSE_WORKER" in os.environ:
        gc.freeze()


def _run(task: Task, columns: Sequence[pa.Array]) -> dict[str, pa.Array]:
    """Where a result is both kept and read by the next verb, Spark asks for it twice in one crossing."""
    place = [
        (each.type, each.offset, len(each), [buffer and buffer.address for buffer in each.buffers()])
        for each in columns
    ]
    if (latest := task.latest) is None or latest[0] != place:
        job = task.job
        results = runner.run(job, columns, [pa.string()] * len(job.outputs), first_row=None, alone=True)
        latest = task.latest = (
            place,
            columns,
            {str(at): arrays.whole(each) for at, each in enumerate(results)},
        )
    _settle()
    return latest[2]


def on_arrays(task: Task, declared: pa.DataType, *columns: pa.Array) -> pa.Array:
    return _as_declared(_result(task, columns), declared)


def _result(task: Task, columns: Sequence[pa.Array]) -> pa.Array:
    results = _run(task, list(map(arrays.whole, columns)))
    return results["0"] if len(results) == 1 else pa.record_batch(results).to_struct_array()


def _as_declared(array: pa.Array, declared: pa.DataType) -> pa.Array:
    """With the declared fields and zones: Spark sends instants in its own zone, but takes only UTC.

    A cast would refuse the nulls that Spark itself puts in required fields, under a null struct.
    """
    if pa.types.is_timestamp(declared):
        return array.view(declared)
    if not pa.types.is_nested(declared):
        return array
    if pa.types.is_struct(declared):
        children = [_as_declared(array.field(place), field.type) for place, field in enumerate(declared)]
        fields = [field.with_type(child.type) for field, child in zip(declared, children, strict=True)]
        nulls = array.is_null() if array.null_count else None
        return pa.StructArray.from_arrays(children, fields=fields, mask=nulls)
    items, bounds = arrays.items_of(array)
    items = _as_declared(items, declared.field(0).type)
    return arrays.lists_like(array, bounds, declared.field(0).with_type(items.type), items)


def on_plain_text(task: Task, declared: pa.DataType, *columns: pa.Array) -> pa.Array:
    """For a UDF that was declared to give a string before its argument's type was known."""
    if pa.types.is_nested((result := _result(task, columns)).type):
        raise WrongTypeError(
            "Here a list, a map or a struct cannot be rewritten by itself. ", _PASS_THE_FRAME
        )
    return result


def on_any_text(task: Task, declared: pa.DataType, *columns: pa.Array) -> pa.Array:
    """Likewise, but a nested result goes back as JSON, which Spark reads into the argument's type."""
    if not pa.types.is_nested((result := _result(task, columns)).type):
        return result
    from textmill.columns.formatting import as_text

    if not _suits_json(result):
        raise WrongTypeError(
            "Some values beside the text in this column (such as bytes, intervals, NaN or invalid UTF-8) "
            "cannot be kept exactly when it is rewritten by itself. ",
            _PASS_THE_FRAME,
        )
    return as_text(pa.StructArray.from_arrays([result], ["value"])).cast(pa.string())


def _suits_json(array: pa.Array) -> bool:
    kind, types = array.type, pa.types
    if types.is_struct(kind):
        return all(map(_suits_json, array.flatten()))
    if types.is_nested(kind):
        return _suits_json(arrays.items_of(array)[0])
    if types.is_floating(kind):
        return bool(np.isfinite(array.drop_null().to_numpy()).all())
    if types.is_string(kind) or types.is_large_string(kind):
        try:
            array.validate(full=True)
        except pa.ArrowInvalid:
            return False
        return True
    exact = types.is_integer, types.is_decimal, types.is_boolean, types.is_date, types.is_timestamp
    return any(is_kind(kind) for is_kind in exact)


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


def on_series(task: Task, *columns: Any) -> Any:
    """Text arrives as bytes, unless it comes straight from SQL."""
    import pandas as pd

    inputs = map(_from_series, columns)
    results = _run(task, [each.view(pa.string()) if each.type == pa.binary() else each for each in inputs])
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


def on_batch(task: Task, kept: int, declared: Sequence[pa.DataType], batch: pa.RecordBatch) -> pa.RecordBatch:
    """The first `kept` columns pass through, and the job's results replace the others."""
    columns = [*batch.columns[:kept], *map(_as_declared, _run(task, batch.columns[kept:]).values(), declared)]
    return pa.record_batch(columns, [f"c{place}" for place in range(len(columns))])


def on_batches(task: Task, batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """For a job that is a function from all of a partition's batches to others."""
    try:
        yield from task.job(batches)
        _settle()
        return
    except Exception as error:
        failure = discreet(error, task)
    raise failure
