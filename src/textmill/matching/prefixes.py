"""The vector scan that every finder starts with: where might one of these prefixes stand?"""

from functools import cache

import numpy as np

from textmill import kernels
from textmill.columns import arrays
from textmill.columns.arrays import Bytes, Ints
from textmill.columns.strings import Strings

_PLACES = 4
_BUCKETS = 8
# So many prefixes fill every bucket. Dealt by their first nibble, they at least test the first byte well.
_MANY = 200
_BUCKET_OF_NIBBLE = np.array([0, 1, 2, 3, 4, 5, 6, 7, 0, 0, 0, 0, 0, 1, 0, 1])


class Prefixes:
    """Marks every place where a prefix's first four bytes stand; of over eight prefixes, others too."""

    def __init__(self, prefixes: Strings) -> None:
        starts, sizes = prefixes.offsets[:-1], prefixes.sizes()
        # One number for each prefix: how short it is, then its bytes. Neighbours share a bucket.
        packed = _PLACES - np.minimum(sizes, _PLACES)
        for place in range(_PLACES):
            packed = packed << 8 | prefixes.data.take(starts + place, mode="clip") * (place < sizes)
        packed.sort()
        packed = packed[np.diff(packed, prepend=-1) != 0]
        groups = np.arange(len(packed)) * _BUCKETS // max(len(packed), 1)
        if len(packed) > _MANY:
            groups = _BUCKET_OF_NIBBLE[packed >> 8 * _PLACES - 4 & 15]
        buckets = (1 << groups).astype(np.uint8)
        tables = np.zeros((_PLACES, 2, 16), np.uint8)
        for place, (low, high) in enumerate(tables):
            byte = packed >> 8 * (_PLACES - 1 - place) & 0xFF
            np.bitwise_or.at(low, byte & 15, buckets)
            np.bitwise_or.at(high, byte >> 4, buckets)
            tables[place] |= np.bitwise_or.reduce(buckets[packed >> 8 * _PLACES >= _PLACES - place])
        self._tables = tables.ravel()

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
