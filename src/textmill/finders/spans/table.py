"""The index-and-take join: a span table, indexed once, gives each batch of rows its spans."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Flags, Ints, Strings, arrays, is_text
from textmill.columns.formatting import as_text, is_binary, to_strings
from textmill.errors import DataError, WrongTypeError
from textmill.finders.spans.layout import Layout, SpanRules
from textmill.finders.spans.stated import Stated

T = TypeVar("T")
UNMATCHED_ADVICE = 'Its text may be passing unmasked. If the frame is only a subset, say unmatched="ignore".'


def key_kind(name: str, kind: pa.DataType) -> str:
    kind = arrays.value_type(kind)
    if pa.types.is_null(kind):
        return "nulls"
    if is_text(kind):
        return "text"
    if pa.types.is_integer(kind) or (pa.types.is_decimal(kind) and kind.scale == 0):
        return "integers"
    if pa.types.is_timestamp(kind):
        return "instants" if kind.tz else "timestamps with no zone"
    for described, test in [
        ("dates", pa.types.is_date),
        ("booleans", pa.types.is_boolean),
        ("bytes", is_binary),
    ]:
        if test(kind):
            return described
    hint = (
        ' pandas turns integers beside a null into floats; use the dtype "Int64".'
        if pa.types.is_floating(kind)
        else ""
    )
    raise WrongTypeError(
        f"The key {name!r} holds {kind}, which cannot be matched exactly. Use integers or text.{hint}"
    )


def check_key_pair(name: str, frame_type: pa.DataType, table_type: pa.DataType) -> None:
    kinds = key_kind(name, frame_type), key_kind(name, table_type)
    if kinds[0] != kinds[1] and "nulls" not in kinds and set(kinds) != {"integers", "text"}:
        raise WrongTypeError(
            f"The key {name!r} holds {kinds[0]} in the frame and {kinds[1]} in the span table."
        )


def describe_key(names: Sequence[str | None], keys: Sequence[pa.Array | pa.ChunkedArray], row: int) -> str:
    """A key for a message. A part whose name is None is itself the text to hide, and is withheld."""
    parts = []
    for name, key in zip(names, keys, strict=True):
        raw = as_text(arrays.whole(key.slice(row, 1))).view(pa.large_binary())[0].as_py()
        shown = "null" if raw is None else repr(raw.decode(errors="replace"))[1:-1]
        parts.append("(withheld)" if name is None else f"{name}={shown}")
    return ", ".join(parts)


def _fits_int64(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) and kind != pa.uint64())


def _encode(keys: Sequence[pa.Array], as_integers: Sequence[bool]) -> Strings:
    """Bytes that are equal only where every part of the key is; null if any part is."""
    parts = []
    for key, as_integer in zip(keys, as_integers, strict=True):
        if as_integer:
            parts.append(Strings.of_fixed_size(arrays.to_ints(key), arrays.valid_rows(key)))
        else:
            text = to_strings(arrays.decoded(key))
            parts += [text] if len(keys) == 1 else [Strings.of_fixed_size(text.sizes()), text]
    return parts[0] if len(parts) == 1 else Strings.join(parts, len(keys[0]))


class _Index:
    """A group is named by the first row of the table that has its key. The last group is of null keys."""

    def __init__(self, keys: Strings) -> None:
        count = len(keys)
        self._rows = None if keys.valid is None else np.flatnonzero(keys.valid)
        self._keys = keys if self._rows is None else keys.take(self._rows)
        self._slots, groups = self._keys.index()
        if self._rows is not None:
            groups, keyed = np.full(count, count), groups
            groups[self._rows] = self._rows[keyed]
        self.order, self.bounds = arrays.sort_by_group(groups, count + 1)

    def look_up(self, keys: Strings) -> tuple[Ints, Ints]:
        """The rows that have a group, and the groups."""
        firsts = arrays.empty(len(keys))
        kernels.grouping.look_up_keys(
            self._slots, self._keys.data, self._keys.offsets, keys.data, keys.offsets, firsts
        )
        rows = np.flatnonzero(firsts >= 0 if keys.valid is None else (firsts >= 0) & keys.valid)
        return rows, firsts[rows] if self._rows is None else self._rows[firsts[rows]]


class SpanTable:
    """Everything here is worked out on first use and kept, under a lock, since batches share it.

    `load` gives the key columns, and a column for each role of the layout.
    """

    def __init__(
        self,
        load: Callable[[], tuple[list[pa.ChunkedArray], dict[str, pa.ChunkedArray]]],
        rules: SpanRules,
        layout: Layout,
    ) -> None:
        self._load = load
        self._rules, self._layout = rules, layout
        self._lock = threading.RLock()
        self._kept: dict[object, Any] = {}

    def _once(self, name: object, make: Callable[[], T]) -> T:
        if name not in self._kept:
            with self._lock:
                if name not in self._kept:
                    self._kept[name] = make()
        kept: T = self._kept[name]
        return kept

    def columns(self) -> tuple[list[pa.ChunkedArray], dict[str, pa.ChunkedArray]]:
        return self._once("columns", self._load)

    def _field(self, role: str) -> pa.Array:
        column = self.columns()[1][role]
        return self._once(role, lambda: arrays.whole(column.cast(arrays.widened(column.type))))

    def _index(self, as_integers: tuple[bool, ...]) -> _Index:
        return self._once(
            as_integers,
            lambda: _Index(_encode([arrays.whole(key) for key in self.columns()[0]], as_integers)),
        )

    def __len__(self) -> int:
        return len(self.columns()[0][0])

    def look_up(self, keys: Sequence[pa.Array], seen: Flags | None) -> Stated:
        """The spans of the rows with these keys. Their rows in the table are flagged in `seen`."""
        pairs = zip(keys, self.columns()[0], strict=True)
        as_integers = tuple(_fits_int64(ours.type) and _fits_int64(theirs.type) for ours, theirs in pairs)
        index = self._index(as_integers)
        rows, groups = index.look_up(_encode(keys, as_integers))
        owners, members = arrays.expand(index.bounds[groups], index.bounds[groups + 1])
        spans = index.order[members]
        if seen is not None:
            seen[spans] = True
        return Stated(
            self._rules,
            self._layout,
            rows[owners],
            lambda role: self._field(role).take(arrays.from_ints(spans)),
            rows[:0],
        )

    def check_all_seen(self, seen: Flags, names: Sequence[str | None]) -> None:
        if count := len(seen) - np.count_nonzero(seen):
            key = describe_key(names, self.columns()[0], int(seen.argmin()))
            raise DataError(
                f"A span with the key {key} matches no row ({count:,} in all). {UNMATCHED_ADVICE}"
            )
