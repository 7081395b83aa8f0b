"""Find HTML character references and what they stand for."""

from functools import cache
from html.entities import html5

import numpy as np

from textmill import kernels
from textmill.finders.dictionary import Trie
from textmill.finders.matches import Matches
from textmill.strings import Strings, arrays
from textmill.strings.prefixes import prefixes

MODES = ("safe", "html5", "python")


@cache
def _names() -> tuple[Trie, Strings]:
    return Trie(Strings.of(f"&{name}" for name in html5)), Strings.of(html5.values())


def find_references(text: Strings, mode: str) -> tuple[Matches, Strings]:
    """The references, and a row of decoded text for each."""
    names, values = _names()
    ampersands = prefixes(b"&").positions(text.data)
    found = arrays.empty(4 * len(ampersands)).reshape(4, -1)
    data = arrays.empty(kernels.entities.LONGEST_VALUE * len(ampersands), np.uint8)
    offsets = arrays.empty(len(ampersands) + 1)
    count = kernels.entities.find_references(
        names.table,
        names.keys.data,
        values.data,
        values.offsets,
        text.data,
        text.offsets,
        ampersands,
        MODES.index(mode),
        found,
        data,
        offsets,
    )
    return Matches(*found[:, :count]), Strings(data[: offsets[count]], offsets[: count + 1])
