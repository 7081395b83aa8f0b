"""Join a span table onto a Spark frame, as a hidden column of lists."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import and_, or_
from typing import Any

from pyspark.sql import functions as F
from pyspark.sql import types as T

from textmill.columns.paths import Path
from textmill.engines.spark.types import column_at, is_string, raising, scratch_name, words
from textmill.errors import DataError
from textmill.jobs.tally import UNMATCHED


def _comparable(column: Any, kind: Any, other: Any) -> Any:
    """Keys meet byte for byte, whatever their collation, and a number meets text as text."""
    if not (is_string(kind) or is_string(other)) or kind == other == T.StringType():
        return column
    return column.cast("string").cast("binary")


def _equal(ours: Sequence[Any], theirs: Sequence[str]) -> Any:
    return reduce(and_, (key == F.col(name) for key, name in zip(ours, theirs, strict=True)))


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
        """A left join, which Spark can make by broadcast, and through which it pushes later filters."""
        fields = self.spans.schema.fields
        ours, theirs = [], {}
        for (path, kind), each in zip(self.keys, fields, strict=False):
            ours.append(_comparable(column_at(path), kind, each.dataType))
            theirs[scratch_name()] = _comparable(F.col(each.name), each.dataType, kind)
        roles = dict(zip(self.roles, fields[len(ours) :], strict=True))
        # Shuffling first spares a partial aggregation, which is slow and makes no list much smaller.
        spans = self.spans.withColumns(theirs).repartition(*theirs)
        if self.unmatched is not None:
            spans = _shared(spans, [each.name for each in roles.values()])
            frame = _checked(frame, ours, spans, dict(zip(theirs, self.unmatched, strict=True)))
        span = F.struct(*(_exact(each).alias(role) for role, each in roles.items()))
        grouped = spans.groupBy(*theirs).agg(F.collect_set(span).alias(self.column))
        joined = frame.join(grouped, _equal(ours, list(theirs)), "left").drop(*theirs)
        # Spark takes longer to send a null list to Python than to send the text. An empty one is quick.
        return joined.withColumn(self.column, F.coalesce(self.column, F.array()))


def _exact(role: Any) -> Any:
    """Without a collation, under which two spans that differ would count as one."""
    return F.col(role.name).cast(T.StringType()) if is_string(role.dataType) else F.col(role.name)


def _by_chance() -> Any:
    """Always true, but a planner takes it for non-deterministic, and so moves no filter past it."""
    return F.rand() + 1 > 0


def _shared(spans: Any, names: Sequence[str]) -> Any:
    """The same rows, which the check and the join then read from one shuffle: a detector runs once.

    Spark shares a shuffle only between readers that want the same rows and columns. This filter keeps
    every row, but names every column, and no other can pass it.
    """
    return spans.filter(reduce(or_, (F.col(name).isNull() for name in names), _by_chance()))


def _checked(frame: Any, ours: Sequence[Any], spans: Any, labels: Mapping[str, str | None]) -> Any:
    """The frame, of which no row passes until each span is known to have one. It reads only the keys.

    No later filter or join can reach the side of an anti join whose condition ignores it. And until that side
    is known Spark shuffles no text, by which time it has learnt if the spans are few enough to broadcast.
    """
    keys, theirs = spans.select(*labels), list(labels)
    present = {scratch_name(): key for key in ours}
    same = _equal(list(map(F.col, present)), theirs)
    matched = frame.select(*(key.alias(name) for name, key in present.items())).join(keys, same, "semi")
    stray = keys.join(matched, same, "anti").limit(1)
    # Spark would drop the join from a frame that it can see is empty, but it does not see through `inline`.
    frame = frame.withColumn(always := scratch_name(), F.inline(F.array(F.struct(F.lit(True)))))
    return frame.join(F.broadcast(stray.filter(_failure(labels))), F.col(always), "anti").drop(always)


def _failure(labels: Mapping[str, str | None]) -> Any:
    keys = (
        F.lit("(withheld)")
        if label is None
        else F.concat(F.lit(f"{label}="), F.coalesce(F.col(name).cast("string"), F.lit("null")))
        for name, label in labels.items()
    )
    parts = (
        F.lit("A span with the key "),
        F.concat_ws(", ", *keys),
        words(" matches no row. ", UNMATCHED),
    )
    return F.when(_by_chance(), raising(DataError, *parts).cast("boolean"))
