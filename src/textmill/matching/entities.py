"""Find HTML character references and what they stand for."""

from functools import cache
from html.entities import html5

import numpy as np

from textmill import kernels
from textmill.columns import Ints, Slices, Strings
from textmill.matching.dictionary import Trie
from textmill.matching.matches import Matches
from textmill.matching.prefixes import prefixes

MODES = ("safe", "html5", "python")


@cache
def _names() -> tuple[Trie, Ints]:
    values = (value.encode() for value in html5.values())
    packed = [int.from_bytes(value, "little") | len(value) << kernels.entities.SIZE_SHIFT for value in values]
    return Trie(Strings.of(f"&{name}" for name in html5)), np.array(packed, np.int64)


def find_references(text: Strings, mode: str) -> tuple[Matches, Slices]:
    """The references, and the text that each stands for."""
    names, values = _names()
    ampersands = prefixes(b"&").positions(text.data)
    memo = np.zeros(2 << kernels.entities.MEMO_BITS, np.int64)
    arguments = (
        names.table,
        names.keys.data,
        values,
        text.data,
        text.offsets,
        ampersands,
        MODES.index(mode),
        memo,
    )
    found = Matches.record(len(ampersands), kernels.entities.find_references, *arguments)
    starts = np.arange(0, 8 * len(found), 8)
    return found, Slices(
        found.ids.view(np.uint8), starts, starts + (found.ids >> kernels.entities.SIZE_SHIFT)
    )
