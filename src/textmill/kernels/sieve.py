"""Filters that spare the trie most of its walks. They never drop a true match.

Two are Bloom filters. The head filter knows each key's first few bytes. The word filter, for whole
words only, knows each key's first run of letters and that run's length. A letter here is only what a
vector can recognise as a word character: ASCII, and most of Latin and Cyrillic. Keys and text are cut
into runs by the same rule, so a letter that is overlooked costs speed and nothing else.

If every key holds a sign, a byte that is neither a small letter nor a space, then only the places
shortly before one are kept.

Marks are tested a GROUP at a time, in three scratch arrays of that size. Each step is a loop of its
own, so that LLVM can turn those that hash into vector code.
"""

from textmill.kernels.bitmaps import SPARE, blocks, list_block, mark
from textmill.kernels.jit import Bytes, Ints, OutBytes, OutInts, helper, kernel
from textmill.kernels.simd import (
    WIDTH,
    between,
    count_bits,
    load_vector,
    load_word,
    look_up_nibbles,
    low_bits,
    lowest_bit,
    scramble,
    shift_down,
    without_lowest,
)

LONGEST_HEAD = 8
_LONGEST_RUN = 32
GROUP = 512


@helper
def _cell(bloom: Ints, hashed: int) -> int:
    """The filter's size is a power of two."""
    return int(shift_down(hashed, 64 - lowest_bit(len(bloom))))


@helper
def _add(bloom: OutInts, hashed: int) -> None:
    bloom[_cell(bloom, hashed)] |= 1 << (hashed >> 26 & 63) | 1 << (hashed >> 32 & 63)


@helper
def _holds(bloom: Ints, hashed: int) -> int:
    """1 or 0."""
    cell: int = bloom[_cell(bloom, hashed)]
    return cell >> (hashed >> 26 & 63) & cell >> (hashed >> 32 & 63) & 1


@helper
def _hash_head(word: int, size: int) -> int:
    return int(scramble(low_bits(word, 8 * size)))


@helper
def _joins_after(joined: Ints, at: int) -> int:
    return int(shift_down(load_word(joined, at >> 3), (at & 7) + 1))


@helper
def _hash_run(word: int, following: int) -> int:
    """`word` is the eight bytes at a place, and `following` the joins after it."""
    size = lowest_bit(~following | 1 << _LONGEST_RUN) + 1
    hashed: int = scramble(low_bits(word, 8 * size) ^ size << 58)
    return hashed


@helper
def _unmark(bitmap: OutInts, at: int) -> None:
    bitmap[at >> 6] &= ~(1 << (at & 63))


@helper
def head_size(filed_under: Bytes, offsets: Ints, key: int) -> int:
    """`filed_under` gives it for each size of key, up to LONGEST_HEAD."""
    return int(filed_under[min(offsets[key + 1] - offsets[key], LONGEST_HEAD)])


@kernel
def survey_keys(keys: Bytes, offsets: Ints, counts: OutInts) -> int:
    """Count the keys of each size, up to LONGEST_HEAD, in zeroed `counts`. Return how many characters."""
    for key in range(len(offsets) - 1):
        counts[min(offsets[key + 1] - offsets[key], LONGEST_HEAD)] += 1
    characters = len(keys)
    for block in range(blocks(keys)):
        characters -= count_bits(between(load_vector(keys, block * WIDTH), 0x80, 0xBF))
    return characters


@kernel
def mark_letters(data: Bytes, offsets: Ints, digits_apart: bool, letters: OutInts, joined: OutInts) -> None:
    """Mark the bytes of letters, and in `joined` those that follow another in the same row.

    Digits are letters too, but if `digits_apart` they join only each other.
    """
    second_carry = letter_carry = digit_carry = 0
    for block in range(blocks(data)):
        here = load_vector(data, block * WIDTH)
        digits = between(here, 0x30, 0x39)
        bits = between(here, 0x61, 0x7A) | between(here, 0x41, 0x5A) | digits
        bits |= between(here, 0x5F, 0x5F) | second_carry
        following = load_vector(data, block * WIDTH + 1)
        operators = between(following, 0x97, 0x97) | between(following, 0xB7, 0xB7)  # × and ÷
        leads = between(here, 0xC3, 0xC3) & ~operators | between(here, 0xC4, 0xCA) | between(here, 0xD0, 0xD1)
        leads &= between(following, 0x80, 0xBF)
        bits |= leads | leads << 1
        letters[block] = bits
        changes = digits ^ (digits << 1 | digit_carry) if digits_apart else 0
        joined[block] = bits & (bits << 1 | letter_carry) & ~changes
        digit_carry = shift_down(digits, 63)
        second_carry, letter_carry = shift_down(leads, 63), shift_down(bits, 63)
    for at in offsets:
        _unmark(joined, at)
        if 0 < at < len(data) and data[at] & 0xC0 == 0x80 and data[at - 1] >= 0xC0:
            # Two rows of invalid UTF-8 make a letter between them, which neither holds.
            _unmark(joined, at - 1)
            _unmark(joined, at + 1)


