"""The styles. Each turns the spans that are to be hidden into pieces of text."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Flags, Ints, Slices, Strings, arrays
from textmill.columns.formatting import to_strings
from textmill.matching.ruler import Ruler

_OPEN, _CLOSE, _UNDERSCORE = (Strings.of([sign]) for sign in "<>_")
_TOKEN_BYTES = 8
_SHA256_BLOCK = 64


@dataclass(frozen=True, repr=False)
class Hidden:
    """Spans of a batch, merged and in order."""

    ruler: Ruler
    rows: Ints
    starts: Ints
    ends: Ints
    #: Rows of `labels`, which are distinct.
    ids: Ints
    labels: Strings
    #: Whether each span is a union of spans that differ.
    mixed: Flags
    #: How many rows the frame has. The batch stacks its text columns.
    height: int

    def take(self, chosen: Ints) -> Hidden:
        rows, starts, ends, ids = (each[chosen] for each in (self.rows, self.starts, self.ends, self.ids))
        return replace(self, rows=rows, starts=starts, ends=ends, ids=ids, mixed=self.mixed[chosen])

    def texts(self) -> Strings:
        return Slices(self.ruler.text.data, self.starts, self.ends).gather()

    def edits(self, pieces: Slices) -> Edits:
        return Edits(self.starts, self.ends, pieces)

    def tagged(self, suffixes: Strings) -> Edits:
        """`<LABEL_suffix>` for each span."""
        parts = [_OPEN, self.labels.take(self.ids), _UNDERSCORE, suffixes, _CLOSE]
        return self.edits(Strings.join(parts, len(self.ids)).slices())


class Edits(NamedTuple):
    """For each span, the part of it that goes, and what is written instead."""

    starts: Ints
    ends: Ints
    pieces: Slices


class Style(ABC):
    @property
    def needs_labels(self) -> bool:
        return True

    @abstractmethod
    def edit(self, hidden: Hidden) -> Edits: ...


@dataclass(frozen=True)
class Stars(Style):
    char: str = "*"
    keep_first: int = 0
    keep_last: int = 0

    @property
    def needs_labels(self) -> bool:
        """Spans with different labels differ, and so keep nothing."""
        return bool(self.keep_first or self.keep_last)

    def edit(self, hidden: Hidden) -> Edits:
        ruler, kept = hidden.ruler, self.keep_first + self.keep_last
        counts = ruler.count(hidden.starts, hidden.ends)
        if not kept:
            return hidden.edits(self.repeated(counts))
        partial = ~hidden.mixed & (counts > kept)
        firsts = ruler.to_units(hidden.rows, hidden.starts) + partial * self.keep_first
        counts -= partial * kept
        starts, ends = ruler.to_positions(hidden.rows, firsts, firsts + counts)
        # Invalid UTF-8 may have no place to cut at. Such a span is hidden whole.
        cut = partial & (hidden.starts <= starts) & (starts < ends) & (ends <= hidden.ends)
        return Edits(
            np.where(cut, starts, hidden.starts), np.where(cut, ends, hidden.ends), self.repeated(counts)
        )

    def repeated(self, counts: Ints) -> Slices:
        char = self.char.encode()
        # Longer than the splicer's widest move, so that every short piece takes just one.
        source = np.frombuffer(char * (int(counts.max(initial=0)) + 64), np.uint8)
        return Slices(source, arrays.zeros(len(counts)), counts if len(char) == 1 else counts * len(char))


@dataclass(frozen=True)
class Constant(Style):
    text: str

    @property
    def needs_labels(self) -> bool:
        return False

    def edit(self, hidden: Hidden) -> Edits:
        return hidden.edits(Strings.of([self.text]).slices(arrays.zeros(len(hidden.ids))))


@dataclass(frozen=True)
class Label(Style):
    def edit(self, hidden: Hidden) -> Edits:
        return hidden.edits(
            Strings.join([_OPEN, hidden.labels, _CLOSE], len(hidden.labels)).slices(hidden.ids)
        )


@dataclass(frozen=True)
class Numbered(Style):
    def edit(self, hidden: Hidden) -> Edits:
        frame_rows = hidden.rows % max(hidden.height, 1)
        order = np.argsort(frame_rows, kind="stable")
        spans, rows = hidden.take(order), frame_rows[order]
        owners = Strings.of_fixed_size(rows * len(spans.labels) + spans.ids)
        firsts = Strings.join([owners, spans.texts()], len(order)).index()[1]
        numbers, in_place = arrays.empty(len(order)), arrays.empty(len(order))
        last_rows, counters = np.full(len(spans.labels), -1), arrays.zeros(len(spans.labels))
        kernels.grouping.number_spans(rows, spans.ids, firsts, last_rows, counters, numbers)
        in_place[order] = numbers
        return hidden.tagged(to_strings(arrays.from_ints(in_place)))


@dataclass(frozen=True)
class Hashed(Style):
    key: bytes = field(repr=False)

    def edit(self, hidden: Hidden) -> Edits:
        encoded = hidden.texts().to_arrow(pa.large_binary()).dictionary_encode()
        digests = np.frombuffer(
            b"".join(self._digests(encoded.dictionary.to_numpy(zero_copy_only=False))), np.uint8
        )
        digits = digests.reshape(-1, 32)[:, :_TOKEN_BYTES].tobytes().hex().encode()
        tokens = np.frombuffer(digits, f"V{2 * _TOKEN_BYTES}")
        return hidden.tagged(Strings.of_fixed_size(tokens[arrays.to_ints(encoded.indices)]))

    def _digests(self, texts: Iterable[bytes]) -> Iterable[bytes]:
        """HMAC (RFC 2104). Copying its two keyed states is much quicker than calling `hmac` each time."""
        key = hashlib.sha256(self.key).digest() if len(self.key) > _SHA256_BLOCK else self.key
        padded = (bytes(byte ^ pad for byte in key.ljust(_SHA256_BLOCK, b"\0")) for pad in (0x36, 0x5C))
        new_inner, new_outer = (hashlib.sha256(each).copy for each in padded)
        for text in texts:
            inner, outer = new_inner(), new_outer()
            inner.update(text)
            outer.update(inner.digest())
            yield outer.digest()


@dataclass(frozen=True)
class Keep(Style):
    def edit(self, hidden: Hidden) -> Edits:
        return hidden.edits(Slices(hidden.ruler.text.data, hidden.starts, hidden.ends))
