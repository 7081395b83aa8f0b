"""Mark positions in a bitmap, 64 bytes at a time, and list them."""

from textmill.kernels.jit import Bytes, Ints, OutBytes, OutInts, helper, kernel
from textmill.kernels.simd import (
    WIDTH,
    between,
    both,
    count_bits,
    load_vector,
    load_word,
    look_up_nibbles,
    lowest_bit,
    without_lowest,
)

SPARE = 12
PLACES = 4
#: More prefixes than this fill every bucket. Dealt by their first nibble, they at least test one byte well.
MANY = 200
_BUCKETS = 8
_BUCKET_OF_NIBBLE = (0, 1, 2, 3, 4, 5, 6, 7, 0, 0, 0, 0, 0, 1, 0, 1)


@helper
def blocks(data: Bytes) -> int:
    return (len(data) + WIDTH - 1) // WIDTH


@helper
def _packed(keys: Bytes, start: int, end: int) -> int:
    """A key's prefix as a number: how short it is, then its bytes. Like prefixes get near numbers."""
    size = min(end - start, PLACES)
    word, packed = load_word(keys, start) & (1 << 8 * size) - 1, PLACES - size
    for place in range(PLACES):
        packed = packed << 8 | word >> 8 * place & 0xFF
    return packed


@helper
def _deal(tables: OutBytes, packed: int, bucket: int) -> None:
    """Allow a prefix in a bucket. Past its end it allows every byte, which the last tables note."""
    size = PLACES - (packed >> 8 * PLACES)
    for place in range(PLACES):
        byte = packed >> 8 * (PLACES - 1 - place) & 0xFF
        tables[32 * place + (byte & 15)] |= 1 << bucket
        tables[32 * place + 16 + (byte >> 4)] |= 1 << bucket
    tables[32 * PLACES + size] |= 1 << bucket


@kernel
def deal_prefixes(keys: Bytes, offsets: Ints, distinct: OutInts, tables: OutBytes) -> None:
    """Fill the zeroed tables of `mark_prefixes`, of 32 bytes for each place and 32 more, from non-empty keys.

    `distinct` is scratch space for one more than MANY numbers.
    """
    count = key = 0
    while key < len(offsets) - 1 and count <= MANY:
        packed, low, high = _packed(keys, offsets[key], offsets[key + 1]), 0, count
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if distinct[middle] < packed else (low, middle)
        if offsets[key + 1] > offsets[key] and (low == count or distinct[low] != packed):
            for moved in range(count, low, -1):
                distinct[moved] = distinct[moved - 1]
            distinct[low], count = packed, count + 1
        key += 1
    if count <= MANY:
        for index in range(count):
            _deal(tables, distinct[index], index * _BUCKETS // count)
    else:
        for key in range(len(offsets) - 1):
            packed = _packed(keys, offsets[key], offsets[key + 1])
            _deal(tables, packed, _BUCKET_OF_NIBBLE[packed >> 8 * PLACES - 4 & 15])
    ended = 0
    for place in range(1, PLACES):
        ended |= tables[32 * PLACES + place]
        for nibble in range(32):
            tables[32 * place + nibble] |= ended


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
