"""The style `label`."""

from __future__ import annotations

from dataclasses import dataclass

from textmill.columns import Strings
from textmill.signatures import checked
from textmill.styles.style import CLOSE, OPEN, Edits, Hidden, Style


@dataclass(frozen=True)
class Label(Style):
    def edit(self, hidden: Hidden) -> Edits:
        return hidden.edits(Strings.join([OPEN, hidden.labels, CLOSE], len(hidden.labels)).slices(hidden.ids))


@checked
def label() -> Style:
    """`<PERSON>`. A span with no label is labelled `REDACTED`."""
    return Label()
