"""What every style is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints, Slices, Strings, arrays
from textmill.columns.leaves import Leaves
from textmill.errors import UsageError, WrongTypeError
from textmill.matching.haystack import Haystack
from textmill.matching.matches import Finder, Matches
from textmill.matching.ruler import Ruler

OPEN, CLOSE, _UNDERSCORE = (Strings.of([sign]) for sign in "<>_")
_SHORTEST_KEY = 16


@dataclass(frozen=True, repr=False)
class Hidden:
    """What is to be hidden in a batch."""

    #: Merged and in order. Their rows are leaves, and their labels are distinct.
    spans: Matches
    #: Whether each span is a union of spans that differ.
    mixed: Flags
    ruler: Ruler
    leaves: Leaves
    haystack: Haystack

    def take(self, chosen: Ints) -> Hidden:
        return replace(self, spans=self.spans.take(chosen), mixed=self.mixed[chosen])

    def texts(self) -> Strings:
        return self.spans.slices(self.leaves.text).gather()

    def edits(self, pieces: Slices) -> Edits:
        return Edits(self.spans.starts, self.spans.ends, pieces)

    def tagged(self, suffixes: Strings, sign: Strings = _UNDERSCORE) -> Edits:
        """`<LABEL_suffix>` for each span."""
        labels = self.spans.labels
        parts = [OPEN, labels if len(labels) == 1 else labels.take(self.spans.ids), sign, suffixes, CLOSE]
        return self.edits(Strings.join(parts, len(self.spans)).slices())


class Edits(NamedTuple):
    """For each span, the part of it that goes, and what is written instead."""

    starts: Ints
    ends: Ints
    pieces: Slices


class Style(ABC):
    @property
    def needs_labels(self) -> bool:
        return True

    @property
    def earlier(self) -> Finder | None:
        """Finds what this style wrote in an earlier run, which a second `mask` must not damage."""
        return None

    @abstractmethod
    def edit(self, hidden: Hidden) -> Edits:
        """There is at least one span."""


def distinct(texts: Strings) -> tuple[Sequence[bytes], Ints]:
    """Each text once, for Python to work on, and which of those each row is."""
    encoded = texts.to_arrow(pa.large_binary()).dictionary_encode()
    return encoded.dictionary.to_numpy(zero_copy_only=False).tolist(), arrays.to_ints(encoded.indices)


def from_bytes(texts: Sequence[bytes]) -> Strings:
    offsets = arrays.zeros(len(texts) + 1)
    np.cumsum(np.fromiter(map(len, texts), np.int64, len(texts)), out=offsets[1:])
    return Strings(np.frombuffer(b"".join(texts), np.uint8), offsets)


def secret(key: bytes | str, kind: str) -> bytes:
    """A caller's key. A str is taken as UTF-8."""
    if not isinstance(key, bytes | str):
        raise WrongTypeError(f"{kind} key is bytes or a str, not {type(key).__name__}.")
    encoded = key.encode(errors="surrogateescape") if isinstance(key, str) else key
    if len(encoded) < _SHORTEST_KEY:
        raise UsageError(f"{kind} key needs at least {_SHORTEST_KEY} bytes, or it can be guessed.")
    return encoded
