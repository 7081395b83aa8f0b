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


@kernel
def mark_positions(positions: Ints, bitmap: OutInts) -> None:
    for at in positions:
        bitmap[at >> 6] |= 1 << (at & 63)


@kernel
def list_positions(bitmap: Ints, positions: OutInts) -> None:
    """Write the marked positions in order. `positions` needs room for two more than there are."""
    count = 0
    for block in range(len(bitmap)):
        bits, to = bitmap[block], count
        count += count_bits(bits)
        # Most blocks have few marks: writing two whether they exist or not spares a mispredicted branch.
        while True:
            positions[to] = block * WIDTH + lowest_bit(bits)
            bits = without_lowest(bits)
            positions[to + 1] = block * WIDTH + lowest_bit(bits)
            bits = without_lowest(bits)
            to += 2
            if not bits:
                break
