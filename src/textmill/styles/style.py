"""What every style is given, and what it gives back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import NamedTuple

from textmill.columns import Flags, Ints, Slices, Strings
from textmill.columns.leaves import Leaves
from textmill.matching.ruler import Ruler

OPEN, CLOSE, _UNDERSCORE = (Strings.of([sign]) for sign in "<>_")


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
    #: `rows` are leaves of these.
    leaves: Leaves

    def take(self, chosen: Ints) -> Hidden:
        rows, starts, ends, ids = (each[chosen] for each in (self.rows, self.starts, self.ends, self.ids))
        return replace(self, rows=rows, starts=starts, ends=ends, ids=ids, mixed=self.mixed[chosen])

    def texts(self) -> Strings:
        return Slices(self.ruler.text.data, self.starts, self.ends).gather()

    def edits(self, pieces: Slices) -> Edits:
        return Edits(self.starts, self.ends, pieces)

    def tagged(self, suffixes: Strings) -> Edits:
        """`<LABEL_suffix>` for each span."""
        parts = [OPEN, self.labels.take(self.ids), _UNDERSCORE, suffixes, CLOSE]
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
