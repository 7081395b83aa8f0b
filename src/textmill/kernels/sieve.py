"""Bloom filters that spare the trie most of its walks. They never drop a true match.

The head filter knows each key's first few bytes. The word filter, for whole words only, knows
each key's first run of letters and that run's length. A letter here is only what a vector can
recognise as a word character: ASCII, and most of Latin and Cyrillic. Keys and text are cut into
runs by the same rule, so a letter that is overlooked costs speed and nothing else.
"""

from textmill.kernels.bitmaps import blocks
from textmill.kernels.jit import Bytes, Ints, OutInts, helper, kernel
from textmill.kernels.simd import (
    WIDTH,
    between,
    count_bits,
    load_vector,
    load_word,
    low_bits,
    lowest_bit,
    scramble,
    shift_down,
    without_lowest,
)

LONGEST_HEAD = 8
_LONGEST_RUN = 32


@helper
def _cell(bloom: Ints, hashed: int) -> int:
    """The filter's size is a power of two."""
    return int(shift_down(hashed, 64 - lowest_bit(len(bloom))))


@helper
def _add(bloom: OutInts, hashed: int) -> None:
    bloom[_cell(bloom, hashed)] |= 1 << (hashed >> 26 & 63) | 1 << (hashed >> 32 & 63)


@helper
def _holds(bloom: Ints, hashed: int) -> int:
    """The answer is in the lowest bit."""
    cell: int = bloom[_cell(bloom, hashed)]
    return cell >> (hashed >> 26 & 63) & cell >> (hashed >> 32 & 63)


@helper
def _hash_head(word: int, size: int) -> int:
    return int(scramble(low_bits(word, 8 * size)))


@helper
def _hash_run(data: Bytes, joined: Ints, at: int) -> int:
    following = shift_down(load_word(joined, at >> 3), (at & 7) + 1)
    size = lowest_bit(~following | 1 << _LONGEST_RUN) + 1
    hashed: int = scramble(low_bits(load_word(data, at), 8 * size) ^ size << 58)
    return hashed


@helper
def _unmark(bitmap: OutInts, at: int) -> None:
    bitmap[at >> 6] &= ~(1 << (at & 63))


@kernel
def mark_letters(data: Bytes, offsets: Ints, letters: OutInts, joined: OutInts) -> None:
    """Mark the bytes of letters, and in `joined` those that follow another in the same row."""
    second_carry = letter_carry = 0
    for block in range(blocks(data)):
        here = load_vector(data, block * WIDTH)
        bits = between(here, 0x61, 0x7A) | between(here, 0x41, 0x5A) | between(here, 0x30, 0x39)
        bits |= between(here, 0x5F, 0x5F) | second_carry
        following = load_vector(data, block * WIDTH + 1)
        operators = between(following, 0x97, 0x97) | between(following, 0xB7, 0xB7)  # × and ÷
        leads = between(here, 0xC3, 0xC3) & ~operators | between(here, 0xC4, 0xCA) | between(here, 0xD0, 0xD1)
        leads &= between(following, 0x80, 0xBF)
        bits |= leads | leads << 1
        letters[block] = bits
        joined[block] = bits & (bits << 1 | letter_carry)
        second_carry, letter_carry = shift_down(leads, 63), shift_down(bits, 63)
    for at in offsets:
        _unmark(joined, at)
        if 0 < at < len(data) and data[at] & 0xC0 == 0x80 and data[at - 1] >= 0xC0:
            # Two rows of invalid UTF-8 make a letter between them, which neither holds.
            _unmark(joined, at - 1)
            _unmark(joined, at + 1)


@kernel
def add_keys(
    keys: Bytes, offsets: Ints, joined: Ints, head_sizes: Ints, heads: OutInts, words: OutInts
) -> None:
    """Fill both filters."""
    for key in range(len(head_sizes)):
        _add(heads, _hash_head(load_word(keys, offsets[key]), head_sizes[key]))
        _add(words, _hash_run(keys, joined, offsets[key]))


@kernel
def sift_words(data: Bytes, letters: Ints, joined: Ints, words: Ints, bitmap: OutInts) -> None:
    """Unmark the letters that start no run, and those whose run starts no key."""
    for block in range(blocks(data)):
        kept = bitmap[block] & ~letters[block]
        bits = bitmap[block] & letters[block] & ~joined[block]
        while bits:
            bit = lowest_bit(bits)
            kept |= (_holds(words, _hash_run(data, joined, block * WIDTH + bit)) & 1) << bit
            bits = without_lowest(bits)
        bitmap[block] = kept


@kernel
def sift_heads(data: Bytes, sizes: int, heads: Ints, bitmap: OutInts) -> int:
    """Unmark the positions that hold no key's head; return how many are left.

    `sizes` has a bit for each size of head in use.
    """
    total = 0
    for block in range(blocks(data)):
        bits, kept = bitmap[block], 0
        while bits:
            bit = lowest_bit(bits)
            word, held = load_word(data, block * WIDTH + bit), 0
            for size in range(1, LONGEST_HEAD + 1):
                if sizes >> size & 1:
                    held |= _holds(heads, _hash_head(word, size))
            kept |= (held & 1) << bit
            bits = without_lowest(bits)
        bitmap[block] = kept
        total += count_bits(kept)
    return total
