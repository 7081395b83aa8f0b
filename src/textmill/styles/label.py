"""The style `label`."""

from __future__ import annotations

from dataclasses import dataclass

from textmill.columns import Strings
from textmill.signatures import checked
from textmill.styles.style import CLOSE, OPEN, Edits, Hidden, Style


@dataclass(frozen=True)
class Label(Style):
    def edit(self, hidden: Hidden) -> Edits:
        labels = hidden.spans.labels
        return hidden.edits(Strings.join([OPEN, labels, CLOSE], len(labels)).slices(hidden.spans.ids))


@checked
def label() -> Style:
    """The label, as in <PERSON>.

    >>> plain.mask("ask @zork", tm.mentions(), style=tm.styles.label())
    'ask <MENTION>'
    """
    return Label()
