"""Readings: a text derived from a batch, which any finder can search, with a map of positions back."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from textmill import kernels
from textmill.columns import Flags, Ints, Slices, Strings, arrays
from textmill.matching.forms import EXACT, LOOSE, PLAIN, Form, tables
from textmill.matching.matches import Matches

__all__ = ["EXACT", "LOOSE", "PLAIN", "Form", "Reading", "folded", "loose_form", "stripped", "with_marks"]

NO_BREAKS = np.zeros(0, np.int64)


@dataclass(slots=True, eq=False, repr=False)
class Reading:
    """`text` is `source` with `edits` made, or only its `rows` if they are given.

    `kernels.normalise` describes edits. Their positions are in the whole of `source`, so rows that are
    left out are one more kind of edit.
    """

    text: Strings
    source: Strings | Reading
    edits: Ints
    #: The row of the original batch that each row comes from; None if they are the same.
    rows: Ints | None = None
    #: A bitmap of the places in `text` where a word ends only in the original.
    breaks: Ints = field(default_factory=lambda: NO_BREAKS)

    def back(self, found: Matches) -> Matches:
        """Matches in `text` as they stand in the original batch. Each takes whole the edits that it cuts."""
        rows = found.rows if self.rows is None else self.rows[found.rows]
        return Matches(rows, *self.locate(found.starts, found.ends), found.ids, found.labels)

    def locate(self, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
        """Where stretches of `text` stand in the original batch."""
        if len(starts) and self.edits.shape[1] > 2:
            sides = self.edits[2], self.edits[3], self.edits[0], self.edits[1]
            starts, ends = carried(starts, *sides, closing=False), carried(ends, *sides, closing=True)
        return self.source.locate(starts, ends) if isinstance(self.source, Reading) else (starts, ends)

    def inside_word(self, rows: Ints, places: Ints) -> Flags:
        """Whether each place in `text` is inside a word, by the rules of loose matching."""
        inside, characters = arrays.empty(len(rows), np.bool_), kernels.characters
        text = self.text.data, self.text.offsets
        kernels.normalise.flag_inside_words(
            characters.classes(), self.breaks, *text, rows, places, characters.FIRM, inside
        )
        return inside


def carried(
    positions: Ints, starts: Ints, ends: Ints, other_starts: Ints, other_ends: Ints, *, closing: bool
) -> Ints:
    out = arrays.empty(len(positions))
    kernels.normalise.carry(positions, starts, ends, other_starts, other_ends, closing, out)
    return out


def folded(text: Strings, form: Form = LOOSE, reads_stops: bool = True) -> Reading:
    """Every row in this form.

    Chinese has a full-width `!(),:;?` every few characters. Without `reads_stops` those stay as they are.
    """
    entries, pool, pairs, gaps, options = tables(form)
    options |= kernels.normalise.KEEPS_STOPS * (not reads_stops)
    size, room, count = len(text.data) * 9 // 8, len(text.data) // 16, 0
    while not count:
        size, room = size + kernels.normalise.BLOCK_ROOM, room + 80
        data, edits = arrays.empty(size, np.uint8), arrays.empty(4 * room).reshape(4, room)
        breaks = arrays.bitmap_for(data) if form.letters == "bare" else NO_BREAKS
        count = kernels.normalise.normalise(
            entries, pool, pairs, gaps, options, text.data, text.offsets, data, breaks, edits
        )
        size, room = 2 * size, 3 * room
    edits = edits[:, :count]
    offsets = text.offsets if count == 2 else carried(text.offsets, *edits, closing=False)
    return Reading(Strings(data[: offsets[-1]], offsets, text.valid), text, edits, None, breaks)


def loose_form(text: Strings) -> Strings:
    """Each row as loose matching compares it. Users store hashes of this, so it must never change."""
    return stripped(folded(text).text)


def stripped(text: Strings, *, keeps_blanks: bool = False) -> Strings:
    """Each row less the whitespace round it. With `keeps_blanks`, a row of nothing else stays as it is."""
    starts, ends, characters = arrays.empty(len(text)), arrays.empty(len(text)), kernels.characters
    size = characters.strip_spaces(characters.classes(), text.data, text.offsets, keeps_blanks, starts, ends)
    return text if size == len(text.data) else Slices(text.data, starts, ends).gather(text.valid)


def with_marks(text: Strings, found: Matches) -> Matches:
    """Each match with the combining marks that follow it."""
    ends = arrays.empty(len(found))
    kernels.normalise.pass_marks(
        kernels.characters.classes(), text.data, text.offsets, found.rows, found.ends, ends
    )
    return Matches(found.rows, found.starts, ends, found.ids, found.labels)
