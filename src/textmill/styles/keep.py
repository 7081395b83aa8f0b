"""The style `keep`."""

from __future__ import annotations

from dataclasses import dataclass

from textmill.signatures import checked
from textmill.styles.style import Edits, Hidden, Style


@dataclass(frozen=True)
class Keep(Style):
    def edit(self, hidden: Hidden) -> Edits:
        return hidden.edits(hidden.spans.slices(hidden.leaves.text))


@checked
def keep() -> Style:
    """The text as it is. A kept match does not shield the matches that overlap it.

    >>> plain.mask("@zork #cats", [tm.mentions(), tm.hashtags()], style={"HASHTAG": tm.styles.keep()})
    '***** #cats'
    """
    return Keep()
