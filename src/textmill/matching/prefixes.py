"""The vector scan that every finder starts with: where might one of these prefixes stand?"""

from functools import cache

import numpy as np

from textmill import kernels
from textmill.columns import arrays
from textmill.columns.arrays import Bytes, Ints
from textmill.columns.strings import Strings


class Prefixes:
    """Marks every place where a prefix's first four bytes stand; of over eight prefixes, others too."""

    def __init__(self, prefixes: Strings) -> None:
        bitmaps = kernels.bitmaps
        self._tables = np.zeros(32 * (bitmaps.PLACES + 1), np.uint8)
        bitmaps.deal_prefixes(prefixes.data, prefixes.offsets, arrays.empty(bitmaps.MANY + 1), self._tables)

    def mark(self, data: Bytes) -> tuple[Ints, int]:
        """A bitmap of the places, and their number."""
        bitmap = arrays.bitmap_for(data)
        return bitmap, kernels.bitmaps.mark_prefixes(data, self._tables, bitmap)

    def positions(self, data: Bytes) -> Ints:
        return arrays.positions_in(*self.mark(data))


@cache
def prefixes(*signs: bytes) -> Prefixes:
    offsets = np.cumsum([0, *map(len, signs)], dtype=np.int64)
    return Prefixes(Strings(np.frombuffer(b"".join(signs), np.uint8), offsets))
