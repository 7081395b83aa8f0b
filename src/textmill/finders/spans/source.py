"""What spans in a table and spans in a column share, once they meet the data."""

from abc import abstractmethod
from collections.abc import Sequence

import pyarrow as pa

from textmill.columns.leaves import Leaves
from textmill.columns.paths import dotted
from textmill.engines.base import Frame
from textmill.errors import Option, UsageError
from textmill.finders.source import Batch, Call, Finding, RowFinder, Source
from textmill.finders.spans.layout import NO_FIELDS, Layout, SpanRules
from textmill.finders.spans.locating import Columns, locate
from textmill.finders.spans.problems import Problem
from textmill.finders.spans.stated import Stated, says_yes


class Spans(RowFinder):
    """Made by `textmill.spans`."""


class SpanSource(Source):
    nests, needs_column = False, "spans"

    def __init__(self, call: Call, rules: SpanRules, layout: Layout | None) -> None:
        """The layout is None if it is not known until the spans arrive."""
        if len(call.texts) > 1 and layout and layout is not NO_FIELDS and "column" not in layout.paths:
            raise UsageError(
                "With several text columns, each span must say which is its own: ",
                [
                    Option("fields", {"column": "..."}),
                    ". If they belong to one, name it in ",
                    Option("column"),
                    ".",
                ],
            )
        self.rules, self.layout = rules, layout
        frame = call.data if isinstance(call.data, Frame) else None
        self._names = [*map(dotted, call.texts), *frame.names] if frame else []
        self._ignore_case = frame is not None and frame.spelling is not str

    @abstractmethod
    def read(self, batch: Batch, inputs: Sequence[pa.Array]) -> Stated: ...

    def describe_row(self, inputs: Sequence[pa.Array], row: int) -> str:
        return ""

    def columns(self, leaves: Leaves) -> Columns:
        return Columns(leaves.names, self._names, self._ignore_case)

    def search(self, batch: Batch, inputs: Sequence[pa.Array]) -> list[Finding]:
        stated = self.read(batch, inputs)
        if stated.has("partial"):
            stated = stated.spoiling(Problem.PARTIAL, stated.rows[says_yes(stated.read("partial"))])
        located = locate(batch, batch.ruler, self.columns(batch.leaves), stated)
        if batch.strict and len(located.bad):
            name = batch.leaves.names[int(located.bad.rows.min()) // batch.leaves.height]
            column = f" for the column {name!r}" if name and Problem.NO_LINE not in stated.spoiled else ""
            raise located.error(batch, column + self.describe_row(inputs, located.first_bad_row(batch)))
        return located.findings()