@kernel
def spare_broken_runs(breaks: Ints, joined: Ints, letters: OutInts) -> None:
    """Keep from the word filter the places that start a word only because of a break in a run of letters."""
    last = 0
    for block in range(min(len(breaks), len(joined))):
        bits = breaks[block] & joined[block]
        while bits:
            at = start = block * WIDTH + lowest_bit(bits)
            while start > last and joined[start >> 6] >> (start & 63) & 1:
                start -= 1
            _unmark(letters, start)
            _unmark(letters, at)
            bits, last = without_lowest(bits), at


@kernel
def add_heads(keys: Bytes, offsets: Ints, filed_under: Bytes, heads: OutInts) -> None:
    for key in range(len(offsets) - 1):
        _add(heads, _hash_head(load_word(keys, offsets[key]), head_size(filed_under, offsets, key)))


@kernel
def add_words(keys: Bytes, offsets: Ints, joined: Ints, words: OutInts) -> None:
    for at in offsets[:-1]:
        _add(words, _hash_run(load_word(keys, at), _joins_after(joined, at)))


@helper
def _load_group(data: Bytes, bitmap: Ints, block: int, places: OutInts, firsts: OutInts) -> tuple[int, int]:
    """List the next marks, each with its first eight bytes. Return their number, and the next block."""
    count = 0
    while block < blocks(data) and count + WIDTH + SPARE <= GROUP:
        count = list_block(bitmap[block], block, places, count)
        block += 1
    for index in range(count):
        firsts[index] = load_word(data, places[index])
    return count, block


@kernel
def sift_words(
    data: Bytes,
    letters: OutInts,
    joined: Ints,
    words: Ints,
    places: OutInts,
    firsts: OutInts,
    held: OutInts,
    bitmap: OutInts,
) -> int:
    """Unmark the letters that start no run, and those whose run starts no key; return how many are left.

    `letters` is overwritten with the marks to test.
    """
    total = 0
    for block in range(blocks(data)):
        marks, bits = bitmap[block], letters[block]
        letters[block], bitmap[block] = marks & bits & ~joined[block], marks & ~bits
        total += count_bits(marks & ~bits)
    block = 0
    while block < blocks(data):
        count, block = _load_group(data, letters, block, places, firsts)
        for index in range(count):
            held[index] = _joins_after(joined, places[index])
        for index in range(count):
            held[index] = _holds(words, _hash_run(firsts[index], held[index]))
        kept = 0
        for index in range(count):
            places[kept] = places[index]
            kept += held[index]
        for index in range(kept):
            mark(bitmap, places[index])
        total += kept
    return total


@kernel
def sift_heads(
    data: Bytes,
    bitmap: Ints,
    sizes: Ints,
    heads: Ints,
    places: OutInts,
    firsts: OutInts,
    held: OutInts,
    candidates: OutInts,
    held_heads: OutBytes,
) -> int:
    """List the marks that hold a key's head, and return how many.

    `sizes` are those of the heads in use. In `held_heads`, bit `n` stands for the head of `n + 1` bytes.
    """
    block = total = 0
    while block < blocks(data):
        count, block = _load_group(data, bitmap, block, places, firsts)
        for index in range(count):
            held[index] = 0
        for size in sizes:
            for index in range(count):
                held[index] |= _holds(heads, _hash_head(firsts[index], size)) << size - 1
        for index in range(count):
            candidates[total], held_heads[total] = places[index], held[index]
            total += held[index] != 0
    return total


@helper
def _is_plain(byte: int) -> bool:
    return byte >= 0x80 or 0x61 <= byte <= 0x7A or byte == 0x20


@kernel
def gather_signs(keys: Bytes, offsets: Ints, signs: OutBytes) -> int:
    """Add to a set of ASCII the first byte of each key that is neither a small letter nor a space.

    Return how far into a key it stands at most, or -1 if some key has none within a vector's width.
    """
    reach = 0
    for key in range(len(offsets) - 1):
        at, end = offsets[key], min(offsets[key + 1], offsets[key] + WIDTH)
        while at < end and _is_plain(keys[at]):
            at += 1
        if at == end:
            return -1
        signs[keys[at] & 15] |= 1 << (keys[at] >> 4)
        reach = max(reach, at - offsets[key])
    return reach


@kernel
def sift_signs(data: Bytes, signs: Bytes, reach: int, bitmap: OutInts) -> int:
    """Unmark the places that have none of the signs within `reach` after them; return how many are left."""
    total = later = 0
    for block in range(blocks(data) - 1, -1, -1):
        near = here = between(look_up_nibbles(load_vector(data, block * WIDTH), signs, 0), 1, 255)
        covered = 0
        while near and covered < reach:
            step = min(covered + 1, reach - covered)
            near, covered = near | shift_down(near, step), covered + step
        if lowest_bit(later) < reach:
            near |= -1 << WIDTH - reach + lowest_bit(later)
        bitmap[block] &= near
        total, later = total + count_bits(bitmap[block]), here
    return total
