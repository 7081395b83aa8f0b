"""Spark columns, and functions for Spark SQL. Neither says what type it has until the query is planned."""

from collections.abc import Sequence
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.utils import is_remote

from textmill.engines.base import Column
from textmill.engines.spark import once, server
from textmill.engines.spark.crossing import CONNECT_LIMIT, HAS_ARROW_UDF, Parcel
from textmill.engines.spark.types import column_at, raising, spark_type, words
from textmill.errors import Option, UsageError, WrongTypeError
from textmill.jobs.chain import Link, Output, chained
from textmill.jobs.job import TEXT, Job

_MADE_FROM = "_textmill_made_from"


def _check_version(job: Job) -> None:
    if job.name == "fill" and not HAS_ARROW_UDF:
        raise UsageError(
            "Before Spark 4.1, fill needs the frame itself: "
            "a column would cross through pandas, which rounds big integers."
        )


def _udf(job: Job, parcel: Parcel) -> Any:
    (kind,) = job.outputs
    return parcel.udf([spark_type(kind)], "on_plain_text" if kind == TEXT else "on_arrays")


def _is_plain(column: Any) -> Any:
    return ~F.typeof(column).rlike("^(array|map|struct)<")


def _as_bytes(column: Any) -> Any:
    """A string column for a pandas UDF, which would otherwise fail on invalid UTF-8 and print it."""
    kind = F.typeof(column)
    advice = words(". Before Spark 4.1, nested text needs the frame, with ", Option("column"), ".")
    wrong = F.lit("textmill works on text, and this column holds "), kind
    return F.when(kind.rlike("^(string|void|(var)?char)"), column.cast("string").cast("binary")).otherwise(
        raising(WrongTypeError, *wrong, F.when(_is_plain(column), "").otherwise(advice))
    )


def _typed_like(origin: Any, result: Any) -> Any:
    """`result` itself if `origin` is plain, and otherwise what it says in JSON, in the type of `origin`.

    `typeof` is a constant, so it can give a schema, and can name the field of a struct that is then picked.
    The planner drops the other field: plain text pays nothing.
    """
    is_plain = _is_plain(origin)
    kind = F.regexp_replace(F.typeof(origin), "([<,])([^<>,:]+):", "$1`$2`:")
    schema = F.concat(F.lit("struct<value:"), F.when(is_plain, "string").otherwise(kind), F.lit(">"))
    nested = F.from_json(result, schema, {"mode": "FAILFAST"})["value"]
    names = (F.when(test, "picked").otherwise("dropped") for test in (is_plain, ~is_plain))
    return F.named_struct(next(names), result, next(names), nested)["picked"]


def _active_session() -> Any:
    """A column belongs to no session, and on Connect may be made before there is one."""
    try:
        return SparkSession.active()
    except PySparkException:
        return None


class SparkColumn(Column):
    """A result remembers how it was made, so that a verb on it joins the same crossing."""

    has_neighbours = True

    def __init__(self, column: Any) -> None:
        self._column, self._session = column, _active_session()
        self.timezone = self._session and server.timezone(self._session)

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        _check_version(job)
        # The chain's sources are None for the user's own expression, and the neighbours' names.
        origin, text = vars(self._column).get(_MADE_FROM, (self._column, None))
        output = Output(Link(job, [text, *neighbours]))
        chain, sources = chained([output])
        parcel = Parcel(chain, chain.name)
        on_catalyst = HAS_ARROW_UDF and self._session and server.is_catalyst(self._session)
        inputs = [origin if HAS_ARROW_UDF else _as_bytes(origin)]
        inputs += [column_at((str(name),)) for name in sources[1:]]
        is_text = chain.outputs[0] == TEXT
        # A Connect plan would hold the parcel twice.
        if on_catalyst and is_text and job.nests and not (is_remote() and 2 * parcel.size > CONNECT_LIMIT):
            result = _typed_like(origin, parcel.udf([spark_type(TEXT)], "on_any_text")(*inputs))
        else:
            result = _udf(chain, parcel)(*inputs)
        if on_catalyst:
            # Text from text alone stays bare, so that a verb in a later `withColumn` can share its crossing.
            result = result if is_text and len(inputs) == 1 else once.costly(result)
            written = repr(origin).removeprefix("Column<'").removesuffix("'>")
            result = result.alias(f"textmill_{chain.name}({', '.join([written, *map(str, sources[1:])])})")
        vars(result)[_MADE_FROM] = origin, output
        return result


class SqlArgument(Column):
    """Stands for the first argument of a SQL function. A verb on it gives the UDF to register."""

    has_neighbours = True

    def __init__(self) -> None:
        self.timezone = (session := _active_session()) and server.timezone(session)

    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        _check_version(job)
        chain, _ = chained([Output(Link(job, range(1 + len(neighbours))))])
        return _udf(chain, Parcel(chain, chain.name))
