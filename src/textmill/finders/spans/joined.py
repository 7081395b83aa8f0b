"""Spans in a table of their own, which a key joins to the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.paths import Path, dotted
from textmill.engines.base import Column, Frame
from textmill.errors import Option, UsageError
from textmill.finders.source import Batch, Call, Source
from textmill.finders.spans.layout import NO_FIELDS, Layout, SpanRules
from textmill.finders.spans.problems import Problem
from textmill.finders.spans.source import Spans, SpanSource
from textmill.finders.spans.stated import Stated, from_lists
from textmill.finders.spans.table import (
    Contents,
    SpanTable,
    Unmatched,
    check_key_pair,
    describe_key,
    key_kind,
)


class _Joined(SpanSource):
    """Its inputs are the key columns and then, if the engine has joined the table itself, the lists."""

    layout: Layout
    #: None for a key that no message may give.
    key_names: Sequence[str | None] = ()
    table: SpanTable | None = None

    def read(self, batch: Batch, inputs: Sequence[pa.Array]) -> Stated:
        if (table := self.table) is None:
            lists = inputs[-1] if len(inputs) > len(self.key_names) else pa.nulls(batch.leaves.height)
            stated = from_lists(lists, self.rules, self.layout)
        elif self.needs_all_rows:
            unmatched = batch.tally.check(table, lambda: Unmatched(table.contents().keys, self.key_names))
            stated = table.look_up(inputs, unmatched)
        else:
            stated = table.look_up(inputs, None)
        if not self.rules.every_row:
            return stated
        lines = np.diff(arrays.group_bounds(stated.rows, batch.leaves.height))
        return stated.spoiling(Problem.NO_LINE, np.flatnonzero(lines == 0))

    def describe_row(self, inputs: Sequence[pa.Array], row: int) -> str:
        return f" with the key {describe_key(self.key_names, inputs[: len(self.key_names)], row)}"


class JoinedSpans(Spans):
    def __init__(self, rules: SpanRules, frame: Frame, on: Mapping[str, str], checks_unmatched: bool) -> None:
        self._rules, self._on, self._checks_unmatched = rules, list(on), checks_unmatched
        #: For an engine's own join. A pickled copy has only the table.
        self._frame: Frame | None = frame
        self._table: SpanTable | None = None
        try:
            self._keys = [frame.column(theirs) for theirs in on.values()]
            self._key_types = [frame.type_at(path) for path in self._keys]
            for path, kind in zip(self._keys, self._key_types, strict=True):
                key_kind(dotted(path), kind)
            self._layout = rules.layout(frame, tuple(self._keys))
        except UsageError:
            # A table that is made from no spans at all has no fields, or has them with any type.
            if frame.names and (frame.is_lazy or len(frame.collect([(frame.names[0],)])[0])):
                raise
            self._keys, self._key_types, self._layout = [], [], NO_FIELDS
            return

        def load() -> Contents:
            columns, count = frame.collect([*self._keys, *self._layout.paths.values()]), len(on)
            return Contents(columns[:count], dict(zip(self._layout.paths, columns[count:], strict=True)))

        self._table = SpanTable(load if frame.is_lazy else load(), rules, self._layout)

    def __repr__(self) -> str:
        return f"spans(<table>, on={self._on!r})"

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_frame": None}

    def attach(self, call: Call) -> Source:
        data = call.data
        if isinstance(data, Column):
            raise UsageError(
                "A span table is joined to a frame, so pass the frame, with ", Option("column"), "."
            )
        source = _Joined(call, self._rules, self._layout)
        if data.is_streaming and self._checks_unmatched:
            raise UsageError(
                "A stream never ends, so spans that match no row cannot be reported. Say ",
                [Option("unmatched", "ignore"), "."],
            )
        source.inputs = paths = [data.column(name) for name in self._on]
        source.key_names = [None if path in call.texts else dotted(path) for path in paths]
        if self._table is None:
            return source
        for path, kind in zip(paths, self._key_types, strict=True):
            check_key_pair(dotted(path), data.type_at(path), kind)
        if not self._join_in_engine(data, source, call.labelled):
            source.table, source.needs_all_rows = self._table, self._checks_unmatched
            if not data.is_lazy:
                self._table.contents()
        return source

    def _join_in_engine(self, data: Frame, source: _Joined, labelled: bool) -> bool:
        if self._frame is None:
            return False
        fields = {role: path for role, path in self._layout.paths.items() if labelled or role != "label"}
        shown = [
            name if name and key_kind(name, kind) == "integers" else None
            for name, kind in zip(source.key_names, self._key_types, strict=True)
        ]
        keys: list[tuple[Path, Path]] = list(zip(source.inputs, self._keys, strict=True))
        if lists := data.join_spans(self._frame, keys, fields, shown if self._checks_unmatched else None):
            source.inputs = [*source.inputs, lists]
            source.layout = replace(self._layout, paths={role: (role,) for role in fields})
        return bool(lists)
