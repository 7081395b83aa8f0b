"""Fold case and squeeze whitespace, keeping a map back to the original positions.

Keys and text both pass through here, so the matcher itself only ever compares bytes.
"""

from textmill.kernels.characters import SPACE, decode, encode
from textmill.kernels.jit import Bytes, Codes, Ints, OutBytes, OutInts, helper, kernel, row_of
from textmill.kernels.simd import (
    WIDTH,
    Vector,
    between,
    load_vector,
    low_bits,
    lowest_bit,
    rewrite,
    store_vector,
    without_lowest,
)

_STEP = WIDTH - 3  # A character that starts within a step ends within the vector.
_BLANK = 0x20


@helper
def _already_normal(first: Vector, second: Vector) -> int:
    """A bit for the commonest characters that neither fold nor are spaces, known by their first two bytes."""
    latin = between(first, 0xC3, 0xC3) & between(second, 0x9F, 0xBF)
    cyrillic = between(first, 0xD0, 0xD0) & between(second, 0xB0, 0xBF)
    cyrillic |= between(first, 0xD1, 0xD1) & between(second, 0x80, 0x9F)
    hebrew_to_tibetan, hangul = between(first, 0xD7, 0xE0), between(first, 0xEB, 0xED)
    kana_and_han = between(first, 0xE3, 0xE3) & between(second, 0x81, 0xBF) | between(first, 0xE4, 0xE9)
    emoji = between(first, 0xF0, 0xF0) & between(second, 0x9F, 0xBF)
    return int(latin | cyrillic | hebrew_to_tibetan | kana_and_han | hangul | emoji)


@helper
def _copy_ascii(data: Bytes, at: int, fold: bool, squeeze: bool, out: OutBytes, to: int) -> int:
    """Copy a vector with its ASCII normalised. Return a bit for each character that needs more."""
    vector = load_vector(data, at)
    special = between(vector, 0xC2, 0xF0)
    if special:
        special &= ~_already_normal(vector, load_vector(data, at + 1))
    if fold:
        vector = rewrite(vector, between(vector, 0x41, 0x5A), 0xFF, 0x20)
    if squeeze:
        blanks = between(vector, 0x09, 0x0D) | between(vector, _BLANK, _BLANK)
        vector = rewrite(vector, blanks, 0, _BLANK)
        special |= blanks & (blanks << 1 | (to > 0 and out[to - 1] == _BLANK))
    store_vector(out, to, vector)
    return int(low_bits(special, _STEP))


@kernel
def normalise(
    classes: Bytes,
    folds: Codes,
    data: Bytes,
    offsets: Ints,
    fold: bool,
    squeeze: bool,
    out: OutBytes,
    originals: OutInts,
    normals: OutInts,
) -> int:
    """Write the normal form, which is at most half as long again. Return the number of anchors.

    An anchor is a position in `originals` and its twin in `normals`. There is one at the start,
    one after each character whose size changed, and one at the end.
    """
    at = to = cursor = 0
    originals[0] = normals[0] = 0
    anchors = 1
    while at < len(data):
        special = _copy_ascii(data, at, fold, squeeze, out, to)
        read = written = min(_STEP, len(data) - at)
        while special:
            place = lowest_bit(special)
            special = without_lowest(special)
            row, cursor = row_of(offsets, at + place, cursor)
            code, size = decode(data, at + place, offsets[row + 1])
            if squeeze and classes[code] & SPACE:
                repeated = at + place > offsets[row] and out[to + place - 1] == _BLANK
                word, new_size = _BLANK, 0 if repeated else 1
            elif size > 1:
                word, new_size = encode(code + folds[code] * fold)
            else:
                continue
            for index in range(new_size):
                out[to + place + index] = word >> 8 * index & 0xFF
            if new_size != size:
                read, written = place + size, place + new_size
                originals[anchors], normals[anchors] = at + read, to + written
                anchors += 1
                break
            read = written = max(read, place + size)
        at, to = at + read, to + written
    originals[anchors], normals[anchors] = at, to
    return anchors + 1


@kernel
def translate(positions: Ints, sources: Ints, targets: Ints, out: OutInts) -> None:
    """Carry positions, which are nearly in order, from one side of the anchors to the other."""
    anchor = 0
    for index in range(len(positions)):
        at = positions[index]
        while sources[anchor] > at:
            anchor -= 1
        while anchor + 1 < len(sources) and sources[anchor + 1] <= at:
            anchor += 1
        out[index] = targets[anchor] + at - sources[anchor]
