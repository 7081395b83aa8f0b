"""The style `stars`."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from textmill.columns import Ints, Slices, arrays
from textmill.errors import Option, UsageError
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
        spans, ruler, kept = hidden.spans, hidden.ruler, self.keep_first + self.keep_last
        counts = ruler.count(spans.starts, spans.ends)
        if not kept:
            return hidden.edits(self.repeated(counts))
        partial = ~hidden.mixed & (counts > kept)
        firsts = ruler.to_units(spans.rows, spans.starts) + partial * self.keep_first
        starts, ends = ruler.to_positions(spans.rows, firsts, firsts + counts - partial * kept)
        # Invalid UTF-8 may have no place to cut at. Such a span is hidden whole.
        cut = partial & (spans.starts <= starts) & (starts < ends) & (ends <= spans.ends)
        inner = hidden.haystack.whole(
            replace(spans, starts=np.where(cut, starts, spans.starts), ends=np.where(cut, ends, spans.ends))
        )
        starts, ends = np.maximum(inner.starts, spans.starts), np.minimum(inner.ends, spans.ends)
        return Edits(starts, ends, self.repeated(ruler.count(starts, ends)))

    def repeated(self, counts: Ints) -> Slices:
        char = self.char.encode()
        # Longer than the splicer's widest move, so that every short piece takes just one.
        source = np.frombuffer(char * (int(counts.max(initial=0)) + 64), np.uint8)
        return Slices(source, arrays.zeros(len(counts)), counts if len(char) == 1 else counts * len(char))


@checked
def stars(char: str = "*", keep_first: int = 0, keep_last: int = 0) -> Style:
    """A star for each character.

    Args:
        char: The character to write.
        keep_first: How many characters to leave at the start. A match no longer than what is kept is
            hidden whole.
        keep_last: How many characters to leave at the end.

    >>> plain.mask("card 12345678", tm.keywords(["12345678"]), style=tm.styles.stars(keep_last=4))
    'card ****5678'
    """
    if not isinstance(char, str) or len(char) != 1:
        raise UsageError(
            Option("char"), " must be one character. For a longer text, pass that text as the style."
        )
    if not all(isinstance(count, int) and 0 <= count < 1 << 40 for count in (keep_first, keep_last)):
        raise UsageError(
            Option("keep_first"), " and ", Option("keep_last"), " must be whole numbers, 0 or more."
        )
    return Stars(char, keep_first, keep_last)
