"""`keep_case`: a value takes the capitals that its match has and its key lacks."""

import re

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Ints, Slices, Strings, arrays
from textmill.matching.matches import Matches

_FIRST = re.compile(r"[^\W_]")


def recased(text: Strings, found: Matches, keys: Strings) -> Slices:
    """Python recases each distinct value of the batch once."""
    gained = _capitals(found.slices(text)) & ~_capitals(keys.slices(found.ids))
    changed = np.flatnonzero(gained)
    if not len(changed):
        return found.labels.slices(found.ids)
    is_shouted = gained[changed] & kernels.characters.ALL_CAPITALS != 0
    kinds, places = np.unique(2 * found.ids[changed] + is_shouted, return_inverse=True)
    values = found.labels.take(kinds >> 1).to_arrow(pa.large_string()).to_pylist()
    spelt = (
        value.upper() if kind & 1 else _FIRST.sub(lambda first: first[0].title(), value, count=1)
        for kind, value in zip(kinds.tolist(), values, strict=True)
    )
    rows = np.arange(len(found))
    rows[changed] = len(found) + places
    return Strings.stack([found.labels.take(found.ids), Strings.of(spelt)]).slices(rows)


def _capitals(slices: Slices) -> Ints:
    capitals = arrays.empty(len(slices.starts))
    kernels.characters.read_capitals(kernels.characters.classes(), *slices, capitals)
    return capitals
