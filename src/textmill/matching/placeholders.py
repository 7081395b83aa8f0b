"""Find the placeholders of templates."""

from collections.abc import Sequence

import numpy as np

from textmill import kernels
from textmill.columns import Strings
from textmill.matching.dictionary import Trie
from textmill.matching.matches import Matches
from textmill.matching.prefixes import prefixes


class Placeholders:
    """A match's id is the index of its name, or UNKNOWN or ESCAPE, which are negative.

    A name that `has_parts`, and is followed by a dot and a word, starts an unknown one.
    """

    def __init__(self, names: Sequence[str], has_parts: Sequence[bool], syntax: str) -> None:
        self._has_parts = np.array(has_parts, np.bool_)
        self._names = Trie(Strings.of(names))
        self._opening, self._closing = syntax.encode().split(b"name")

    def find(self, text: Strings) -> Matches:
        signs = prefixes(self._opening).positions(text.data)
        shared = (
            self._names.table,
            self._names.keys.data,
            kernels.characters.classes(),
            text.data,
            text.offsets,
            signs,
            np.zeros(kernels.placeholders.MEMO_SIZE, np.int64),
        )
        if not self._closing:
            return Matches.record(len(signs), kernels.placeholders.find_percents, *shared, self._has_parts)
        braces = (np.frombuffer(each, np.uint8) for each in (self._opening, self._closing))
        return Matches.record(len(signs), kernels.placeholders.find_braces, *shared, *braces)
