"""The styles. Each turns the spans that are to be hidden into pieces of text."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.strings import Flags, Ints, Slices, Strings, arrays
from textmill.strings.ruler import Ruler

_OPEN, _CLOSE, _UNDERSCORE = (Strings.of([sign]) for sign in "<>_")
_TOKEN_BYTES = 8


@dataclass(frozen=True, repr=False)
class Hidden:
    """Spans of a batch, merged and in order. A style may narrow `starts` and `ends` in place."""

    text: Strings
    ruler: Ruler
    #: The row of the frame. Spans of several columns share it.
    rows: Ints
    starts: Ints
    ends: Ints
    #: Rows of `labels`, which are distinct.
    ids: Ints
    labels: Strings
    #: Whether the span is a union of spans that differ.
    mixed: Flags

    def take(self, chosen: Ints) -> Hidden:
        return replace(
            self,
            rows=self.rows[chosen],
            starts=self.starts[chosen],
            ends=self.ends[chosen],
            ids=self.ids[chosen],
            mixed=self.mixed[chosen],
        )

    def texts(self) -> Strings:
        return Slices(self.text.data, self.starts, self.ends).gather()

    def tagged(self, suffixes: Strings) -> Slices:
        """`<LABEL_suffix>` for each span."""
        return Strings.join(
            [_OPEN, self.labels.take(self.ids), _UNDERSCORE, suffixes, _CLOSE], len(self.ids)
        ).slices()


class Style(ABC):
    @property
    def needs_labels(self) -> bool:
        return True

    @abstractmethod
    def pieces(self, hidden: Hidden) -> Slices:
        """What to write for each span."""


@dataclass(frozen=True)
class Stars(Style):
    char: str = "*"
    keep_first: int = 0
    keep_last: int = 0

    @property
    def needs_labels(self) -> bool:
        """Spans with different labels differ, and so keep nothing."""
        return bool(self.keep_first or self.keep_last)

    def pieces(self, hidden: Hidden) -> Slices:
        counts = hidden.ruler.count(hidden.starts, hidden.ends)
        if kept := self.keep_first + self.keep_last:
            partial = ~hidden.mixed & (counts > kept)
            starts = hidden.ruler.advance(hidden.starts, hidden.ends, partial * self.keep_first)
            hidden.ends[:] = hidden.ruler.advance(
                hidden.starts, hidden.ends, counts - partial * self.keep_last
            )
            hidden.starts[:] = starts
            counts -= partial * kept
        return self.repeated(counts)

    def repeated(self, counts: Ints) -> Slices:
        char = self.char.encode()
        # Longer than the splicer's widest move, so that every short piece takes just one.
        source = np.frombuffer(char * (int(counts.max(initial=0)) + 64), np.uint8)
        return Slices(source, arrays.zeros(len(counts)), counts * len(char))


@dataclass(frozen=True)
class Constant(Style):
    text: str

    @property
    def needs_labels(self) -> bool:
        return False

    def pieces(self, hidden: Hidden) -> Slices:
        return Strings.of([self.text]).slices(arrays.zeros(len(hidden.ids)))


@dataclass(frozen=True)
class Label(Style):
    def pieces(self, hidden: Hidden) -> Slices:
        return Strings.join([_OPEN, hidden.labels, _CLOSE], len(hidden.labels)).slices(hidden.ids)


@dataclass(frozen=True)
class Numbered(Style):
    def pieces(self, hidden: Hidden) -> Slices:
        order = np.argsort(hidden.rows, kind="stable")
        spans = hidden.take(order)
        owner = Strings.of_fixed_size(spans.rows * len(spans.labels) + spans.ids)
        firsts = Strings.join([owner, spans.texts()], len(order)).index()[1]
        numbers = arrays.zeros(len(order))
        last_rows, counters = np.full(len(spans.labels), -1), arrays.zeros(len(spans.labels))
        kernels.grouping.number_spans(spans.rows, spans.ids, firsts, last_rows, counters, numbers)
        in_place = arrays.empty(len(order))
        in_place[order] = numbers
        return hidden.tagged(Strings.from_arrow(arrays.from_ints(in_place).cast(pa.large_string())))


@dataclass(frozen=True)
class Hashed(Style):
    key: bytes = field(repr=False)

    def pieces(self, hidden: Hidden) -> Slices:
        encoded = hidden.texts().to_arrow(pa.large_binary()).dictionary_encode()
        digests = np.frombuffer(b"".join(self._digests(encoded.dictionary.to_pylist())), f"V{_TOKEN_BYTES}")[
            ::4
        ]
        tokens = np.frombuffer(digests.tobytes().hex().encode(), f"V{2 * _TOKEN_BYTES}")
        return hidden.tagged(Strings.of_fixed_size(tokens[arrays.to_ints(encoded.indices)]))

    def _digests(self, texts: Iterable[bytes]) -> Iterable[bytes]:
        """HMAC (RFC 2104), with the two keyed states copied for each text instead of hashed again."""
        key = (hashlib.sha256(self.key).digest() if len(self.key) > 64 else self.key).ljust(64, b"\0")
        new_inner, new_outer = (
            hashlib.sha256(bytes(byte ^ pad for byte in key)).copy for pad in (0x36, 0x5C)
        )
        for text in texts:
            inner, outer = new_inner(), new_outer()
            inner.update(text)
            outer.update(inner.digest())
            yield outer.digest()


@dataclass(frozen=True)
class Keep(Style):
    """Kept spans are dropped before merging, so this style is asked for nothing."""

    def pieces(self, hidden: Hidden) -> Slices:
        return Slices(hidden.text.data, hidden.starts, hidden.ends)
