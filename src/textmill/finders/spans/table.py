"""The index-and-take join: a span table, indexed once, gives each batch of rows its spans."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Ints, Strings, arrays, is_text
from textmill.columns.formatting import as_text, is_binary, to_strings
from textmill.errors import DataError, WrongTypeError
from textmill.finders.spans.layout import Layout, SpanRules
from textmill.finders.spans.stated import Stated
from textmill.jobs.tally import UNMATCHED
from textmill.matching.callbacks import Lock

T = TypeVar("T")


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
    """A key for a message. A part is withheld if it has no name, or is anything but an integer."""
    parts = []
    for name, key in zip(names, keys, strict=True):
        if name is None or key_kind(name, key.type) not in ("integers", "nulls"):
            parts.append("(withheld)")
        else:
            parts.append(f"{name}={as_text(arrays.whole(key.slice(row, 1)))[0].as_py() or 'null'}")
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
        self.groups = groups
        self.order, self.bounds = arrays.sort_by_group(groups, count + 1)

    def look_up(self, keys: Strings) -> tuple[Ints, Ints]:
        """The rows that have a group, and the groups."""
        firsts = arrays.empty(len(keys))
        kernels.grouping.look_up_keys(
            self._slots, self._keys.data, self._keys.offsets, keys.data, keys.offsets, firsts
        )
        rows = np.flatnonzero(firsts >= 0 if keys.valid is None else (firsts >= 0) & keys.valid)
        return rows, firsts[rows] if self._rows is None else self._rows[firsts[rows]]


class Contents(NamedTuple):
    keys: list[pa.ChunkedArray]
    #: A column for each role of the layout.
    fields: dict[str, pa.ChunkedArray]


class Unmatched:
    """Which keys of a table have met their row in one run."""

    def __init__(self, keys: Sequence[pa.ChunkedArray], names: Sequence[str | None]) -> None:
        self._keys, self._names = keys, names
        self._seen = np.zeros(len(keys[0]) + 1, np.bool_)
        self._met_elsewhere = np.zeros(len(keys[0]), np.bool_)
        #: Each span's group. Until a batch has been looked up, none is seen.
        self._groups = np.broadcast_to(0, len(keys[0]))

    def see(self, index: _Index, groups: Ints) -> None:
        self._groups, self._seen[groups] = index.groups, True

    def progress(self) -> Ints:
        """The spans that have met their row here."""
        return np.flatnonzero(self._seen[self._groups])

    def absorb(self, progress: Ints) -> None:
        self._met_elsewhere[progress] = True

    def finish(self) -> None:
        seen = self._seen[self._groups] | self._met_elsewhere
        if count := len(seen) - np.count_nonzero(seen):
            first = int(seen.argmin())
            raise DataError(
                f"A span with the key {describe_key(self._names, self._keys, first)} matches no row ",
                f"({count:,} in all; the first is at index {first} of the span table). ",
                UNMATCHED,
            )


class SpanTable:
    """Everything here is worked out on first use and kept, under a lock, since batches share it."""

    def __init__(self, source: Contents | Callable[[], Contents], rules: SpanRules, layout: Layout) -> None:
        self._source, self._rules, self._layout = source, rules, layout
        self._lock = Lock()
        self._kept: dict[object, Any] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """The same before and after use, which Dask needs of a task."""
        return SpanTable, (self.contents(), self._rules, self._layout)

    def _once(self, name: object, make: Callable[[], T]) -> T:
        if name not in self._kept:
            with self._lock:
                if name not in self._kept:
                    self._kept[name] = make()
        kept: T = self._kept[name]
        return kept

    def contents(self) -> Contents:
        return self._source if isinstance(self._source, Contents) else self._once("contents", self._source)

    def _field(self, role: str) -> pa.Array:
        column = self.contents().fields[role]
        return self._once(role, lambda: arrays.whole(column.cast(arrays.widened(column.type))))

    def _index(self, as_integers: tuple[bool, ...]) -> _Index:
        return self._once(
            as_integers,
            lambda: _Index(_encode([arrays.whole(key) for key in self.contents().keys], as_integers)),
        )

    def _distinct(self, index: _Index) -> tuple[Ints, Ints]:
        """The index's order and bounds, less each span that equals an earlier one of its key."""
        parts = [Strings.of_fixed_size(index.groups)]
        for role in self._layout.paths:
            text = to_strings(self._field(role))
            parts += [Strings.of_fixed_size(text.sizes()), Strings(text.data, text.offsets)]
        firsts = Strings.join(parts, len(index.groups)).index()[1]
        distinct = np.flatnonzero(firsts == np.arange(len(firsts)))
        order, bounds = arrays.sort_by_group(index.groups[distinct], len(firsts) + 1)
        return distinct[order], bounds

    def look_up(self, keys: Sequence[pa.Array], unmatched: Unmatched | None) -> Stated:
        """The spans of the rows with these keys."""
        pairs = zip(keys, self.contents().keys, strict=True)
        as_integers = tuple(_fits_int64(ours.type) and _fits_int64(theirs.type) for ours, theirs in pairs)
        index = self._index(as_integers)
        rows, groups = index.look_up(_encode(keys, as_integers))
        if unmatched is not None:
            unmatched.see(index, groups)
        order, starts, ends = index.order, index.bounds[groups], index.bounds[groups + 1]
        if ends.sum() - starts.sum() > len(order) + len(rows):  # Rows share keys, so repeated spans multiply.
            order, bounds = self._once(index, lambda: self._distinct(index))
            starts, ends = bounds[groups], bounds[groups + 1]
        owners, members = arrays.expand(starts, ends)
        spans = arrays.from_ints(order[members])
        return Stated(self._rules, self._layout, rows[owners], lambda role: self._field(role).take(spans))
