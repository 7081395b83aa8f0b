"""Spans that another tool found: reading their fields, joining them to rows, and checking them."""

from collections.abc import Mapping
from typing import Any, Literal

from textmill import engines
from textmill.columns.paths import Names, as_list
from textmill.engines.base import Frame
from textmill.errors import Option, UsageError, WrongTypeError, check_choice
from textmill.finders.spans.layout import ROLES, ProducerName, SpanRules
from textmill.finders.spans.listed import ListedSpans
from textmill.finders.spans.source import Spans
from textmill.matching.ruler import Unit
from textmill.signatures import checked

__all__ = ["Spans", "spans"]


@checked
def spans(
    table: Any,
    *,
    on: Names | Mapping[str, str] = None,
    producer: ProducerName | None = None,
    fields: Mapping[str, str | None] | None = None,
    unit: Unit | None = None,
    base: Literal[0, 1] = 0,
    inclusive: bool = False,
    relocate: bool = True,
    unmatched: Literal["error", "ignore"] = "error",
    every_row: bool = False,
) -> Spans:
    """Spans that another tool found.

    Args:
        table: A table with a row for each span, or the name of a column that holds lists of them.
        on: The key that joins the table to the rows.
        producer: The tool that made the spans, which sets their fields and unit.
        fields: Which field is the start, end, length, label, text or column. With no start, every
            occurrence of a span's text is taken.
        unit: What the offsets count.
        base: The offset of a text's first character.
        inclusive: The end is the last position of the span, not the one after it.
        relocate: Look for the text of a span that is in the wrong place, instead of calling it bad.
        unmatched: What to do about a span that matches no row.
        every_row: The table has a line for each row, with a null position where nothing was found.
            A row with no line is then bad.

    >>> notes = pa.table({"text": ["ask Zork"], "found": [[{"start": 4, "end": 8, "text": "Zork"}]]})
    >>> tm.mask(notes, tm.spans("found"), column="text").to_pylist()
    [{'text': 'ask ****', 'found': [{'start': 4, 'end': 8, 'text': None}]}]
    """
    if not isinstance(fields, Mapping | None):
        raise WrongTypeError(
            Option("fields"), " is a mapping, as in ", Option("fields", {"start": "begin"}), "."
        )
    for role in fields or ():
        check_choice("key of fields", role, ROLES)
    rules = SpanRules(producer, dict(fields or {}), unit, base, inclusive, relocate, every_row)
    if isinstance(table, str):
        if on is not None:
            raise UsageError(
                Option("on"),
                f" joins a table, but {table!r} is taken as the name of a column of spans. "
                "To use a file, read it into a frame.",
            )
        return ListedSpans(rules, table)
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
        raise UsageError(
            "A span table needs ", Option("on"), ", the key that says which row each span belongs to."
        )
    from textmill.finders.spans.joined import JoinedSpans

    keys = dict(on) if isinstance(on, Mapping) else {name: name for name in as_list(on)}
    return JoinedSpans(rules, frame, keys, unmatched == "error")
