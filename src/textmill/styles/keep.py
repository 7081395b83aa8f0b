"""The style `keep`."""

from __future__ import annotations

from dataclasses import dataclass

from textmill.columns import Slices
from textmill.signatures import checked
from textmill.styles.style import Edits, Hidden, Style


@dataclass(frozen=True)
class Keep(Style):
    def edit(self, hidden: Hidden) -> Edits:
        return hidden.edits(Slices(hidden.ruler.text.data, hidden.starts, hidden.ends))


@checked
def keep() -> Style:
    """The text as it is. A kept span does not shield the spans that overlap it."""
    return Keep()
