"""Find HTML character references and what they stand for."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from textmill import kernels
from textmill.columns import Ints, Slices, Strings, arrays
from textmill.columns.arrays import Bytes
from textmill.matching.dictionary import Trie
from textmill.matching.matches import Matches
from textmill.matching.prefixes import prefixes

MODES = ("safe", "html5", "python")


@cache
def reference_tables() -> tuple[NDArray[np.int32], Bytes, Ints]:
    """The names as a trie, its keys, and what each stands for, packed."""
    from html.entities import html5

    values = (value.encode() for value in html5.values())
    packed = [int.from_bytes(value, "little") | len(value) << kernels.entities.SIZE_SHIFT for value in values]
    names = Trie(Strings.of(f"&{name}" for name in html5))
    return names.table, names.keys.data, np.array(packed, np.int64)


def new_memo() -> Ints:
    return np.zeros(2 << kernels.entities.MEMO_BITS, np.int64)


def find_references(text: Strings, mode: str) -> tuple[Matches, Slices]:
    """The references, and the text that each stands for."""
    ampersands = prefixes(b"&").positions(text.data)
    arguments = *reference_tables(), text.data, text.offsets, ampersands, MODES.index(mode), new_memo()
    found = Matches.record(len(ampersands), kernels.entities.find_references, *arguments)
    return found, unpacked(found.ids)


def unpacked(values: Ints) -> Slices:
    """The texts that are packed into these numbers."""
    starts, ends = arrays.empty(2 * len(values)).reshape(2, -1)
    kernels.entities.locate_packed(values, starts, ends)
    return Slices(values.view(np.uint8), starts, ends)
