"""The vector filter in front of an automaton: where might a match be?"""

from textmill.kernels.bitmaps import blocks
from textmill.kernels.jit import Bytes, Ints, Memo, OutInts, helper, kernel
from textmill.kernels.simd import (
    WIDTH,
    between,
    both,
    count_bits,
    load_vector,
    look_up_nibbles,
    lowest_bit,
    prefetch,
    rewrite,
    without_lowest,
)


@kernel
def mark_windows(data: Bytes, tables: Bytes, owned: Ints, marks: Memo, counts: OutInts) -> None:
    """For each of several patterns, mark where one of its windows stands, and count the marks.

    Each table of eight buckets is as `mark_prefixes` takes it. `owned` holds each pattern's buckets, and a
    pattern that owns the first bucket begins the next table.
    """
    for block in range(blocks(data)):
        at, table = block * WIDTH, 0
        first, second = load_vector(data, at), load_vector(data, at + 1)
        third, fourth = load_vector(data, at + 2), load_vector(data, at + 3)
        buckets = first
        for pattern in range(len(owned)):
            if owned[pattern] & 1:
                buckets = both(
                    look_up_nibbles(first, tables, table), look_up_nibbles(second, tables, table + 32)
                )
                buckets = both(buckets, look_up_nibbles(third, tables, table + 64))
                buckets = both(buckets, look_up_nibbles(fourth, tables, table + 96))
                table += 128
            marks[pattern, block] = between(rewrite(buckets, -1, owned[pattern], 0), 1, 255)
    for pattern in range(len(owned)):
        total = 0
        for block in range(blocks(data)):
            total += count_bits(marks[pattern, block])
        counts[pattern] = total


@helper
def _among(data: Bytes, at: int, tables: Bytes, table: int) -> int:
    return int(between(look_up_nibbles(load_vector(data, at), tables, 32 * table), 1, 255))


@helper
def _fitting(data: Bytes, at: int, row_starts: int, tables: Bytes, wide: int, marks: int) -> int:
    barred = _among(data, max(at - 1, 0), tables, 0) << (at == 0)
    fitting, spared = marks & (~barred | row_starts), 0
    for place in range(len(tables) // 32 - 1):
        if wide >> place & 1:
            spared |= fitting & between(load_vector(data, at + place), 0x80, 0xFF)
        fitting &= _among(data, at + place, tables, place + 1)
    return fitting | spared


@kernel
def narrow(data: Bytes, row_starts: Ints, tables: Bytes, wide: int, marks: OutInts) -> int:
    """Of marks that are starts, keep those that pass a longer test. Return how many are left.

    `tables` are sets of ASCII: what no match follows within a row, then what each character of a match may
    be. `wide` has a bit for each that may also be beyond ASCII, where the test ends.
    """
    total = 0
    for first in range(0, blocks(data), WIDTH):
        marked = 0  # A bit for each block with a mark, which spares a branch that nothing could predict.
        for block in range(first, min(first + WIDTH, blocks(data))):
            marked |= (marks[block] != 0) << block - first
        coming = marked
        while coming:
            prefetch(data, (first + lowest_bit(coming)) * WIDTH)
            prefetch(data, (first + lowest_bit(coming) + 1) * WIDTH)
            coming = without_lowest(coming)
        while marked:
            block, marked = first + lowest_bit(marked), without_lowest(marked)
            marks[block] = _fitting(data, block * WIDTH, row_starts[block], tables, wide, marks[block])
            total += count_bits(marks[block])
    return total


@kernel
def unmark(starts: Ints, ends: Ints, marks: OutInts) -> None:
    """Clear the marks in these stretches, none of which is empty."""
    for index in range(len(starts)):
        block, last = starts[index] >> 6, ends[index] - 1
        cleared = -1 << (starts[index] & 63)
        while block < last >> 6:
            marks[block] &= ~cleared
            block, cleared = block + 1, -1
        marks[block] &= ~cleared | -2 << (last & 63)
