"""Spark frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql.utils import is_remote

from textmill.columns.paths import Path, Spelling
from textmill.engines.base import Frame
from textmill.engines.spark import tables, types
from textmill.engines.spark.crossing import HAS_ARROW_UDF
from textmill.engines.spark.joining import Join
from textmill.engines.spark.plan import Plan
from textmill.errors import UsageError, listing
from textmill.jobs.job import Step

_PLAN = "_textmill_plan"


class SparkFrame(Frame):
    is_lazy = True

    def __init__(self, frame: Any) -> None:
        self.native = frame
        self.is_streaming = frame.isStreaming
        self._schema = frame.schema
        self._joins: list[Join] = []
        # This asks the analyser, since a managed server need not let its settings be read.
        case_sensitive = frame.sparkSession.range(0).drop("ID").columns
        super().__init__(self._schema.names, str if case_sensitive else str.lower)

    def type_of(self, name: str) -> pa.DataType:
        return types.arrow_type(self._schema[name].dataType)

    def match(self, name: str, spelling: Spelling = str) -> str | None:
        """Unlike other engines, Spark does not prefer the exact spelling."""
        found = super().match(name, spelling)
        alike = [each for each in self.names if found and self.spelling(each) == self.spelling(found)]
        if len(alike) > 1:
            raise UsageError(
                f"The name {name!r} is ambiguous: Spark takes {listing(alike)} as one. Rename one."
            )
        return found

    def search(self, name: str, spelling: Spelling = str, *, maps: bool = False) -> Path | None:
        """A name may be in backticks, as Spark would have it."""
        if name not in self.names and name == types.quoted(bare := name[1:-1].replace("``", "`")):
            name = bare
        return super().search(name, spelling, maps=maps)

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return tables.to_arrow(tables.select(self.native, paths))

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
        ours = [(path, types.type_at(self._schema, path)) for path, _ in keys]
        self._joins.append(Join(spans, ours, list(fields), unmatched))
        return (self._joins[-1].column,)

    def apply(self, steps: Sequence[Step]) -> Any:
        """Spark chains a UDF of one argument onto the UDF before it, in the same crossing.

        Where it cannot, the last verb's plan is built again with these steps at its end.
        """
        if not steps:
            return self.native
        base = self.native
        for join in self._joins:
            base = join.onto(base)
        own = whole = Plan(base, [join.column for join in self._joins]).then(steps, self._schema)
        if (last := self._plan_to_continue(steps)) is not None:
            whole = last.then(steps, self._schema)
            has_structs = any(output.place for output in last.written.values())
            if not HAS_ARROW_UDF or has_structs or any(len(step.inputs) > 1 for step in steps):
                own = whole
        result = own.build()
        vars(result)[_PLAN] = whole
        return result

    def _plan_to_continue(self, steps: Sequence[Step]) -> Plan | None:
        """The plan that made this frame, if the result can do without the frame itself.

        It cannot if the frame is cached, or if `frame.name` would then mean nothing in the result:
        on Connect that is so for every column, and otherwise for those that the plan wrote.
        """
        plan: Plan | None = vars(self.native).get(_PLAN)
        if plan is None or self._joins or is_remote() or not plan.is_superseded_by(steps):
            return None
        level = self.native.storageLevel
        return None if level.useMemory or level.useDisk else plan
