"""The style that a plain text stands for."""

from __future__ import annotations

from dataclasses import dataclass

from textmill.columns import Strings, arrays
from textmill.styles.style import Edits, Hidden, Style


@dataclass(frozen=True)
class Constant(Style):
    text: str

    @property
    def needs_labels(self) -> bool:
        return False

    def edit(self, hidden: Hidden) -> Edits:
        return hidden.edits(Strings.of([self.text]).slices(arrays.zeros(len(hidden.spans))))
