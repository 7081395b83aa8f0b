"""The spans of one batch as their producer stated them, before anything is checked."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints, Strings, arrays, is_text
from textmill.columns.formatting import as_text, to_strings
from textmill.columns.paths import field_at
from textmill.finders.spans.layout import ITEMS, POSITIONS, Layout, SpanRules
from textmill.finders.spans.problems import Problem
from textmill.matching.matches import NO_LABEL, Matches

#: Stands for a position that is null or not a whole number. Sums of two positions cannot overflow.
MISSING = -(1 << 61)
_HUGE = 1 << 53


@dataclass(frozen=True, repr=False)
class Stated:
    rules: SpanRules
    layout: Layout
    #: Each span's row, in order.
    rows: Ints
    #: Reads the field with a role, a value for each span.
    read: Callable[[str], pa.Array]
    #: The rows that are bad whatever spans they have.
    spoiled: Mapping[Problem, Ints] = field(default_factory=dict)

    def has(self, role: str) -> bool:
        return role in self.layout.paths

    def spoiling(self, problem: Problem, rows: Ints) -> Stated:
        return replace(self, spoiled={**self.spoiled, problem: rows}) if len(rows) else self

    def blank(self) -> Flags:
        """The lines that state nothing, and so say only that their row was searched."""
        blank: Flags = np.logical_and.reduce([self._absent(role) for role in (*POSITIONS, "text")])
        return blank

    def spans(self, labelled: bool) -> tuple[Matches, Flags | None]:
        """The spans in their own unit, from 0, end exclusive; and which (DLP's only) are in bytes."""
        starts, in_bytes = self._start("start"), None
        ends = starts + self._positions("length") if self.has("length") else self._positions("end")
        if self.has("byte_end"):
            # Some clients write a range that was never set as 0 to 0.
            in_bytes = self._absent("end") | ((starts == 0) & (ends == 0))
            starts = np.where(in_bytes, self._start("byte_start"), starts)
            ends = np.where(in_bytes, self._positions("byte_end"), ends)
        if self.rules.base or self._inclusive:
            starts, ends = starts - self.rules.base, ends - self.rules.base + self._inclusive
        if not (labelled and self.has("label")):
            return Matches(self.rows, starts, ends, arrays.zeros(len(starts))), in_bytes
        labels = to_strings(_first_of_each(self.read("label")))
        if len(empty := np.flatnonzero(labels.sizes() == 0)):
            labels = labels.filled(empty, NO_LABEL)
        return Matches(self.rows, starts, ends, np.arange(len(starts)), labels), in_bytes

    def as_stated(self, spans: Matches) -> Matches:
        """Some of `spans` with the producer's own numbers again."""
        return replace(
            spans, starts=spans.starts + self.rules.base, ends=spans.ends + self.rules.base - self._inclusive
        )

    @property
    def _inclusive(self) -> bool:
        return (self.rules.inclusive or self.rules.producer.inclusive) and not self.has("length")

    def _start(self, role: str) -> Ints:
        starts = self._positions(role)
        return np.where(self._absent(role), 0, starts) if self.rules.producer.omits_zero else starts

    def _positions(self, role: str) -> Ints:
        return _whole_numbers(self.read(role)) if self.has(role) else np.full(len(self.rows), MISSING)

    def _absent(self, role: str) -> Flags:
        """Where a field is null or, as in a CSV file, empty."""
        if not self.has(role):
            return np.ones(len(self.rows), np.bool_)
        values = arrays.decoded(self.read(role))
        return to_strings(values).sizes() == 0 if is_text(values.type) else arrays.to_flags(values.is_null())


def from_lists(lists: pa.Array, rules: SpanRules, layout: Layout) -> Stated:
    """A null list has no spans."""
    spans, rows = (lists[:0], arrays.empty(0)) if pa.types.is_null(lists.type) else arrays.from_lists(lists)

    def read(role: str) -> pa.Array:
        if path := layout.paths[role]:
            return field_at(spans, path)
        return _item(spans, ITEMS.index(role), len(layout.paths)) if arrays.is_list(spans.type) else spans

    return Stated(rules, layout, rows, read)


def says_yes(flags: pa.Array) -> Flags:
    """Booleans, also as a file's text has them."""
    import pyarrow.compute as pc

    return arrays.to_flags(
        pc.is_in(pc.utf8_lower(as_text(flags)), Strings.of(["true", "1"]).to_arrow(pa.large_string()))
    )


def _item(lists: pa.Array, place: int, most: int, least: int = 2) -> pa.Array:
    """One element of each list; null for a list that is too short or too long."""
    elements, owners = arrays.from_lists(lists)
    bounds = arrays.group_bounds(owners, len(lists))
    sizes = np.diff(bounds)
    fits = (sizes >= max(least, place + 1)) & (sizes <= most)
    return arrays.take(elements, arrays.from_ints(bounds[:-1] + place, fits))


def _first_of_each(labels: pa.Array) -> pa.Array:
    """Label Studio gives a span a list of labels."""
    return _item(labels, 0, _HUGE, least=1) if arrays.is_list(labels.type) else labels


def _whole_numbers(values: pa.Array) -> Ints:
    """Offsets come as integers, as floats (from pandas, beside a null) or as text (from CSV and JSON)."""
    values = arrays.decoded(values)
    if is_text(values.type):
        import pyarrow.compute as pc

        values = pc.ascii_trim_whitespace(as_text(values))
        numeric = pc.ascii_is_decimal(values)
        if numeric.false_count:
            numeric = pc.match_substring_regex(values, r"^[-+]?[0-9]+(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?$")
        values = pc.if_else(numeric, values, None)
    if pa.types.is_signed_integer(values.type):
        numbers, valid = arrays.to_ints(values), arrays.valid_rows(values)
        if not 0 <= np.bitwise_or.reduce(numbers) < _HUGE:
            numbers = numbers.clip(-_HUGE, _HUGE)
        return numbers if valid is None else np.where(valid, numbers, MISSING)
    floats = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False).clip(-_HUGE, _HUGE)
    whole_numbers: Ints = np.where(floats == np.floor(floats), floats, MISSING).astype(np.int64)
    return whole_numbers
