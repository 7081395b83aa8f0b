"""Tables beside a Spark frame: moving them to and from Arrow, and joining spans on."""

import pickle
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import Any
from uuid import uuid4

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql import types as T

from textmill.engines.spark.types import arrow_type, column_at, is_string, spark_type
from textmill.finders.spans.table import UNMATCHED_ADVICE
from textmill.strings import arrays, is_text
from textmill.strings.formatting import as_text
from textmill.strings.paths import Path


def select(frame: Any, paths: Sequence[Path]) -> Any:
    return frame.select(*(column_at(path).alias(f"c{place}") for place, path in enumerate(paths)))


def to_arrow(frame: Any, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
    chosen = select(frame, paths)
    if hasattr(type(chosen), "toArrow"):
        return list(chosen.toArrow().columns)

    # Spark 3.5 has no public way to collect Arrow, but a worker can hand its batches back whole.
    def pickled(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        return (pa.RecordBatch.from_pydict({"batch": [pickle.dumps(batch)]}) for batch in batches)

    batches = [pickle.loads(row.batch) for row in chosen.mapInArrow(pickled, "batch binary").collect()]
    empty = pa.schema([(each.name, arrow_type(each.dataType)) for each in chosen.schema])
    return list(pa.Table.from_batches(batches, None if batches else empty).columns)


def from_arrow(session: Any, columns: Sequence[pa.ChunkedArray]) -> Any:
    table = pa.table(
        {f"c{place}": _plain(arrays.decoded(arrays.whole(column))) for place, column in enumerate(columns)}
    )
    schema = T.StructType([T.StructField(each.name, spark_type(each.type)) for each in table.schema])
    takes_arrow = hasattr(type(session.range(0)), "toArrow")
    return session.createDataFrame(
        table if takes_arrow else list(zip(*table.to_pydict().values(), strict=True)), schema
    )


def _plain(array: pa.Array) -> pa.Array:
    """In a type that Spark has."""
    if is_text(array.type) or array.type == pa.uint64():
        return as_text(array).cast(pa.string())
    return array.cast(pa.int64()) if pa.types.is_integer(array.type) else array


def _comparable(column: Any, kind: Any, other: Any) -> Any:
    """Keys meet byte for byte, whatever their collation, and a number meets text as text."""
    if not (is_string(kind) or is_string(other)) or kind == other == T.StringType():
        return column
    return column.cast("string").cast("binary")


@dataclass(frozen=True)
class Join:
    """`spans` has the key columns, then a column for each role."""

    spans: Any
    #: The frame's keys and their types.
    keys: Sequence[tuple[Path, Any]]
    roles: Sequence[str]
    #: Names for the keys in the error about a span with no row; None to ignore such spans.
    unmatched: Sequence[str | None] | None
    column: str = field(default_factory=lambda: f"textmill_spans_{uuid4().hex}")

    def onto(self, frame: Any) -> Any:
        fields, count = self.spans.schema.fields, len(self.keys)
        names = [f"{self.column}_key_{place}" for place in range(count)]
        pairs = list(zip(self.keys, fields, names, strict=False))
        span = F.struct(
            *(F.col(each.name).alias(role) for each, role in zip(fields[count:], self.roles, strict=True))
        )
        theirs = [
            _comparable(F.col(each.name), each.dataType, kind).alias(name) for (_, kind), each, name in pairs
        ]
        grouped = self.spans.groupBy(*theirs).agg(F.collect_list(span).alias(self.column))
        same = reduce(
            and_,
            (
                _comparable(column_at(path), kind, each.dataType) == F.col(name)
                for (path, kind), each, name in pairs
            ),
        )
        if self.unmatched is None:
            return frame.join(grouped, same, "left").drop(*names)
        # The check is a filter, so that it holds even for a query that never reads the masked column.
        is_row = f"{self.column}_is_row"
        joined = frame.withColumn(is_row, F.lit(True)).join(grouped, same, "full")
        shown = (
            F.lit("(withheld)")
            if label is None
            else F.concat(F.lit(f"{label}="), F.coalesce(F.col(name).cast("string"), F.lit("null")))
            for label, name in zip(self.unmatched, names, strict=True)
        )
        message = F.concat(
            F.lit("A span with the key "),
            F.concat_ws(", ", *shown),
            F.lit(f" matches no row. {UNMATCHED_ADVICE}"),
        )
        # The message also depends on the list, so the optimiser never tries the filter on one side's nulls.
        failure = F.raise_error(F.when(F.col(self.column).isNotNull(), message)).cast("boolean")
        return joined.filter(F.coalesce(F.col(is_row), failure)).drop(is_row, *names)
