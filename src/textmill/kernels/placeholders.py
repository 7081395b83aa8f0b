"""Find the placeholders of templates. A match's id is a column's index, or one of the two below.

Templates name the same few columns again and again. So each kernel takes a zeroed `memo`, where it
keeps the short spellings that it has met, by their hash, each with its column.
"""

import string

from textmill.kernels.characters import (
    ALPHABETIC,
    MARK,
    UNSPACED,
    WORD,
    ascii_set,
    decode,
    leading,
    peek,
    same_bytes,
)
from textmill.kernels.jit import (
    Bytes,
    Flags,
    Found,
    Ints,
    OutInts,
    Table,
    helper,
    kernel,
    record,
    routine,
    row_of,
)
from textmill.kernels.simd import (
    WIDTH,
    between,
    load_vector,
    load_word,
    low_bits,
    lowest_bit,
    scramble,
    shift_down,
)
from textmill.kernels.trie import NO_KEY, longest_key

UNKNOWN = NO_KEY
ESCAPE = -2  # The first sign of "%%name", which is dropped.
_PLAIN = -3
_PERCENT, _OPEN, _CLOSE, _UNDERSCORE, _BLANK, _POINT, _COLON = b"%{}_ .:"
_ASCII_WORD = ascii_set(string.ascii_letters + string.digits + "_")
_MEMO_BITS = 8
MEMO_SIZE = 3 << _MEMO_BITS
_LONGEST_SPELLING = 15


@helper
def _spelling(data: Bytes, start: int, size: int, tag: int) -> tuple[int, int, int]:
    """A slot of the memo, and two words that hold the bytes and a tag: a byte that is not 0."""
    low = low_bits(load_word(data, start), 8 * size)
    high = low_bits(load_word(data, start + 8), 8 * max(size - 8, 0)) | tag << 56
    return 3 * shift_down(scramble(low ^ high), 64 - _MEMO_BITS), low, high


@helper
def _recall(memo: OutInts, spelling: tuple[int, int, int]) -> int:
    slot, low, high = spelling
    return int(memo[slot + 2]) if memo[slot] == low and memo[slot + 1] == high else UNKNOWN


@helper
def _remember(memo: OutInts, spelling: tuple[int, int, int], column: int) -> None:
    slot, low, high = spelling
    memo[slot], memo[slot + 1], memo[slot + 2] = low, high, column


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
def _skip_parts(classes: Bytes, data: Bytes, at: int, limit: int) -> int:
    """Pass dots that each have a word after them. One in a script that sets spaces stops at any other."""
    while peek(data, at, limit) == _POINT and at + 1 < limit:
        end, stops = at + 1, ~classes[decode(data, at + 1, limit)[0]] & UNSPACED
        while end < limit:
            code, size = decode(data, end, limit)
            if classes[code] & (WORD | stops) != WORD:
                break
            end += size
        if end == at + 1:
            break
        at = end
    return at


@helper
def _next_brace(data: Bytes, at: int, limit: int) -> int:
    run = WIDTH
    while run == WIDTH and at < limit:
        vector = load_vector(data, at)
        run = lowest_bit(between(vector, _OPEN, _OPEN) | between(vector, _CLOSE, _CLOSE))
        at += run
    return min(at, limit)


@routine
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


@routine
def _may_name(trie: Table, names: Bytes, classes: Bytes, data: Bytes, start: int, end: int) -> bool:
    """Whether what is in braces starts as names do, or with a column's name and then a part or a format."""
    while data[start] == _BLANK:
        start += 1
    column, name_end, _ = longest_key(trie, names, names, data, start, end, False)
    return (column != NO_KEY and data[name_end] in (_POINT, _COLON)) or _starts_name(
        classes, data, start, end
    )


