"""Spans in a column of lists, beside their text."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints, Strings, arrays, is_text
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Path, Scope, Spelling, field_at, outer_part, with_field
from textmill.engines.base import Frame
from textmill.errors import UsageError
from textmill.finders.source import Batch, Call, Source
from textmill.finders.spans.layout import NO_FIELDS, Layout, SpanRules, field_spelling
from textmill.finders.spans.problems import Problem
from textmill.finders.spans.source import Spans, SpanSource
from textmill.finders.spans.stated import Stated, from_lists, says_yes

# Whatever the producer, and whether or not spans are checked by them, these fields repeat a span's text.
_TEXT_NAMES = ("text", "content", "quote", "word")


@dataclass(frozen=True)
class Reply:
    """The columns of a reply: the "lists", the flag that they are "partial", and their "holder"."""

    paths: dict[str, Path]
    #: Whether null lists are empty, so that only a null holder is a failure.
    omits_empty: bool = False

    @staticmethod
    def named(name: str, scope: Scope, spelling: Spelling, rules: SpanRules) -> "Reply":
        """Google's DLP leaves an empty `findings` out. The name may be of that, or of a struct round it."""
        is_dlp = rules.producer_name == "dlp"
        if is_dlp and (path := scope.search(name, spelling)) and pa.types.is_struct(scope.type_at(path)):
            name += ".result.findings" if scope.search(f"{name}.result", field_spelling) else ".findings"
        head, dot, last = name.rpartition(".")
        is_findings = last.lower() == "findings"
        found = {
            "lists": scope.search(name, spelling) or (scope.search(name, field_spelling) if is_dlp else None),
            "partial": scope.search(f"{head}{dot}findingsTruncated", field_spelling) if is_findings else None,
            "holder": scope.search(head, field_spelling) if head and is_dlp and is_findings else None,
        }
        paths = {role: path for role, path in found.items() if path}
        if "lists" not in paths and not ("holder" in paths and _is_clean(scope.type_at(paths["holder"]))):
            scope.find("column", name, spelling)
        return Reply(paths, is_dlp and is_findings)


def _is_clean(kind: pa.DataType) -> bool:
    """Whether this is the type of DLP's results when none has findings."""
    names = set(map(field_spelling, Scope.of(kind).names))
    return pa.types.is_null(kind) or (pa.types.is_struct(kind) and names <= {"findingstruncated"})


class _Listed(SpanSource):
    #: None beside an expression, where the one input's type is not known until it arrives.
    reply: Reply | None = None
    #: The fields of a span that repeat its text.
    repeats: Sequence[Path] = ()

    def read(self, batch: Batch, inputs: Sequence[pa.Array]) -> Stated:
        if (reply := self.reply) is None:
            ((name,),), (column,) = self.inputs, inputs
            reply = Reply.named(name, Scope.of(pa.struct([(name, column.type)])), str, self.rules)
            inputs = [field_at(column, path[1:]) for path in reply.paths.values()]
        parts = dict(zip(reply.paths, inputs, strict=True))
        lists = parts["lists"] if "lists" in parts else pa.nulls(batch.leaves.height)
        stated = from_lists(lists, self.rules, self.layout or self.rules.layout_of_lists(lists.type))
        answer = parts.get("holder") if reply.omits_empty else lists
        if answer is not None and (valid := arrays.valid_rows(answer)) is not None:
            stated = stated.spoiling(Problem.UNDETECTED, np.flatnonzero(~valid))
        if "partial" in parts:
            stated = stated.spoiling(Problem.PARTIAL, np.flatnonzero(says_yes(parts["partial"])))
        return stated

    def without_text(self, echo: pa.Array, leaves: Leaves) -> pa.Array:
        spans, rows = arrays.from_lists(echo)
        # A span of a column that is not masked now keeps its text, to be checked by when it is.
        foreign = None
        if self.layout and (path := self.layout.paths.get("column")):
            foreign = self.columns(leaves).index_of(field_at(spans, path)) >= len(leaves.names)
        return _relisted(echo, _cleared(spans, self.repeats, foreign), rows)


def _cleared(spans: pa.Array, repeats: Sequence[Path], kept: Flags | None) -> pa.Array:
    """With those fields null and gone from the buffers, except in the spans that are kept."""
    for path in repeats:
        values = field_at(spans, path)
        kind = arrays.value_type(values.type)
        if kept is not None and is_text(kind) and not pa.types.is_null(kind):
            values = Strings.from_arrow(values).only(kept).to_arrow(kind)
        else:
            values = pa.nulls(len(values), kind)
        spans = with_field(spans, path, values) if path else values
    return spans


def _relisted(lists: pa.Array, spans: pa.Array, rows: Ints) -> pa.Array:
    """Lists like these, of other spans."""
    wide = pa.types.is_large_list(lists.type)
    bounds = arrays.group_bounds(rows, len(lists)).astype(np.int64 if wide else np.int32, copy=False)
    buffers = [arrays.pack(arrays.valid_rows(lists)), pa.py_buffer(bounds)]
    kind = (pa.large_list if wide else pa.list_)(spans.type)
    return pa.Array.from_buffers(kind, len(lists), buffers, children=[spans])


def _repeats(rules: SpanRules, layout: Layout, kind: pa.DataType) -> list[Path]:
    """Where the text is an entry of a map, the whole map."""
    if layout is NO_FIELDS:
        return []
    span = Scope.of(kind.value_type)
    usual = [] if "text" in rules.fields else [span.search(name, field_spelling) for name in _TEXT_NAMES]
    others = [
        path for path in usual if path and path not in layout.paths.values() and is_text(span.type_at(path))
    ]
    paths = [layout.paths["text"], *others] if "text" in layout.paths else others
    return [
        path if len(path) < 2 or pa.types.is_struct(span.type_at(path[:-1])) else path[:-1] for path in paths
    ]


class ListedSpans(Spans):
    def __init__(self, rules: SpanRules, name: str) -> None:
        self._rules, self._name = rules, name
        self._read_type = lru_cache(8)(self._read_type_afresh)

    def __repr__(self) -> str:
        return f"spans({self._name!r})"

    def __reduce__(self) -> tuple[type["ListedSpans"], tuple[SpanRules, str]]:
        return ListedSpans, (self._rules, self._name)

    def _read_type_afresh(self, kind: pa.DataType) -> tuple[Layout, list[Path], pa.DataType | None]:
        """The layout, the fields that repeat the text, and the type once those are cleared."""
        layout = self._rules.layout_of_lists(kind)
        if not (repeats := _repeats(self._rules, layout, kind)):
            return layout, repeats, None
        spans = _cleared(pa.nulls(0, kind.value_type), repeats, None)
        return layout, repeats, _relisted(pa.nulls(0, kind), spans, arrays.empty(0)).type

    def attach(self, call: Call) -> Source:
        if not isinstance(call.data, Frame):
            source = _Listed(call, self._rules, None)
            source.inputs = [call.neighbour(self._name)]
            return source
        reply = Reply.named(self._name, call.data, call.data.spelling, self._rules)
        lists = reply.paths.get("lists")
        if lists and outer_part(lists) != lists:
            raise UsageError(f"Spans need one list for each row, and {self._name!r} is inside another list.")
        layout, repeats, cleared = self._read_type(call.data.type_at(lists) if lists else pa.null())
        source = _Listed(call, self._rules, layout)
        source.reply, source.inputs, source.repeats = reply, list(reply.paths.values()), repeats
        source.echo = (lists, cleared) if lists and repeats else None
        return source
