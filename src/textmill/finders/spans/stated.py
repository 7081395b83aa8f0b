"""The spans of one batch as their producer stated them, before anything is checked."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill.finders.spans.layout import Layout
from textmill.strings import Flags, Ints, arrays, is_text
from textmill.strings.formatting import as_text
from textmill.strings.paths import field_at

#: Stands for a position that is null or not a whole number. Sums of two positions cannot overflow.
MISSING = -(1 << 61)
_HUGE = 1 << 53


@dataclass(frozen=True, repr=False)
class Stated:
    layout: Layout
    #: Each span's row, in order.
    rows: Ints
    #: Reads the field with a role, a value for each span.
    read: Callable[[str], pa.Array]
    #: The rows whose list of spans is null.
    undetected: Ints

    def has(self, role: str) -> bool:
        return role in self.layout.paths

    def positions(self, role: str) -> Ints:
        return _whole_numbers(self.read(role)) if self.has(role) else np.full(len(self.rows), MISSING)

    def absent(self, role: str) -> Flags:
        """Where a field is null or, as in a CSV file, empty."""
        if not self.has(role):
            return np.ones(len(self.rows), np.bool_)
        values = arrays.decoded(self.read(role))
        return arrays.to_flags(
            pc.equal(as_text(values), "").fill_null(True) if is_text(values.type) else values.is_null()
        )


def from_lists(lists: pa.Array, layout: Layout, null_is_empty: bool) -> Stated:
    valid = arrays.valid_rows(lists)
    undetected = arrays.empty(0) if valid is None or null_is_empty else np.flatnonzero(~valid)
    spans, rows = (lists[:0], arrays.empty(0)) if pa.types.is_null(lists.type) else arrays.from_lists(lists)

    def read(role: str) -> pa.Array:
        if path := layout.paths[role]:
            return field_at(spans, path)
        return spans if pa.types.is_null(spans.type) else _of_pairs(spans, role == "end")

    return Stated(layout, rows, read, undetected)


def _of_pairs(pairs: pa.Array, second: bool) -> pa.Array:
    """One number of each pair; null for a list of any other length."""
    numbers, owners = arrays.from_lists(pairs)
    bounds = arrays.group_bounds(owners, len(pairs))
    return arrays.take(numbers, arrays.from_ints(bounds[:-1] + second, np.diff(bounds) == 2))


def _whole_numbers(values: pa.Array) -> Ints:
    """Offsets come as integers, as floats (from pandas, beside a null) or as text (from CSV and JSON)."""
    values = arrays.decoded(values)
    if is_text(values.type):
        values = pc.ascii_trim_whitespace(as_text(values))
        numeric = pc.ascii_is_decimal(values)
        if numeric.false_count:
            numeric = pc.match_substring_regex(values, r"^[-+]?[0-9]+(\.0*)?$")
        values = pc.if_else(numeric, values, None)
    if pa.types.is_signed_integer(values.type):
        numbers, valid = arrays.to_ints(values).clip(-_HUGE, _HUGE), arrays.valid_rows(values)
        return numbers if valid is None else np.where(valid, numbers, MISSING)
    floats = values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False).clip(-_HUGE, _HUGE)
    whole_numbers: Ints = np.where(floats == np.floor(floats), floats, MISSING).astype(np.int64)
    return whole_numbers
