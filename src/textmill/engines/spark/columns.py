"""Spark columns, and functions for Spark SQL."""

from collections.abc import Hashable, Sequence
from typing import Any

from pyspark.sql import functions as F

from textmill.engines.base import Column
from textmill.engines.spark.crossing import HAS_ARROW_UDF, Parcel
from textmill.engines.spark.types import column_at, raising, spark_type
from textmill.errors import UsageError, WrongTypeError
from textmill.jobs.chain import Link, Output, chained
from textmill.jobs.job import Job

_MADE_FROM = "_textmill_made_from"


def _udf(output: Output) -> tuple[Any, list[Hashable]]:
    if output.link.job.name == "fill" and not HAS_ARROW_UDF:
        raise UsageError(
            "Before Spark 4.1, fill needs the frame itself: "
            "a column would cross through pandas, which rounds big integers."
        )
    job, sources = chained([output])
    return Parcel(job).udf([spark_type(job.outputs[0])]), sources


def _as_bytes(column: Any) -> Any:
    """A string column for a pandas UDF, which would otherwise fail on invalid UTF-8 and print it."""
    kind = F.typeof(column)
    return F.when(kind.rlike("^(string|void|(var)?char)"), column.cast("string").cast("binary")).otherwise(
        raising(WrongTypeError, F.lit("textmill works on text, and this column holds "), kind)
    )


class SparkColumn(Column):
    """A result remembers how it was made, so that a verb on it joins the same crossing."""

    has_neighbours = True

    def __init__(self, column: Any) -> None:
        self._column = column

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        # The chain's sources are None for the user's own expression, and the neighbours' names.
        origin, text = vars(self._column).get(_MADE_FROM, (self._column, None))
        output = Output(Link(job, [text, *neighbours]))
        udf, sources = _udf(output)
        first = origin if HAS_ARROW_UDF else _as_bytes(origin)
        result = udf(first, *(column_at((str(name),)) for name in sources[1:]))
        vars(result)[_MADE_FROM] = origin, output
        return result


class SqlArgument(Column):
    """Stands for the first argument of a SQL function. A verb on it gives the UDF to register."""

    has_neighbours = True

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        return _udf(Output(Link(job, range(1 + len(neighbours)))))[0]