@routine
def _read_percent(
    trie: Table, names: Bytes, has_parts: Flags, classes: Bytes, data: Bytes, start: int, limit: int
) -> tuple[int, int, bool]:
    """What follows a percent sign, where that ends, and whether the next character alone settles that."""
    if peek(data, start, limit) == _OPEN:
        close = _next_brace(data, start + 1, limit)
        if peek(data, close, limit) != _CLOSE:
            return UNKNOWN, start + 1, False
        return _braced_name(trie, names, data, start + 1, close), close + 1, False
    column, end, reach = longest_key(trie, names, classes, data, start, limit, True)
    if column != NO_KEY and has_parts[column]:
        parts_end = _skip_parts(classes, data, end, limit)
        return column if parts_end == end else UNKNOWN, parts_end, False
    if column != NO_KEY:
        return column, end, reach == end
    if _starts_name(classes, data, start, limit):
        return UNKNOWN, _skip_word(classes, data, start, limit), False
    return _PLAIN, start, False


@kernel
def find_percents(
    trie: Table,
    names: Bytes,
    classes: Bytes,
    data: Bytes,
    offsets: Ints,
    signs: Ints,
    memo: OutInts,
    has_parts: Flags,
    found: Found,
) -> int:
    """Record `%name`, `%{any name}`, and the escape in front of either.

    A spelling is the ASCII word after the sign, tagged with the ASCII character after that.
    """
    count = cursor = resume = 0
    for at in signs:
        if at < resume:
            continue
        row, cursor = row_of(offsets, at, cursor)
        start, limit = at + 1, offsets[row + 1]
        end = word_end = min(start + leading(_ASCII_WORD, data, start), limit)
        following = peek(data, end, limit)
        is_short = end - start <= _LONGEST_SPELLING and following < 0x80
        spelling = _spelling(data, start, end - start, following + 2)
        column = _recall(memo, spelling) if is_short else UNKNOWN
        if column != UNKNOWN:
            count, resume = record(found, count, row, at, end, column), end
            continue
        doubled = end == start and following == _PERCENT
        column, end, is_settled = _read_percent(trie, names, has_parts, classes, data, start + doubled, limit)
        if is_short and is_settled and end == word_end:
            _remember(memo, spelling, column)
        if column != _PLAIN:
            count = record(found, count, row, at, start if doubled else end, ESCAPE if doubled else column)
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
    memo: OutInts,
    opening: Bytes,
    closing: Bytes,
    found: Found,
) -> int:
    """Record names between `opening` and `closing`.

    What is no column's name counts as an unknown one only if it starts as names do, so that the
    braces of JSON are plain text. A spelling is what stands between them, tagged with its size.
    """
    count = cursor = 0
    for at in signs:
        row, cursor = row_of(offsets, at, cursor)
        start, limit = at + len(opening), offsets[row + 1]
        close = _next_brace(data, start, limit)
        end = close + len(closing)
        if end > limit or not same_bytes(data, close, closing, 0, len(closing)):
            continue
        is_short = close - start <= _LONGEST_SPELLING
        spelling = _spelling(data, start, close - start, close - start + 1)
        column = _recall(memo, spelling) if is_short else UNKNOWN
        if column == UNKNOWN:
            column = _braced_name(trie, names, data, start, close)
            if is_short:
                _remember(memo, spelling, column)
        if column != UNKNOWN or _may_name(trie, names, classes, data, start, close):
            count = record(found, count, row, at, end, column)
    return count


@kernel
def count_uses(ids: Ints, uses: OutInts) -> None:
    """Count each id in zeroed `uses`. The two negative ones count from its end."""
    for id_ in ids:
        uses[id_ + len(uses) * (id_ < 0)] += 1


@kernel
def locate_values(
    ids: Ints, cells: Ints, firsts: Ints, offsets: Ints, picks: OutInts, starts: OutInts, ends: OutInts
) -> None:
    """For each match, the row of some stacked columns that holds its value, and where that row is.

    It is the match's cell, counted from its column's first row. An escape takes row 0, which is empty.
    """
    for match, id_ in enumerate(ids):
        pick = picks[match] = firsts[id_] + cells[match] if id_ >= 0 else 0
        starts[match], ends[match] = offsets[pick], offsets[pick + 1]
