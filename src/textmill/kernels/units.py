"""The offset converter: between byte positions and counts of code points or any other unit.

A bitmap marks the byte where each unit starts, and every row's start and end. `ranks[b]` is the
number of marks before block `b`.
"""

from textmill.kernels.bitmaps import blocks
from textmill.kernels.characters import JOINER, decode, decode_before, is_continuation
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, helper, kernel, record, row_of
from textmill.kernels.simd import WIDTH, between, count_bits, load_vector, low_bits, shift_down

PAST_END = -1
SPLITS_CHARACTER = -2


@kernel
def mark_code_points(data: Bytes, utf16: bool, bitmap: OutInts) -> None:
    """With `utf16`, a four-byte character is two units; the second starts at its second byte."""
    carry = 0
    for block in range(blocks(data)):
        vector = load_vector(data, block * WIDTH)
        pairs = between(vector, 0xF0, 0xF4) if utf16 else 0
        bitmap[block] = ~between(vector, 0x80, 0xBF) | pairs << 1 | carry
        carry = shift_down(pairs, 63)


@kernel
def rank_blocks(bitmap: Ints, ranks: OutInts) -> None:
    total = 0
    for block in range(len(bitmap)):
        ranks[block] = total
        total += count_bits(bitmap[block])


@helper
def _rank(bitmap: Ints, ranks: Ints, at: int) -> int:
    """How many units start before `at`."""
    return int(ranks[at >> 6] + count_bits(low_bits(bitmap[at >> 6], at & 63)))


@helper
def _select(bitmap: Ints, ranks: Ints, rank: int, floor: int, limit: int) -> int:
    """Where the unit with this rank starts, given that it is from `floor` to `limit`."""
    block, last = floor >> 6, limit >> 6
    while block < last:
        middle = (block + last + 1) >> 1
        block, last = (middle, last) if ranks[middle] <= rank else (block, middle - 1)
    wanted, bit, step = rank - ranks[block], 0, WIDTH // 2
    while step:
        bit += step * (count_bits(low_bits(bitmap[block], bit + step)) <= wanted)
        step >>= 1
    return block * WIDTH + bit


@kernel
def count_units(bitmap: Ints, ranks: Ints, starts: Ints, ends: Ints, counts: OutInts) -> None:
    for index in range(len(counts)):
        counts[index] = _rank(bitmap, ranks, ends[index]) - _rank(bitmap, ranks, starts[index])


@kernel
def rank_positions(bitmap: Ints, ranks: Ints, positions: Ints, out: OutInts) -> None:
    for index in range(len(out)):
        out[index] = _rank(bitmap, ranks, positions[index])


@kernel
def find_units(
    bitmap: Ints,
    ranks: Ints,
    row_ranks: Ints,
    data: Bytes,
    offsets: Ints,
    rows: Ints,
    counts: Ints,
    out: OutInts,
) -> None:
    """The position `count` units into each row, or why there is none."""
    for index in range(len(out)):
        row, count = rows[index], counts[index]
        floor, limit = offsets[row], offsets[row + 1]
        available = row_ranks[row + 1] - row_ranks[row]
        if not 0 <= count <= available:
            out[index] = PAST_END
            continue
        at = floor + count
        if available != limit - floor:
            at = _select(bitmap, ranks, row_ranks[row] + count, floor, limit)
        out[index] = (
            SPLITS_CHARACTER if at < len(data) and is_continuation(data[at]) and floor < at < limit else at
        )


@kernel
def find_clusters(classes: Bytes, data: Bytes, offsets: Ints, candidates: Ints, found: Found) -> int:
    """Record the stretches in which graphemes may be longer than a code point.

    A stretch is one or more joiners and their neighbours, so both its ends are grapheme breaks.
    """
    count = row = 0
    for at in candidates:
        row = row_of(offsets, at, row)
        floor, limit = offsets[row], offsets[row + 1]
        code, size = decode(data, at, limit)
        if not classes[code] & JOINER:
            continue
        start = at - decode_before(data, at, floor)[1] if at > floor else at
        end = at + size + (decode(data, at + size, limit)[1] if at + size < limit else 0)
        if count and start < found[2, count - 1]:
            found[2, count - 1] = end
        else:
            count = record(found, count, row, start, end, 0)
    return count
