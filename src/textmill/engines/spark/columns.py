"""Spark columns, and functions for Spark SQL."""

from collections.abc import Sequence
from typing import Any

from textmill.engines.base import Column
from textmill.engines.spark import crossing
from textmill.engines.spark.types import column_at, spark_type
from textmill.errors import UsageError
from textmill.jobs.chain import INPUT, Chain, Link, Slot
from textmill.jobs.filling import FillRows
from textmill.jobs.job import Job

_MADE_FROM = "_textmill_made_from"


def _udf(job: Job) -> Any:
    return crossing.udf(job, [spark_type(job.outputs[0])])


def _check_neighbours(job: Job) -> None:
    if isinstance(job, FillRows) and not crossing.HAS_ARROW_UDF:
        raise UsageError(
            "Before Spark 4.1, fill needs the frame itself: a column would cross through pandas, which rounds big integers."
        )


class SparkColumn(Column):
    """A result remembers how it was made, so that a verb on it joins the same crossing."""

    has_neighbours = True

    def __init__(self, column: Any) -> None:
        self._column = column

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        _check_neighbours(job)
        source = self._column if crossing.HAS_ARROW_UDF else crossing.as_bytes(self._column)
        inputs, links = vars(self._column).get(_MADE_FROM, ([source], []))
        slots = [
            Slot(len(links) - 1 if links else INPUT, 0),
            *(Slot(INPUT, len(inputs) + place) for place in range(len(neighbours))),
        ]
        inputs, links = [*inputs, *(column_at((name,)) for name in neighbours)], [*links, Link(job, slots)]
        result = _udf(Chain(links, [Slot(len(links) - 1, 0)]))(*inputs)
        vars(result)[_MADE_FROM] = inputs, links
        return result


class SqlArgument(Column):
    """Stands for the first argument of a SQL function. A verb on it gives the UDF to register."""

    has_neighbours = True

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        _check_neighbours(job)
        return _udf(job)
