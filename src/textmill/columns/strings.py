"""A batch of text in the one layout that kernels read, and the ways to write a new one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import arrays, views
from textmill.columns.arrays import STRING_VIEW, Bytes, Flags, Ints, empty
from textmill.errors import DataError

LONGEST_CELL = 512 << 20

_TEXT_TYPES = {
    kind.id for kind in (pa.string(), pa.large_string(), STRING_VIEW, pa.null()) if kind is not None
}


def is_text(kind: pa.DataType) -> bool:
    return kind.id in _TEXT_TYPES or arrays.value_type(kind).id in _TEXT_TYPES


def writable(kind: pa.DataType) -> pa.DataType:
    """The layout in which text that came in this one goes back."""
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), writable(kind.value_type))
    if kind == STRING_VIEW:
        return arrays.FOR_VIEWS
    return kind if kind == pa.large_string() else pa.string()


def _room_for(offsets: Ints) -> Bytes:
    """For rows with these offsets. One that is too long is refused before anything is allocated."""
    _check_sizes(offsets)
    return empty(offsets[-1], np.uint8)


def _check_sizes(offsets: Ints) -> None:
    if offsets[-1] > LONGEST_CELL and (longest := np.diff(offsets).max()) > LONGEST_CELL:
        raise DataError(f"A cell would hold {longest:,} bytes of text, and the limit is {LONGEST_CELL:,}.")


class Slices(NamedTuple):
    """Stretches of one buffer, in any order."""

    source: Bytes
    starts: Ints
    ends: Ints

    def gather(self, valid: Flags | None = None) -> Strings:
        """A row for each slice."""
        offsets = empty(len(self.starts) + 1)
        kernels.splice.add_up_sizes(self.starts, self.ends, offsets)
        data = empty(offsets[-1], np.uint8)
        kernels.splice.gather(self.source, self.starts, offsets, data)
        return Strings(data, offsets, valid)


@dataclass(slots=True, eq=False, repr=False)
class Strings:
    """Rows that lie end to end and fill `data`. A null row is empty, and false in `valid`."""

    data: Bytes
    offsets: Ints
    valid: Flags | None = None
    #: The Arrow array that this was read from, to hand back if nothing changes.
    origin: Any = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __reduce__(self) -> tuple[Any, ...]:
        return Strings, (self.data, self.offsets, self.valid)

    @staticmethod
    def of(texts: Iterable[str]) -> Strings:
        encoded = [text.encode(errors="surrogatepass") for text in texts]
        offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return Strings(np.frombuffer(b"".join(encoded), np.uint8), offsets)

    @staticmethod
    def of_one(text: str) -> Strings:
        data = text.encode(errors="surrogatepass")
        return Strings(np.frombuffer(data, np.uint8), np.array((0, len(data)), np.int64))

    @staticmethod
    def of_fixed_size(values: np.ndarray[Any, Any], valid: Flags | None = None) -> Strings:
        """A row of raw bytes for each element."""
        size = values.itemsize
        return Strings(
            values.view(np.uint8), np.arange(0, size * len(values) + 1, size, dtype=np.int64), valid
        )

    @staticmethod
    def from_arrow(array: pa.Array) -> Strings:
        plain = array if array.type in arrays.OFFSET_TYPES else arrays.decoded(array)
        valid = arrays.valid_rows(plain)
        if plain.null_count == len(plain):
            return Strings(np.empty(0, np.uint8), arrays.zeros(len(plain) + 1), valid)
        if plain.type in arrays.OFFSET_TYPES:
            text = _from_offsets(plain, valid)
        else:
            text = Strings(*views.unpack(plain, valid), valid, plain)
        _check_sizes(text.offsets)
        return text

    def to_arrow(self, kind: pa.DataType) -> pa.Array:
        """As this type, or as large strings if it cannot hold that much."""
        if self.origin is not None and self.origin.type == kind:
            return self.origin
        if pa.types.is_dictionary(kind):
            return (
                self.to_arrow(pa.large_string())
                .dictionary_encode()
                .cast(pa.dictionary(pa.int32(), kind.value_type))
            )
        if len(self.data) > arrays.LARGEST_OFFSET and kind != pa.large_binary():
            kind = pa.large_string()
        if kind in arrays.OFFSET_TYPES:
            index = pa.py_buffer(self.offsets.astype(arrays.OFFSET_TYPES[kind], copy=False))
        else:
            index = views.views_of(self.data, self.offsets)
        return pa.Array.from_buffers(
            kind, len(self), [arrays.pack(self.valid), index, pa.py_buffer(self.data)]
        )

    def to_list(self) -> list[str | None]:
        """Undo `of`, which also takes half a surrogate pair."""
        data, bounds = self.data.tobytes(), pairwise(self.offsets.tolist())
        texts: list[str | None] = [data[start:end].decode(errors="surrogatepass") for start, end in bounds]
        for row in () if self.valid is None else np.flatnonzero(~self.valid).tolist():
            texts[row] = None
        return texts

    def is_valid_utf8(self) -> bool:
        try:
            self.to_arrow(pa.large_string()).validate(full=True)
        except pa.ArrowInvalid:
            return False
        return True

    def sizes(self) -> Ints:
        return self.offsets[1:] - self.offsets[:-1]

    def slices(self, rows: Ints | None = None) -> Slices:
        """Where these rows are; by default, all."""
        starts, ends = self.offsets[:-1], self.offsets[1:]
        return (
            Slices(self.data, starts, ends)
            if rows is None
            else Slices(self.data, starts.take(rows), ends.take(rows))
        )

    def take(self, rows: Ints) -> Strings:
        return self.slices(rows).gather(None if self.valid is None else self.valid[rows])

    def index(self) -> tuple[Ints, Ints]:
        """A hash table of the rows, and each row's first equal."""
        slots, firsts = arrays.zeros(1 << (5 * len(self) // 4).bit_length()), empty(len(self))
        kernels.grouping.index_keys(self.data, self.offsets, slots, firsts)
        return slots, firsts

    def only(self, kept: Flags | None) -> Strings:
        """With every other row null, and its bytes gone."""
        if kept is None:
            return self
        starts, sizes = self.offsets[:-1], self.sizes()
        valid = arrays.all_valid(self.valid, kept)
        if not sizes[~kept].any():
            return Strings(self.data, self.offsets, valid)
        return Slices(self.data, starts, starts + sizes * kept).gather(valid)

    def filled(self, rows: Ints, filler: Strings) -> Strings:
        """With the one row of `filler` in these empty rows, which include all that are null."""
        at = self.offsets[rows]
        return Strings(self.data, self.offsets).splice(rows, at, at, filler.slices(arrays.zeros(len(rows))))

    def splice(self, rows: Ints, starts: Ints, ends: Ints, pieces: Slices) -> Strings:
        """A copy with a piece in place of each stretch. The stretches are in order and apart."""
        offsets = empty(len(self.offsets))
        kernels.splice.measure_splice(self.offsets, rows, starts, ends, pieces.starts, pieces.ends, offsets)
        data = _room_for(offsets)
        kernels.splice.splice(self.data, starts, ends, *pieces, data)
        return Strings(data, offsets, self.valid)

    @staticmethod
    def stack(parts: Sequence[Strings]) -> Strings:
        """The rows of each part in turn."""
        if len(parts) == 1:
            return parts[0]
        data = empty(sum(len(part.data) for part in parts), np.uint8)
        offsets = empty(sum(map(len, parts)) + 1)
        offsets[0] = row = 0
        for part in parts:
            at = int(offsets[row])
            data[at : at + len(part.data)] = part.data
            np.add(part.offsets, at, out=offsets[row : row + len(part.offsets)])
            row += len(part)
        if all(part.valid is None for part in parts):
            return Strings(data, offsets)
        valid = [np.ones(len(part), np.bool_) if part.valid is None else part.valid for part in parts]
        return Strings(data, offsets, np.concatenate(valid))

    def split(self, lengths: Sequence[int]) -> list[Strings]:
        """Undo `stack`. The parts share this one's bytes."""
        if len(lengths) == 1:
            return [self]
        parts = []
        for first, last in pairwise(np.cumsum([0, *lengths]).tolist()):
            offsets = self.offsets[first : last + 1]
            valid = None if self.valid is None else self.valid[first:last]
            parts.append(Strings(self.data[offsets[0] : offsets[-1]], offsets - offsets[0], valid))
        return parts

    @staticmethod
    def join(parts: Sequence[Strings], count: int) -> Strings:
        """Put parts side by side in `count` rows, null if any is. A part of one row stands in all."""
        size = sum(len(part.data) * (1 if len(part) == count else count) for part in parts)
        if size > LONGEST_CELL:
            offsets_of_parts = (
                part.offsets if len(part) == count else np.arange(count + 1) * len(part.data)
                for part in parts
            )
            _check_sizes(sum(offsets_of_parts, arrays.zeros(count + 1)))
        # A part may stand many times, and is copied once.
        distinct = list(dict.fromkeys(parts))
        source = Strings.stack(distinct)
        places = dict(zip(distinct, accumulate(map(len, distinct), initial=0), strict=False))
        firsts = np.array([places[part] for part in parts], np.int64)
        steps = np.array([len(part) == count for part in parts], np.int64)
        data, offsets = empty(size, np.uint8), empty(count + 1)
        kernels.splice.interleave(source.data, source.offsets, firsts, steps, data, offsets)
        return Strings(data, offsets).only(arrays.all_valid(*(part.valid for part in parts)))


def _from_offsets(array: pa.Array, valid: Flags | None) -> Strings:
    data, stored = arrays.text_buffers(array)
    text = Strings(data, np.subtract(stored, stored[0], out=empty(len(stored)))).only(valid)
    text.origin = array
    return text
