"""The style `stars`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from textmill.columns import Ints, Slices, arrays
from textmill.errors import UsageError
from textmill.signatures import checked
from textmill.styles.style import Edits, Hidden, Style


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


@checked
def stars(char: str = "*", keep_first: int = 0, keep_last: int = 0) -> Style:
    """One `char` for each code point. A span no longer than what is kept is hidden whole."""
    if not isinstance(char, str) or len(char) != 1:
        raise UsageError("char must be one character. For a longer text, pass that text as the style.")
    if not all(isinstance(count, int) and 0 <= count < 1 << 40 for count in (keep_first, keep_last)):
        raise UsageError("keep_first and keep_last must be whole numbers, 0 or more.")
    return Stars(char, keep_first, keep_last)
