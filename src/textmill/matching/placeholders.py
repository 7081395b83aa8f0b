"""Find the placeholders of templates."""

from collections.abc import Sequence

import numpy as np

from textmill import kernels
from textmill.columns import Strings
from textmill.matching.dictionary import Trie
from textmill.matching.matches import Matches
from textmill.matching.prefixes import prefixes

SYNTAXES = ("%name", "{name}", "${name}", "{{name}}")


class Placeholders:
    """A match's id is the index of its name, or UNKNOWN or ESCAPE, which are negative."""

    def __init__(self, names: Sequence[str], syntax: str) -> None:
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
            return Matches.record(len(signs), kernels.placeholders.find_percents, *shared)
        braces = (np.frombuffer(each, np.uint8) for each in (self._opening, self._closing))
        return Matches.record(len(signs), kernels.placeholders.find_braces, *shared, *braces)
