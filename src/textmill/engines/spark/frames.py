"""Spark frames."""

from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa
from pyspark.sql.utils import is_remote

from textmill.columns.paths import Path, Spelling, dotted
from textmill.engines.base import Frame
from textmill.engines.spark import server, tables, types
from textmill.engines.spark.crossing import HAS_ARROW_UDF
from textmill.engines.spark.joining import Join
from textmill.engines.spark.plan import Plan
from textmill.errors import Option, UsageError, listing
from textmill.jobs.job import Step

_PLAN, _BARE = "_textmill_plan", "_textmill_bare"


class SparkFrame(Frame):
    is_lazy = True

    def __init__(self, frame: Any) -> None:
        self.native = frame
        self.is_streaming = frame.isStreaming
        self._schema = frame.schema
        self._joins: list[Join] = []
        session = frame.sparkSession
        self.timezone = server.timezone(session)
        super().__init__(self._schema.names, str if server.is_case_sensitive(session) else str.lower)

    def type_of(self, name: str) -> pa.DataType:
        return types.arrow_type(self._schema[name].dataType)

    def is_text_column(self, name: str) -> bool:
        """Sealed text counts, so that `mask` is refused rather than passing over it."""
        return super().is_text_column(name) or types.holds(self._schema[name].dataType, types.is_sealed_text)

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

        Where it cannot, the last verb's plan is built again with these steps at its end, if the result can
        do without this frame. It cannot if the frame is cached, or if `frame.name` would then mean nothing
        in the result: on Connect that is so for every column, and otherwise for those that the plan wrote.
        """
        for step in steps:
            self._check_reach(step)
        if not any(step.outputs for step in steps):
            return self.native
        base = self.native
        for join in self._joins:
            base = join.onto(base)
        last: Plan | None = None if self._joins or self._is_cached() else vars(self.native).get(_PLAN)
        marks = HAS_ARROW_UDF and server.spares_costly(base.sparkSession)
        bare = vars(self.native).get(_BARE, frozenset()) if last else frozenset()
        own = whole = Plan(base, marks, [join.column for join in self._joins], bare).then(steps, base.schema)
        if last and not is_remote() and last.is_superseded_by(steps):
            whole = last.then(steps, self._schema)
            if not bare.issuperset(last.written) or any(len(step.inputs) > 1 for step in steps):
                own = whole
        result, bare = own.build()
        vars(result).update({_PLAN: whole, _BARE: bare})
        return result

    def _is_cached(self) -> bool:
        if _PLAN not in vars(self.native) or is_remote():
            return False
        level = self.native.storageLevel
        return bool(level.useMemory or level.useDisk)

    def _check_reach(self, step: Step) -> None:
        """What is to be hidden must not pass unseen in a type that has its own encoding."""
        if not step.job.hides:
            return
        named = [
            path + inner
            for path, selection in zip(step.inputs, step.job.selections, strict=False)
            for inner in selection.paths
            if selection.named
        ]
        for path in named or [(name,) for name in self.names]:
            if types.holds(kind := types.type_at(self._schema, path), types.is_sealed_text):
                raise UsageError(
                    f"{step.job.name} cannot see all the text in {dotted(path)!r}, which holds "
                    f"{kind.simpleString()}. Cast it to a string, or name the texts to hide in ",
                    Option("column"),
                    ".",
                )
