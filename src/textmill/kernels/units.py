"""The offset converter: between byte positions and counts of code points or any other unit.

A bitmap marks the byte where each unit starts, and every row's start and end. `ranks[b]` is the
number of marks before block `b`.
"""

from textmill.kernels.bitmaps import blocks
from textmill.kernels.characters import JOINER, decode, decode_before, is_continuation
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, helper, kernel, record, row_of
from textmill.kernels.simd import WIDTH, between, count_bits, count_up_to, load_vector, low_bits, shift_down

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
    while last - block > 8:
        middle = (block + last + 1) >> 1
        block, last = (middle, last) if ranks[middle] <= rank else (block, middle - 1)
    block += count_up_to(ranks, block + 1, rank)
    wanted, bit, step = rank - ranks[block], 0, WIDTH // 2
    while step:
        bit += step * (count_bits(low_bits(bitmap[block], bit + step)) <= wanted)
        step >>= 1
    return int(block * WIDTH + bit)


@kernel
def count_units(bitmap: Ints, ranks: Ints, starts: Ints, ends: Ints, counts: OutInts) -> None:
    for index in range(len(counts)):
        counts[index] = _rank(bitmap, ranks, ends[index]) - _rank(bitmap, ranks, starts[index])


@kernel
def rank_positions(bitmap: Ints, ranks: Ints, positions: Ints, out: OutInts) -> None:
    for index in range(len(out)):
        out[index] = _rank(bitmap, ranks, positions[index])


@helper
def _unless_split(data: Bytes, at: int, floor: int, limit: int) -> int:
    return SPLITS_CHARACTER if at < len(data) and is_continuation(data[at]) and floor < at < limit else at


@kernel
def place_spans(
    bitmap: Ints,
    ranks: Ints,
    row_ranks: Ints,
    data: Bytes,
    offsets: Ints,
    rows: Ints,
    firsts: Ints,
    lasts: Ints,
    starts: OutInts,
    ends: OutInts,
) -> None:
    """The positions `first` and `last` units into each row, or why there are none."""
    for span in range(len(rows)):
        row, first, last = rows[span], firsts[span], lasts[span]
        floor, limit = offsets[row], offsets[row + 1]
        available = row_ranks[row + 1] - row_ranks[row]
        if not 0 <= first <= last <= available:
            starts[span] = ends[span] = PAST_END
            continue
        start, end = floor + first, floor + last
        if available != limit - floor:
            start = _select(bitmap, ranks, row_ranks[row] + first, floor, limit)
            end = _select(bitmap, ranks, row_ranks[row] + last, floor, limit)
        starts[span] = _unless_split(data, start, floor, limit)
        ends[span] = _unless_split(data, end, floor, limit)


@kernel
def find_clusters(classes: Bytes, data: Bytes, offsets: Ints, candidates: Ints, found: Found) -> int:
    """Record the stretches in which graphemes may be longer than a code point.

    A stretch is one or more joiners and their neighbours, so both its ends are grapheme breaks.
    """
    count = cursor = 0
    for at in candidates:
        row, cursor = row_of(offsets, at, cursor)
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
