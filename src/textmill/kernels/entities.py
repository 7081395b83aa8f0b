"""Find HTML character references, as the WHATWG tokeniser and `html.unescape` read them."""

from textmill.kernels.characters import CODE_POINTS, REPLACEMENT, encode, is_alphanumeric, is_digit, peek
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, Table, helper, kernel, record, routine, row_of
from textmill.kernels.simd import between, load_vector, load_word, low_bits, lowest_bit, scramble, shift_down
from textmill.kernels.trie import NO_KEY, longest_key

SAFE, HTML5, PYTHON = range(3)
SIZE_SHIFT = 56
MEMO_BITS = 9
_REPLACED = 0xBDBFEF | 3 << SIZE_SHIFT  # U+FFFD, packed. Half of a surrogate pair gives it.
_AMPERSAND, _HASH, _SEMICOLON, _EQUALS, _X = b"&#;=x"
# What the numbers 0x80 to 0x9F stand for. Those that Windows-1252 leaves out stand for themselves.
_WINDOWS_1252 = tuple(
    ord(bytes([byte]).decode("cp1252", "ignore") or chr(byte)) for byte in range(0x80, 0xA0)
)


@helper
def _read_number(data: Bytes, start: int, limit: int) -> tuple[int, int]:
    """The number in a numeric reference at `start` (capped; -1 if there is none), and its end."""
    if peek(data, start, limit) != _AMPERSAND or peek(data, start + 1, limit) != _HASH:
        return -1, start
    base = 16 if peek(data, start + 2, limit) | 0x20 == _X else 10
    at = first_digit = start + (3 if base == 16 else 2)
    number = 0
    while True:
        byte = peek(data, at, limit)
        if not (is_digit(byte) or (base == 16 and 0x61 <= byte | 0x20 <= 0x66)):
            break
        number = min(number * base + (byte & 15) + 9 * (byte >> 6), CODE_POINTS)
        at += 1
    return (number, at + (byte == _SEMICOLON)) if at > first_digit else (-1, start)


@helper
def _character(number: int) -> int:
    if number == 0 or number >= CODE_POINTS or 0xD800 <= number <= 0xDFFF:
        return REPLACEMENT
    return _WINDOWS_1252[number - 0x80] if 0x80 <= number <= 0x9F else number


@helper
def _python_drops(number: int) -> bool:
    """Controls and non-characters, which `html.unescape` decodes to nothing."""
    control = 1 <= number <= 8 or number == 0x0B or 0x0E <= number <= 0x1F or number == 0x7F
    return control or 0xFDD0 <= number <= 0xFDEF or (number & 0xFFFE == 0xFFFE and number < CODE_POINTS)


@routine
def decode_reference(
    trie: Table, names: Bytes, values: Ints, data: Bytes, at: int, limit: int, mode: int
) -> tuple[int, int]:
    """What the reference at `at` stands for, packed, and where it ends: at `at` if there is none."""
    number, end = _read_number(data, at, limit)
    if number < 0:
        name, end, _ = longest_key(trie, names, names, data, at, limit, False)
        following = peek(data, end, limit)
        continued = is_alphanumeric(following) or following == _EQUALS
        if name == NO_KEY or (mode == SAFE and continued and data[end - 1] != _SEMICOLON):
            return 0, at
        return values[name], end
    if mode == SAFE and 0xD800 <= number <= 0xDBFF:
        low, pair_end = _read_number(data, end, limit)
        if 0xDC00 <= low <= 0xDFFF:
            number, end = 0x10000 + (number - 0xD800 << 10) + low - 0xDC00, pair_end
    word, size = encode(_character(number))
    return 0 if mode == PYTHON and _python_drops(number) else word | size << SIZE_SHIFT, end


@helper
def read_reference(
    trie: Table, names: Bytes, values: Ints, memo: OutInts, data: Bytes, at: int, limit: int, mode: int
) -> tuple[int, int]:
    """`decode_reference`, quickly.

    Text uses the same few references again and again. So the zeroed `memo` keeps, by the hash of
    their spelling, those that are short, end in a semicolon, and depend on nothing after it.
    """
    size = lowest_bit(between(load_vector(data, at + 1), _SEMICOLON, _SEMICOLON)) + 1
    spelling = low_bits(load_word(data, at + 1), 8 * size) if size <= 8 and at + size < limit else -1
    slot = 2 * shift_down(scramble(spelling), 64 - MEMO_BITS)
    if memo[slot] == spelling:
        return memo[slot + 1], at + 1 + size
    if not (is_alphanumeric(peek(data, at + 1, limit)) or peek(data, at + 1, limit) == _HASH):
        return 0, at
    value, end = decode_reference(trie, names, values, data, at, limit, mode)
    if spelling != -1 and end == at + 1 + size and value != _REPLACED:
        memo[slot], memo[slot + 1] = spelling, value
    return value, end


@kernel
def find_references(
    trie: Table,
    names: Bytes,
    values: Ints,
    data: Bytes,
    offsets: Ints,
    ampersands: Ints,
    mode: int,
    memo: OutInts,
    found: Found,
) -> int:
    """Record each reference. Its id is what it stands for, packed: the UTF-8 bytes, then their number."""
    count = cursor = resume = 0
    for at in ampersands:
        if at >= resume:
            row, cursor = row_of(offsets, at, cursor)
            value, end = read_reference(trie, names, values, memo, data, at, offsets[row + 1], mode)
            if end > at:
                count, resume = record(found, count, row, at, end, value), end
    return count


@kernel
def locate_packed(values: Ints, starts: OutInts, ends: OutInts) -> None:
    """Where each packed text stands among the bytes of `values`."""
    for index, value in enumerate(values):
        starts[index], ends[index] = 8 * index, 8 * index + (value >> SIZE_SHIFT)
