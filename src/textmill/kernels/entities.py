"""Find HTML character references, as the WHATWG tokeniser and `html.unescape` read them."""

from textmill.kernels.characters import CODE_POINTS, REPLACEMENT, encode, is_alphanumeric, is_digit, peek
from textmill.kernels.jit import Bytes, Found, Ints, OutBytes, OutInts, Table, helper, kernel, record, row_of
from textmill.kernels.simd import append, store_word
from textmill.kernels.trie import NO_KEY, longest_key

SAFE, HTML5, PYTHON = range(3)
LONGEST_VALUE = 6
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


@kernel
def find_references(
    trie: Table,
    names: Bytes,
    values: Bytes,
    value_offsets: Ints,
    data: Bytes,
    offsets: Ints,
    ampersands: Ints,
    mode: int,
    found: Found,
    decoded: OutBytes,
    decoded_offsets: OutInts,
) -> int:
    """Record each reference, and write what it stands for as that match's row of `decoded`."""
    count = row = resume = to = decoded_offsets[0] = 0
    for at in ampersands:
        if at < resume:
            continue
        row = row_of(offsets, at, row)
        limit = offsets[row + 1]
        number, end = _read_number(data, at, limit)
        if number >= 0:
            if mode == SAFE and 0xD800 <= number <= 0xDBFF:
                low, pair_end = _read_number(data, end, limit)
                if 0xDC00 <= low <= 0xDFFF:
                    number, end = 0x10000 + (number - 0xD800 << 10) + low - 0xDC00, pair_end
            word, size = encode(_character(number))
            store_word(decoded, to, word)
            to += 0 if mode == PYTHON and _python_drops(number) else size
        else:
            name, end, _ = longest_key(trie, names, names, data, at, limit, False)
            if name == NO_KEY:
                continue
            following = peek(data, end, limit)
            if (
                mode == SAFE
                and data[end - 1] != _SEMICOLON
                and (is_alphanumeric(following) or following == _EQUALS)
            ):
                continue
            size = value_offsets[name + 1] - value_offsets[name]
            append(decoded, to, values, value_offsets[name], size)
            to += size
        count = record(found, count, row, at, end, 0)
        decoded_offsets[count], resume = to, end
    return count
