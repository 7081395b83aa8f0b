"""Spark frames. Verbs in a row become one job, so that their rows cross to Python once."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import uuid4

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql import types as T

from textmill.engines.base import Frame
from textmill.engines.spark import crossing, tables
from textmill.engines.spark.types import (
    arrow_type,
    column_at,
    crosses_intact,
    is_string,
    ready_to_cross,
    spark_type,
    text_type_like,
)
from textmill.errors import WrongTypeError
from textmill.jobs.chain import INPUT, Chain, Link, Slot
from textmill.jobs.job import TEXT, Step
from textmill.strings.paths import Path

_PLAN = "_textmill_plan"
_CHAR_LENGTH = "__CHAR_VARCHAR_TYPE_STRING"


@dataclass(frozen=True)
class _Plan:
    """How a frame was made from the last one that textmill did not make."""

    base: Any
    #: Columns of `base` that a join added, and that the user never sees.
    hidden: tuple[str, ...] = ()
    inputs: tuple[Path, ...] = ()
    links: tuple[Link, ...] = ()
    #: Each path that is written: which result it gets, and its type.
    written: Mapping[Path, tuple[Slot, Any]] = field(default_factory=dict)

    def rewrote_part_of(self, path: Path) -> bool:
        return any(len(other) > len(path) and other[: len(path)] == path for other in self.written)


def _type_at(schema: Any, path: Path) -> Any:
    for name in path:
        schema = schema[name].dataType
    return schema


class SparkFrame(Frame):
    is_lazy = True

    def __init__(self, frame: Any) -> None:
        self.native = frame
        self.is_streaming = frame.isStreaming
        self._schema = frame.schema
        #: The joins that this call needs: each takes a frame, and adds a hidden column.
        self._joins: list[tables.Join] = []
        case_sensitive = frame.sparkSession.conf.get("spark.sql.caseSensitive").lower() == "true"
        super().__init__(self._schema.names, str if case_sensitive else str.lower)

    def type_of(self, name: str) -> pa.DataType:
        return arrow_type(self._schema[name].dataType)

    def column(self, name: str) -> Path:
        quoted = (
            isinstance(name, str) and name.startswith("`") and name.endswith("`") and name not in self.names
        )
        return super().column(name[1:-1].replace("``", "`") if quoted else name)

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return tables.to_arrow(self.native, paths)

    def join_spans(
        self,
        table: Frame,
        keys: Sequence[tuple[Path, Path]],
        fields: Mapping[str, Path],
        unmatched: Sequence[str | None] | None,
    ) -> Path:
        paths = [theirs for _, theirs in keys] + list(fields.values())
        spans = (
            tables.select(table.native, paths)
            if isinstance(table, SparkFrame)
            else tables.from_arrow(self.native.sparkSession, table.collect(paths))
        )
        ours = [(path, _type_at(self._schema, path)) for path, _ in keys]
        self._joins.append(tables.Join(spans, ours, list(fields), unmatched))
        return (self._joins[-1].column,)

    def apply(self, steps: Sequence[Step]) -> Any:
        if not steps:
            return self.native
        plan = self._plan_to_extend(steps)
        for join in self._joins:
            plan = replace(plan, base=join.onto(plan.base), hidden=(*plan.hidden, join.column))
        inputs, links, written = list(plan.inputs), list(plan.links), dict(plan.written)
        for job, paths, outputs in steps:
            inputs += [
                path for path in dict.fromkeys(paths) if path not in plan.written and path not in inputs
            ]
            slots = [
                plan.written[path][0] if path in plan.written else Slot(INPUT, inputs.index(path))
                for path in paths
            ]
            for place, (path, kind) in enumerate(zip(outputs, job.outputs, strict=True)):
                rewrites = kind == TEXT and place < job.texts
                written[path] = (
                    Slot(len(links), place),
                    text_type_like(_type_at(self._schema, paths[place])) if rewrites else spark_type(kind),
                )
            links.append(Link(job, slots))
        plan = replace(plan, inputs=tuple(inputs), links=tuple(links), written=written)
        result = _build(plan)
        vars(result)[_PLAN] = plan
        return result

    def _plan_to_extend(self, steps: Sequence[Step]) -> _Plan:
        """The plan that made this frame, if the steps can simply follow it; otherwise a new one."""
        plan: _Plan | None = vars(self.native).get(_PLAN)
        if plan is None or self.native.is_cached:
            return _Plan(self.native)
        touched = [path for step in steps for path in (*step.inputs, *step.outputs)]
        keys = [path for join in self._joins for path, _ in join.keys]
        if any(map(plan.rewrote_part_of, touched)) or any(key in plan.written for key in keys):
            return _Plan(self.native)
        return plan


def _build(plan: _Plan) -> Any:
    job = Chain(plan.links, [slot for slot, _ in plan.written.values()])
    returns = [kind for _, kind in plan.written.values()]
    schema, name = plan.base.schema, f"textmill_{uuid4().hex}"
    kinds = [_type_at(schema, path) for path in plan.inputs]
    inputs = [ready_to_cross(column_at(path), kind) for path, kind in zip(plan.inputs, kinds, strict=True)]
    if crossing.HAS_ARROW_UDF or all(map(is_string, kinds)):
        inputs = inputs if crossing.HAS_ARROW_UDF else [column.cast("binary") for column in inputs]
        frame, scratch = plan.base.withColumn(name, crossing.udf(job, returns)(*inputs)), [name]
        results = (
            [F.col(name)] if len(returns) == 1 else [F.col(name)[str(place)] for place in range(len(returns))]
        )
    else:
        scratch = [f"{name}_{place}" for place in range(len(returns))]
        frame, results = (
            _map_in_arrow(plan, job, inputs, list(map(T.StructField, scratch, returns))),
            list(map(F.col, scratch)),
        )

    columns: dict[str, Any] = {}
    for path, result in zip(plan.written, results, strict=True):
        if path[1:]:
            inner = ".".join("`" + part.replace("`", "``") + "`" for part in path[1:])
            result = columns.get(path[0], column_at(path[:1])).withField(inner, result)
        columns[path[0]] = result
    frame = frame.withColumns(columns).drop(*scratch, *plan.hidden)
    for each in schema:
        metadata = {key: value for key, value in each.metadata.items() if key != _CHAR_LENGTH}
        if each.name in columns and metadata:
            frame = frame.withMetadata(each.name, metadata)
    return frame


def _map_in_arrow(plan: _Plan, job: Chain, inputs: Sequence[Any], results: list[Any]) -> Any:
    """Before Spark 4.1, the only crossing that keeps other types exact is the one that takes whole rows."""
    visible = plan.base.drop(*plan.hidden).schema.fields
    for each in visible:
        if (
            not crosses_intact(each.dataType)
            and not isinstance(each.dataType, T.UserDefinedType)
            and each.dataType.typeName() != "variant"
        ):
            raise WrongTypeError(
                f"Before Spark 4.1, the column {each.name!r} ({each.dataType.simpleString()}) cannot pass through this verb. Cast or drop it."
            )
    sent = plan.base.withColumns(
        {f"{results[0].name}_input_{place}": column for place, column in enumerate(inputs)}
    ).drop(*plan.hidden)
    sent = sent.toDF(*(f"c{place}" for place in range(len(visible) + len(inputs))))
    return sent.mapInArrow(crossing.batch_mapper(job, len(visible)), T.StructType([*visible, *results]))
