"""Functions for DuckDB's SQL. Its relations are streams."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from textmill.engines.base import Column
from textmill.jobs import runner
from textmill.jobs.job import Job


class _Argument(Column):
    """Stands for the first argument of a SQL function. A verb on it gives its job, and the job's width."""

    has_neighbours = True

    def apply(self, job: Job, neighbours: Sequence[str]) -> tuple[Job, int]:
        return job, 1 + len(neighbours)


def register(connection: Any, name: str, verb: Callable[[Column], tuple[Job, int]]) -> None:
    job, width = verb(_Argument())

    def call(*columns: pa.ChunkedArray) -> pa.ChunkedArray:
        return runner.run(job, columns, [pa.string()] * len(job.outputs), first_row=None, alone=True)[0]

    # DuckDB counts a function's parameters, and lets those with no annotation take any type.
    parameters = [
        inspect.Parameter(
            f"c{place}",
            inspect.Parameter.POSITIONAL_ONLY,
            annotation=inspect.Parameter.empty if place else str,
        )
        for place in range(width)
    ]
    vars(call)["__signature__"] = inspect.Signature(parameters)
    (returns,) = connection.from_arrow(pa.table({"result": pa.nulls(0, job.outputs[0])})).types
    connection.create_function(name, call, None, returns, type="arrow", null_handling="special")
