"""Find the placeholders of templates. A match's id is a column's index, or one of the two below."""

from textmill.kernels.characters import ALPHABETIC, MARK, WORD, decode, peek, same_bytes
from textmill.kernels.jit import Bytes, Found, Ints, Table, helper, kernel, record, row_of
from textmill.kernels.trie import NO_KEY, longest_key

UNKNOWN = NO_KEY
ESCAPE = -2  # The first sign of "%%name", which is dropped.
_PLAIN = -3
_PERCENT, _OPEN, _CLOSE, _UNDERSCORE, _BLANK = b"%{}_ "


@helper
def _starts_name(classes: Bytes, data: Bytes, at: int, limit: int) -> bool:
    if at >= limit:
        return False
    code = decode(data, at, limit)[0]
    return code == _UNDERSCORE or classes[code] & (WORD | ALPHABETIC | MARK) == WORD | ALPHABETIC


@helper
def _skip_word(classes: Bytes, data: Bytes, at: int, limit: int) -> int:
    while at < limit:
        code, size = decode(data, at, limit)
        if not classes[code] & WORD:
            break
        at += size
    return at


@helper
def _next_brace(data: Bytes, at: int, limit: int) -> int:
    while at < limit and data[at] != _CLOSE and data[at] != _OPEN:
        at += 1
    return at


@helper
def _braced_name(trie: Table, names: Bytes, data: Bytes, start: int, end: int) -> int:
    """The column named from `start` to `end`, as it stands or else without the spaces round it."""
    while True:
        column, name_end, _ = longest_key(trie, names, names, data, start, end, False)
        if name_end == end or (data[start] != _BLANK and data[end - 1] != _BLANK):
            return column if name_end == end else UNKNOWN
        while start < end and data[start] == _BLANK:
            start += 1
        while start < end and data[end - 1] == _BLANK:
            end -= 1


@helper
def _read_percent(
    trie: Table, names: Bytes, classes: Bytes, data: Bytes, start: int, limit: int
) -> tuple[int, int]:
    """What follows a percent sign, and where that ends."""
    if peek(data, start, limit) == _OPEN:
        close = _next_brace(data, start + 1, limit)
        if peek(data, close, limit) != _CLOSE:
            return UNKNOWN, start + 1
        return _braced_name(trie, names, data, start + 1, close), close + 1
    column, end, _ = longest_key(trie, names, classes, data, start, limit, True)
    if column != NO_KEY:
        return column, end
    if _starts_name(classes, data, start, limit):
        return UNKNOWN, _skip_word(classes, data, start, limit)
    return _PLAIN, start


@kernel
def find_percents(
    trie: Table, names: Bytes, classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, found: Found
) -> int:
    """Record `%name`, `%{any name}`, and the escape in front of either."""
    count = row = resume = 0
    for at in signs:
        if at < resume:
            continue
        row = row_of(offsets, at, row)
        doubled = peek(data, at + 1, offsets[row + 1]) == _PERCENT
        column, end = _read_percent(trie, names, classes, data, at + 1 + doubled, offsets[row + 1])
        if column != _PLAIN:
            count = record(found, count, row, at, at + 1 if doubled else end, ESCAPE if doubled else column)
            resume = end
    return count


@kernel
def find_braces(
    trie: Table,
    names: Bytes,
    classes: Bytes,
    data: Bytes,
    offsets: Ints,
    signs: Ints,
    opening: Bytes,
    closing: Bytes,
    found: Found,
) -> int:
    """Record names between `opening` and `closing`.

    What is no column's name counts as an unknown one only if it starts as names do, so that the
    braces of JSON are plain text.
    """
    count = row = 0
    for at in signs:
        row = row_of(offsets, at, row)
        start, limit = at + len(opening), offsets[row + 1]
        close = _next_brace(data, start, limit)
        end = close + len(closing)
        if end > limit or not same_bytes(data, close, closing, 0, len(closing)):
            continue
        column = _braced_name(trie, names, data, start, close)
        while data[start] == _BLANK:
            start += 1
        if column != UNKNOWN or _starts_name(classes, data, start, close):
            count = record(found, count, row, at, end, column)
    return count
