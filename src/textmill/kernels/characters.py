"""Read UTF-8, and look characters up in textmill's own Unicode tables.

The tables are a file, not `unicodedata`, so that every Python gives the same answers.
`scripts/unicode_tables.py` writes it.
"""

import os
from functools import cache
from typing import Any

import numpy as np

from textmill.kernels.jit import Bytes, Codes, Ints, OutInts, helper, kernel
from textmill.kernels.simd import (
    WIDTH,
    between,
    differing,
    highest_bit,
    load_vector,
    load_word,
    look_up_nibbles,
    low_bits,
    lowest_bit,
)

WORD = 1  # Letters, marks, numbers and "_", less the marks that are parts of emoji.
MARK = 2
UNSPACED = 4  # Of a script that sets no spaces round words.
SPACE = 8
ALPHABETIC = 16  # Letters and marks.
DECIMAL = 32
JOINER = 64  # May share a grapheme with a neighbour. Two characters without this never do.
CAPITAL = 128

# How firmly two neighbours belong to one word. A letter and a digit hold weakly.
APART, WEAK, FIRM = range(3)
FIRST_CAPITAL, ALL_CAPITALS = 1, 2

REPLACEMENT = 0xFFFD
CODE_POINTS = 0x110000


@cache
def stored(name: str = "unicode.json") -> Any:
    """A file of tables that lies beside this module."""
    import json

    with open(os.path.join(os.path.dirname(__file__), name), "rb") as file:
        return json.load(file)


@cache
def classes() -> Bytes:
    """The flags above, for every code point."""
    return np.repeat(np.array(stored()["run_flags"], np.uint8), stored()["run_lengths"])


@cache
def folds() -> Codes:
    """What simple case folding adds to each code point."""
    table = np.zeros(CODE_POINTS, np.int32)
    table[stored()["folded"]] = stored()["fold_steps"]
    return table


def cased() -> Ints:
    """The code points that `folds` changes."""
    return np.array(stored()["folded"], np.int64)


def ascii_set(members: str) -> Bytes:
    """A set as `look_up_nibbles` takes it: for each low nibble, a bit for each high one."""
    table = np.array([0] * 16 + [1 << high for high in range(8)] + [0] * 8, np.uint8)
    for byte in members.encode("ascii"):
        table[byte & 15] |= 1 << (byte >> 4)
    return table


@helper
def among(members: Bytes, code: int) -> bool:
    return 0 <= code < 128 and members[code & 15] >> (code >> 4) & 1 != 0


@helper
def leading(members: Bytes, data: Bytes, at: int) -> int:
    """How many members stand in a row from `at`, up to a vector's width."""
    return int(lowest_bit(between(look_up_nibbles(load_vector(data, at), members, 0), 0, 0)))


@helper
def skip(members: Bytes, data: Bytes, at: int, limit: int) -> int:
    """The first position from `at` that holds no member, or `limit`."""
    run = WIDTH
    while run == WIDTH and at < limit:
        run = leading(members, data, at)
        at += run
    return min(at, limit)


@helper
def skip_back(stops: Bytes, data: Bytes, at: int, floor: int) -> int:
    """The position after the last of `stops` before `at`, or `floor`."""
    while at > floor:
        start = max(at - WIDTH, floor)
        members = between(look_up_nibbles(load_vector(data, start), stops, 0), 1, 255)
        bits = low_bits(members, at - start)
        if bits:
            return int(start + highest_bit(bits) + 1)
        at = start
    return floor


def spelling(text: bytes) -> tuple[int, int, int]:
    """Up to 8 bytes of lower-case ASCII as `stands_at` takes them: bytes, the letters' case bits, size."""
    case_bits = bytes(0x20 * chr(byte).isalpha() for byte in text)
    return int.from_bytes(text, "little"), int.from_bytes(case_bits, "little"), len(text)


@helper
def stands_at(text: tuple[int, int, int], data: Bytes, at: int, limit: int) -> bool:
    """Whether the text is at `at`, in any case."""
    return at + text[2] <= limit and low_bits(load_word(data, at) | text[1], 8 * text[2]) == text[0]


@helper
def is_continuation(byte: int) -> bool:
    return byte & 0xC0 == 0x80


@helper
def is_digit(code: int) -> bool:
    return 0x30 <= code <= 0x39


@helper
def is_ascii_letter(code: int) -> bool:
    return 0x61 <= code | 0x20 <= 0x7A


@helper
def is_alphanumeric(code: int) -> bool:
    return is_digit(code) or is_ascii_letter(code)


@helper
def peek(data: Bytes, at: int, limit: int) -> int:
    """The byte at `at`, or -1 from `limit` on."""
    return int(np.int64(data[at])) if at < limit else -1


