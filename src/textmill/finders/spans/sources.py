"""`spans`, and how each kind of span source is attached to the data."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa

from textmill import engines
from textmill.columns.paths import Names, Path, as_list, dotted
from textmill.engines.base import Column, Frame
from textmill.errors import UsageError, WrongTypeError, check_choice
from textmill.finders.spans.layout import PRODUCERS, ROLES, Layout, SpanRules
from textmill.finders.spans.stated import Stated, from_lists
from textmill.finders.spans.table import SpanTable, check_key_pair, key_kind
from textmill.jobs.tally import Tally
from textmill.matching.ruler import UNITS
from textmill.signatures import checked


@dataclass(frozen=True, repr=False)
class SpanSource:
    """Spans as a job gets them. Its inputs are the key columns, then the lists unless there is a table."""

    rules: SpanRules
    #: None for a key that is itself the text to hide.
    key_names: Sequence[str | None] = ()
    table: SpanTable | None = None
    checks_unmatched: bool = False
    #: The layout of the lists; None if their type is not known until they arrive.
    layout: Layout | None = None

    @property
    def width(self) -> int:
        return len(self.key_names) + (self.table is None)

    def read(self, inputs: Sequence[pa.Array], tally: Tally) -> Stated:
        if self.table is not None:
            return self.table.look_up(
                inputs, tally.seen(self.table, self.key_names) if self.checks_unmatched else None
            )
        lists = inputs[-1]
        # Lists that come with keys were joined on, and are null where a row has no spans.
        return from_lists(
            lists,
            self.rules,
            self.layout or self.rules.layout_of_lists(lists.type),
            null_is_empty=bool(self.key_names),
        )


class Spans(ABC):
    """Made by `textmill.spans`."""

    @abstractmethod
    def attach(
        self, data: Frame | Column, texts: Sequence[Path], labelled: bool
    ) -> tuple[SpanSource, list[Path]]:
        """What a job needs to read these spans, and the columns that it reads them from."""


@checked
def spans(
    table: Any,
    *,
    on: Names | Mapping[str, str] = None,
    producer: str | None = None,
    fields: Mapping[str, str | None] | None = None,
    unit: str | None = None,
    base: Literal[0, 1] = 0,
    inclusive: bool = False,
    relocate: bool = True,
    unmatched: Literal["error", "ignore"] = "error",
) -> Spans:
    """A finder for spans that another tool found.

    `table` is a frame with a row for each span, joined by `on`; or the name of a column that holds
    lists of structs or of `[start, end]` pairs. `fields` says which field is the start, end, length,
    label, text or column. `producer` sets the fields and `unit` for a known tool.
    """
    check_choice("producer", producer, [*PRODUCERS, None])
    check_choice("unit", unit, [*UNITS, None])
    if not isinstance(fields, Mapping | None):
        raise WrongTypeError('fields is a mapping, as in fields={"start": "begin"}.')
    for role in fields or ():
        check_choice("key of fields", role, ROLES)
    rules = SpanRules(producer, dict(fields or {}), unit, base, inclusive, relocate)
    if isinstance(table, str):
        if on is not None:
            raise UsageError(
                f"on= joins a table, but {table!r} is taken as the name of a column of spans. "
                "To use a file, read it into a frame."
            )
        return _ListedSpans(rules, table)
    frame = engines.adapt(table)
    if not isinstance(frame, Frame):
        fix = " Convert it with pyarrow.Table.from_pylist." if isinstance(table, list) else ""
        raise WrongTypeError(
            f"Spans are a frame, or the name of a column of lists; not a {type(table).__name__}.{fix}"
        )
    if frame.is_streaming:
        raise UsageError(
            "A span table cannot be a stream: a row could pass before its spans arrive. "
            "Put the spans in a list column."
        )
    if not on:
        raise UsageError("A span table needs on=, the key that says which row each span belongs to.")
    return _TableSpans(
        rules,
        frame,
        dict(on) if isinstance(on, Mapping) else {name: name for name in as_list(on)},
        unmatched == "error",
    )


def _check_columns(layout: Layout, texts: Sequence[Path]) -> None:
    if len(texts) > 1 and "column" not in layout.paths:
        raise UsageError(
            'With several text columns, each span must say which is its own: fields={"column": "..."}.'
        )


class _ListedSpans(Spans):
    def __init__(self, rules: SpanRules, name: str) -> None:
        self._rules, self._name = rules, name
        self._layouts: dict[pa.DataType, Layout] = {}

    def __repr__(self) -> str:
        return f"spans({self._name!r})"

    def attach(
        self, data: Frame | Column, texts: Sequence[Path], labelled: bool
    ) -> tuple[SpanSource, list[Path]]:
        if isinstance(data, Column):
            if not data.has_neighbours:
                raise UsageError(
                    f"The spans are in the column {self._name!r}, so pass the frame, with column=."
                )
            return SpanSource(self._rules), [(self._name,)]
        path = data.column(self._name)
        kind = data.type_at(path)
        if (layout := self._layouts.get(kind)) is None:
            layout = self._layouts[kind] = self._rules.layout_of_lists(kind)
        if not pa.types.is_null(getattr(kind, "value_type", kind)):
            _check_columns(layout, texts)
        return SpanSource(self._rules, layout=layout), [path]


class _TableSpans(Spans):
    def __init__(self, rules: SpanRules, frame: Frame, on: Mapping[str, str], checks_unmatched: bool) -> None:
        self._rules, self._frame, self._checks_unmatched = rules, frame, checks_unmatched
        self._keys = {ours: frame.column(theirs) for ours, theirs in on.items()}
        for path in self._keys.values():
            key_kind(dotted(path), frame.type_at(path))
        self._layout = rules.layout(frame, tuple(self._keys.values()))
        self._table = SpanTable(self._load, rules, self._layout)
        if not frame.is_lazy:
            self._table.columns()

    def __repr__(self) -> str:
        return f"spans(<table>, on={list(self._keys)!r})"

    def _load(self) -> tuple[list[pa.ChunkedArray], dict[str, pa.ChunkedArray]]:
        columns = self._frame.collect([*self._keys.values(), *self._layout.paths.values()])
        return columns[: len(self._keys)], dict(
            zip(self._layout.paths, columns[len(self._keys) :], strict=True)
        )

    def attach(
        self, data: Frame | Column, texts: Sequence[Path], labelled: bool
    ) -> tuple[SpanSource, list[Path]]:
        if isinstance(data, Column):
            raise UsageError("A span table is joined to a frame, so pass the frame, with column=.")
        _check_columns(self._layout, texts)
        if data.is_streaming and self._checks_unmatched:
            raise UsageError(
                'A stream never ends, so spans that match no row cannot be reported. Say unmatched="ignore".'
            )
        keys = [(data.column(ours), theirs) for ours, theirs in self._keys.items()]
        for ours, theirs in keys:
            check_key_pair(dotted(ours), data.type_at(ours), self._frame.type_at(theirs))
        paths = [ours for ours, _ in keys]
        names = [None if path in texts else dotted(path) for path in paths]
        fields = {role: path for role, path in self._layout.paths.items() if labelled or role != "label"}
        if lists := data.join_spans(self._frame, keys, fields, names if self._checks_unmatched else None):
            layout = Layout({role: (role,) for role in fields}, self._layout.unit, self._layout.unit_guessed)
            return SpanSource(self._rules, names, layout=layout), [*paths, lists]
        if not data.is_lazy:
            self._table.columns()
        return SpanSource(self._rules, names, self._table, self._checks_unmatched), paths
