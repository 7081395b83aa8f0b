"""Measure text in code points, UTF-16 units, bytes or graphemes."""

from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import arrays
from textmill.columns.arrays import Ints, empty
from textmill.columns.strings import Slices, Strings
from textmill.matching.prefixes import prefixes

Unit = Literal["codepoint", "utf16", "byte", "grapheme"]
#: Graphemes as Unicode 8 had them, before the consonants of an Indic conjunct were joined.
OLD_GRAPHEME = "old grapheme"
UNITS = (*get_args(Unit), OLD_GRAPHEME)
# Breaks that are sure. `regex` looks back over a whole run of flags for each, so it is given one at a time.
_AFTER_FLAG = r"\p{GCB=RI}{2}\K(?=\p{GCB=RI})"
_IN_CONJUNCT = r"|(?<=[\p{M}\u200d])(?=\p{L})(?=\p{GCB=Other})"
# The first bytes of all joiners: a carriage return, and most of what lies above U+02FF.
_JOINER_LEADS = tuple(bytes([byte]) for byte in (0x0D, 0xCC, 0xCD, *range(0xD2, 0xE4), *range(0xEA, 0xF4)))


class Ruler:
    """Knows where each unit of a batch starts. Positions are in bytes, from the batch's start."""

    def __init__(self, text: Strings, unit: str = "codepoint") -> None:
        self.text, self._unit = text, unit
        self._made: tuple[Ints, Ints, Ints] | None = None

    def _marks(self) -> tuple[Ints, Ints, Ints]:
        """The bitmap of units, its ranks, and the rank of each row. They are made on first use."""
        if self._made is None:
            self._made = self._mark()
        return self._made

    def _mark(self) -> tuple[Ints, Ints, Ints]:
        bitmap = arrays.bitmap_for(self.text.data)
        if self._unit == "byte":
            bitmap.fill(-1)
        else:
            kernels.units.mark_code_points(self.text.data, self._unit == "utf16", bitmap)
        if self._unit in ("grapheme", OLD_GRAPHEME):
            joined = arrays.bitmap_for(self.text.data)
            kernels.bitmaps.mark_positions(_inside_graphemes(self.text, self._unit == OLD_GRAPHEME), joined)
            bitmap &= ~joined
        kernels.bitmaps.mark_positions(self.text.offsets, bitmap)
        ranks = empty(len(bitmap))
        kernels.units.rank_blocks(bitmap, ranks)
        return bitmap, ranks, _rank(bitmap, ranks, self.text.offsets)

    def in_unit(self, unit: str) -> "Ruler":
        return self if unit == self._unit else Ruler(self.text, unit)

    def count(self, starts: Ints, ends: Ints) -> Ints:
        counts = empty(len(starts))
        kernels.units.count_units(*self._marks()[:2], starts, ends, counts)
        return counts

    def to_units(self, rows: Ints, positions: Ints) -> Ints:
        """How many units into its row each position is."""
        bitmap, ranks, row_ranks = self._marks()
        return _rank(bitmap, ranks, positions) - row_ranks.take(rows)

    def to_positions(self, rows: Ints, firsts: Ints, lasts: Ints) -> tuple[Ints, Ints]:
        """Where spans that are given in units start and end; else PAST_END or SPLITS_CHARACTER, below 0."""
        text, positions = self.text, (empty(len(rows)), empty(len(rows)))
        kernels.units.place_spans(*self._marks(), text.data, text.offsets, rows, firsts, lasts, *positions)
        return positions


def _rank(bitmap: Ints, ranks: Ints, positions: Ints) -> Ints:
    ranked = empty(len(positions))
    kernels.units.rank_positions(bitmap, ranks, positions, ranked)
    return ranked


def _inside_graphemes(text: Strings, old: bool) -> Ints:
    """The code points that continue a grapheme. `regex` sees each distinct stretch round a joiner once."""
    candidates = prefixes(*_JOINER_LEADS).positions(text.data)
    found = empty(4 * len(candidates)).reshape(4, -1)
    count = kernels.units.find_clusters(
        kernels.characters.classes(), text.data, text.offsets, candidates, found
    )
    if not count:
        return empty(0)
    stretches = Slices(text.data, found[1, :count], found[2, :count])
    encoded = stretches.gather().to_arrow(pa.large_binary()).dictionary_encode()
    joins = [_joins(stretch, old) for stretch in encoded.dictionary.to_pylist()]
    bounds, ids = np.cumsum([0, *map(len, joins)]), arrays.to_ints(encoded.indices)
    owners, members = arrays.expand(bounds[ids], bounds[ids + 1])
    inside: Ints = (
        stretches.starts[owners] + np.array([at for each in joins for at in each], np.int64)[members]
    )
    return inside


def _joins(stretch: bytes, old: bool) -> list[int]:
    import regex

    at, joins = 0, []
    pieces = regex.split(_AFTER_FLAG + _IN_CONJUNCT * old, stretch.decode(errors="surrogateescape"))
    for grapheme in (each for piece in pieces for each in regex.findall(r"\X", piece)):
        for index, character in enumerate(grapheme):
            if index:
                joins.append(at)
            at += len(character.encode(errors="surrogateescape"))
    return joins
