"""Texts that are looked for in one row only: a span's own text, or the row's own values."""

from __future__ import annotations

import numpy as np

from textmill import kernels
from textmill.columns import Flags, Ints, Strings, arrays
from textmill.matching.matches import Matches
from textmill.matching.readings import NO_BREAKS, Reading, folded, with_marks


class Needles:
    """Texts in `count` groups. `groups` has the group of each, in order. An empty text occurs nowhere."""

    def __init__(self, texts: Strings, groups: Ints, count: int) -> None:
        self._texts, self._bounds = texts, arrays.group_bounds(groups, count)
        #: Each text's first equal in its group, once that group has been searched.
        self.equals = np.arange(len(texts))
        self._occurs = np.zeros(len(texts), np.bool_)

    @property
    def occurring(self) -> Flags:
        """Which texts any search so far has met."""
        return self._occurs[self.equals]

    def find(self, text: Strings, groups: Ints) -> Matches:
        """In each row, the longest text of its group at every start. An id is one of `equals`."""
        return self._find(text, groups, False, NO_BREAKS)

    def find_loosely(self, text: Strings, groups: Ints) -> Matches:
        """For texts that are in the loose form."""
        reading = folded(text)
        return with_marks(text, reading.back(self.find_in(reading, groups, False)))

    def find_in(self, reading: Reading, groups: Ints, whole_words: bool) -> Matches:
        """With the positions of the reading's own text."""
        return self._find(reading.text, groups, whole_words, reading.breaks)

    def _find(self, text: Strings, groups: Ints, whole_words: bool, breaks: Ints) -> Matches:
        sizes = np.diff(self._texts.offsets[self._bounds])
        rows = np.flatnonzero(sizes[groups])
        groups = groups[rows]
        if (groups[1:] < groups[:-1]).any():
            order = np.argsort(groups, kind="stable")
            rows, groups = rows[order], groups[order]
        columns = kernels.needles.COLUMNS
        found = Matches.record(
            2 * len(rows) + len(text.data) // 32,
            kernels.needles.find_needles,
            kernels.characters.classes(),
            breaks,
            self._texts.data,
            self._texts.offsets,
            self._bounds,
            text.data,
            text.offsets,
            rows,
            groups,
            whole_words,
            arrays.empty((int(sizes.max(initial=0)) + 1) * columns, np.int32).reshape(-1, columns),
            self.equals,
            self._occurs,
        )
        return found.take(np.arange(len(found) - 1, -1, -1))
