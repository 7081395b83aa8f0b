"""Join a span table onto a Spark frame, as a hidden column of lists."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql import types as T

from textmill.columns.paths import Path
from textmill.engines.spark.types import column_at, is_string, raising, scratch_name
from textmill.errors import DataError
from textmill.finders.spans.table import UNMATCHED_ADVICE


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
    column: str = field(default_factory=scratch_name)

    def onto(self, frame: Any) -> Any:
        fields = self.spans.schema.fields
        ours, theirs = [], {}
        for (path, kind), each in zip(self.keys, fields, strict=False):
            ours.append(_comparable(column_at(path), kind, each.dataType))
            theirs[scratch_name()] = _comparable(F.col(each.name), each.dataType, kind)
        roles = zip(fields[len(ours) :], self.roles, strict=True)
        span = F.struct(*(F.col(each.name).alias(role) for each, role in roles))
        # Shuffling first spares a partial aggregation, which is slow and makes no list any smaller.
        shuffled = self.spans.withColumns(theirs).repartition(*theirs)
        grouped = shuffled.groupBy(*theirs).agg(F.collect_list(span).alias(self.column))
        same = reduce(and_, (key == F.col(name) for key, name in zip(ours, theirs, strict=True)))
        if self.unmatched is None:
            return frame.join(grouped, same, "left").drop(*theirs)
        is_row = scratch_name()
        joined = frame.withColumn(is_row, F.lit(True)).join(grouped, same, "full")
        failure = _failure(dict(zip(theirs, self.unmatched, strict=True)))
        return joined.filter(F.coalesce(F.col(is_row), failure)).drop(is_row, *theirs)


def _failure(labels: dict[str, str | None]) -> Any:
    """A condition that raises for a span with no row. In a filter, it holds even if nothing reads the result.

    It must count as non-deterministic. Otherwise Spark would move a later filter or join ahead of
    it, and drop the stray spans unseen.
    """
    keys = (
        F.lit("(withheld)")
        if label is None
        else F.concat(F.lit(f"{label}="), F.coalesce(F.col(name).cast("string"), F.lit("null")))
        for name, label in labels.items()
    )
    parts = (
        F.lit("A span with the key "),
        F.concat_ws(", ", *keys),
        F.lit(f" matches no row. {UNMATCHED_ADVICE}"),
    )
    return F.when(F.spark_partition_id() >= 0, raising(DataError, *parts).cast("boolean"))
