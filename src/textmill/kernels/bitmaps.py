"""Mark positions in a bitmap, 64 bytes at a time, and list them."""

from textmill.kernels.jit import Bytes, Ints, OutInts, helper, kernel
from textmill.kernels.simd import (
    WIDTH,
    between,
    both,
    count_bits,
    load_vector,
    look_up_nibbles,
    lowest_bit,
    without_lowest,
)

SPARE = 12


@helper
def blocks(data: Bytes) -> int:
    return (len(data) + WIDTH - 1) // WIDTH


@kernel
def mark_prefixes(data: Bytes, tables: Bytes, bitmap: OutInts) -> int:
    """Mark at least every position where one of some 4-byte prefixes stands; return how many.

    The prefixes are dealt into eight buckets, one for each bit of a byte. For each of the four
    places, `tables` gives the buckets that allow a low nibble, then those that allow a high one.
    """
    total = 0
    for block in range(blocks(data)):
        at = block * WIDTH
        buckets = look_up_nibbles(load_vector(data, at), tables, 0)
        buckets = both(buckets, look_up_nibbles(load_vector(data, at + 1), tables, 32))
        buckets = both(buckets, look_up_nibbles(load_vector(data, at + 2), tables, 64))
        buckets = both(buckets, look_up_nibbles(load_vector(data, at + 3), tables, 96))
        bitmap[block] = between(buckets, 1, 255)
        total += count_bits(bitmap[block])
    past_end = bitmap[len(data) // WIDTH] & (-1 << len(data) % WIDTH)
    bitmap[len(data) // WIDTH] ^= past_end
    return total - int(count_bits(past_end))


@helper
def mark(bitmap: OutInts, at: int) -> None:
    bitmap[at >> 6] |= 1 << (at & 63)


@kernel
def mark_positions(positions: Ints, bitmap: OutInts) -> None:
    for at in positions:
        mark(bitmap, at)


@helper
def _list_some(bits: int, block: int, positions: OutInts, to: int, count: int) -> int:
    """Write `count` positions, whether there are that many or not. Return the bits that are left."""
    for index in range(count):
        positions[to + index] = block * WIDTH + lowest_bit(bits)
        bits = without_lowest(bits)
    return bits


@helper
def list_block(bits: int, block: int, positions: OutInts, count: int) -> int:
    """Append a block's marks to the `count` in `positions`, and return the new count.

    Writing up to SPARE more than there are spares most of the mispredicted branches.
    """
    rest, to = _list_some(bits, block, positions, count, 2), count + 2
    while rest:
        rest, to = _list_some(rest, block, positions, to, SPARE), to + SPARE
    return count + int(count_bits(bits))


@kernel
def list_positions(bitmap: Ints, positions: OutInts) -> None:
    """Write the marked positions in order. `positions` needs room for SPARE more than there are."""
    count = 0
    for block in range(len(bitmap)):
        count = list_block(bitmap[block], block, positions, count)