@helper
def decode(data: Bytes, at: int, limit: int) -> tuple[int, int]:
    """The code point at `at` and its size. A byte that starts none before `limit` reads as U+FFFD."""
    word = load_word(data, at)
    if not word & 0x80:
        return word & 0x7F, 1
    second, third = word >> 8 & 0x3F, word >> 16 & 0x3F
    if word & 0xC0C0F0 == 0x8080E0:
        code, size, least = (word & 0x0F) << 12 | second << 6 | third, 3, 0x800
    elif word & 0xC0E0 == 0x80C0:
        code, size, least = (word & 0x1F) << 6 | second, 2, 0x80
    elif word & 0xC0C0C0F8 == 0x808080F0:
        code, size, least = (word & 0x07) << 18 | second << 12 | third << 6 | word >> 24 & 0x3F, 4, 0x10000
    else:
        return REPLACEMENT, 1
    if least <= code < CODE_POINTS and at + size <= limit:
        return code, size
    return REPLACEMENT, 1


@helper
def decode_before(data: Bytes, at: int, floor: int) -> tuple[int, int]:
    """The code point that ends at `at`, which is above `floor`, and its size."""
    start = at - 1
    while is_continuation(data[start]) and start > floor and at - start < 4:
        start -= 1
    code, size = decode(data, start, at)
    return (code, size) if start + size == at else (REPLACEMENT, 1)


@helper
def encode(code: int) -> tuple[int, int]:
    """A code point's UTF-8 bytes, the first of them lowest, and their number."""
    last, middle = code & 0x3F, code >> 6 & 0x3F
    if code < 0x80:
        return code, 1
    if code < 0x800:
        return 0x80C0 | code >> 6 | last << 8, 2
    if code < 0x10000:
        return 0x8080E0 | code >> 12 | middle << 8 | last << 16, 3
    return 0x808080F0 | code >> 18 | (code >> 12 & 0x3F) << 8 | middle << 16 | last << 24, 4


@helper
def _bond(classes: Bytes, data: Bytes, at: int, floor: int, limit: int) -> int:
    if at <= floor or at >= limit or 0xE4 <= data[at] <= 0xE9:  # These bytes start only Han and symbols.
        return APART
    after = classes[decode(data, at, limit)[0]]
    if not after & WORD or after & (MARK | UNSPACED) == UNSPACED:
        return APART
    before = classes[decode_before(data, at, floor)[0]]
    if not before & WORD or (before & UNSPACED and not after & MARK):
        return APART
    is_mixed = (before | after) & (ALPHABETIC | DECIMAL) == ALPHABETIC | DECIMAL
    return WEAK if is_mixed and not after & MARK else FIRM


@helper
def inside_word(classes: Bytes, data: Bytes, at: int, floor: int, limit: int) -> bool:
    """Whether the place before `at` is inside a word of the row from `floor` to `limit`."""
    return _bond(classes, data, at, floor, limit) != APART


@helper
def inside_read_word(
    classes: Bytes, breaks: Ints, data: Bytes, at: int, floor: int, limit: int, bond: int
) -> bool:
    """`inside_word` for a reading, whose words need at least this `bond` and also end at its `breaks`.

    The bitmap of breaks may be cut short, or empty.
    """
    return _bond(classes, data, at, floor, limit) >= bond and not load_word(breaks, at >> 3) >> (at & 7) & 1


@helper
def same_bytes(first: Bytes, first_at: int, second: Bytes, second_at: int, size: int) -> bool:
    if size <= 8:
        return bool(low_bits(load_word(first, first_at) ^ load_word(second, second_at), 8 * size) == 0)
    for done in range(0, size, WIDTH):
        unequal = differing(load_vector(first, first_at + done), load_vector(second, second_at + done))
        if low_bits(unequal, size - done):
            return False
    return True


@kernel
def read_capitals(classes: Bytes, data: Bytes, starts: Ints, ends: Ints, out: OutInts) -> None:
    """Which capitals each slice has. ALL_CAPITALS takes two of them, and no small letter."""
    for index in range(len(starts)):
        at, first, capitals, small = starts[index], 0, 0, False
        while at < ends[index] and not small:
            code, size = decode(data, at, ends[index])
            flags, at = int(classes[code]), at + size
            first = first or flags & (ALPHABETIC | DECIMAL | CAPITAL)
            capitals += flags & CAPITAL != 0
            small = flags & (ALPHABETIC | MARK | UNSPACED | CAPITAL) == ALPHABETIC
        out[index] = FIRST_CAPITAL * (first & CAPITAL != 0) | ALL_CAPITALS * (capitals > 1 and not small)


@kernel
def strip_spaces(
    classes: Bytes, data: Bytes, offsets: Ints, keeps_blanks: bool, starts: OutInts, ends: OutInts
) -> int:
    """Where each row stands less the whitespace round it. Return how many bytes that leaves."""
    total = 0
    for row in range(len(starts)):
        start, end = offsets[row], offsets[row + 1]
        while start < end and classes[decode(data, start, end)[0]] & SPACE:
            start += decode(data, start, end)[1]
        while start < end and classes[decode_before(data, end, start)[0]] & SPACE:
            end -= decode_before(data, end, start)[1]
        starts[row], ends[row] = offsets[row] if keeps_blanks and start == end else start, end
        total += end - starts[row]
    return total
