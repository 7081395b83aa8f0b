"""Find the escapes that may disguise a text: `%XX`, `+` in a query, backslashes, terminal codes and markup.

An escape's id is what it stands for, packed as an HTML reference's is, with its rank above that.
"""

from textmill.kernels.characters import decode, encode, is_ascii_letter, is_digit, peek, spelling, stands_at
from textmill.kernels.jit import (
    Bytes,
    Found,
    Ints,
    OutBytes,
    OutInts,
    helper,
    kernel,
    record,
    routine,
    row_of,
)
from textmill.kernels.simd import append_long, store_word

SIZE_SHIFT, RANK_SHIFT = 56, 60
#: Escapes by how surely they are meant as such. A row's surest are decoded first.
SURE, BACKSLASH, DOUBTFUL = range(3)
#: Of the rank of backslashes, but outside JSON: `C:\nork` may be a path.
UNQUOTED = 4

_PERCENT, _PLUS, _EQUALS, _BACKSLASH, _QUOTE, _ESCAPE, _BRACKET, _BLANK = b'%+=\\"\x1b[ '
_U, _X, _M, _K, _APOSTROPHE = b"uxmK'"
_OPEN, _CLOSE, _SLASH, _STAR = b"<>/*"
_BREAK, _MOST_STARS = spelling(b"<br"), 3
_LETTERS, _MEANINGS = tuple(b'"\\/bfnrt'), tuple(b'"\\/\b\f\n\r\t')


@helper
def _packed(code: int, rank: int) -> int:
    word, size = encode(code)
    return word | size << SIZE_SHIFT | rank << RANK_SHIFT


@routine
def _hexadecimal(data: Bytes, at: int, digits: int, limit: int) -> int:
    """The number that so many digits spell, or -1."""
    number = 0
    for place in range(at, at + digits):
        byte = peek(data, place, limit)
        if not (is_digit(byte) or 0x61 <= byte | 0x20 <= 0x66):
            return -1
        number = 16 * number + (byte & 15) + 9 * (byte >> 6)
    return number


@routine
def _read_bytes(data: Bytes, at: int, limit: int, sign: int, scratch: OutBytes) -> tuple[int, int]:
    """The first character of a run of `%XX` or `\\xXX`, and its end. `sign` is the size of `%` or `\\x`.

    A byte that starts no UTF-8 is read as Latin-1, as old encoders meant it.
    """
    count, step = 0, sign + 2
    while count < 4:
        start = at + count * step
        byte = _hexadecimal(data, start + sign, 2, limit)
        if byte < 0 or data[start] != data[at] or data[start + sign - 1] != data[at + sign - 1]:
            break
        scratch[count] = byte
        count += 1
    if not count:
        return 0, at
    code, size = decode(scratch, 0, count)
    is_utf8 = size > 1 or code < 0x80
    rank = SURE if is_utf8 and sign == 1 else DOUBTFUL
    return _packed(code if is_utf8 else scratch[0], rank), at + size * step


@helper
def _read_backslash(data: Bytes, at: int, limit: int, scratch: OutBytes) -> tuple[int, int]:
    letter = peek(data, at + 1, limit)
    for index in range(len(_LETTERS)):
        if letter == _LETTERS[index]:
            return _packed(_MEANINGS[index], BACKSLASH), at + 2
    if letter == _APOSTROPHE:
        return _packed(letter, DOUBTFUL), at + 2
    if letter == _X:
        return _read_bytes(data, at, limit, 2, scratch)
    code = _hexadecimal(data, at + 2, 4, limit) if letter == _U else -1
    if code < 0:
        return 0, at
    if (
        0xD800 <= code <= 0xDBFF
        and peek(data, at + 6, limit) == _BACKSLASH
        and peek(data, at + 7, limit) == _U
    ):
        low = _hexadecimal(data, at + 8, 4, limit)
        if 0xDC00 <= low <= 0xDFFF:
            return _packed(0x10000 + (code - 0xD800 << 10) + low - 0xDC00, BACKSLASH), at + 12
    return _packed(0xFFFD if 0xD800 <= code <= 0xDFFF else code, BACKSLASH), at + 6


@helper
def _read_terminal_code(data: Bytes, at: int, limit: int) -> tuple[int, int]:
    """A code that sets a colour or clears the line reads as nothing, and any other as a space."""
    end = at + 2
    while 0x30 <= peek(data, end, limit) <= 0x3F:
        end += 1
    last = peek(data, end, limit)
    if peek(data, at + 1, limit) != _BRACKET or not 0x40 <= last <= 0x7E:
        return 0, at
    return 0 if last in (_M, _K) else _packed(_BLANK, SURE), end + 1


@helper
def _in_query(data: Bytes, at: int, floor: int, earlier: bool) -> bool:
    """Whether an `=` stands before `at` with no space between. `earlier` is the answer for `floor`."""
    for place in range(at - 1, floor - 1, -1):
        if data[place] == _EQUALS or data[place] <= _BLANK:
            return bool(data[place] == _EQUALS)
    return earlier


@helper
def _has_quote(data: Bytes, start: int, end: int) -> bool:
    while start < end and data[start] != _QUOTE:
        start += 1
    return start < end


@kernel
def find_escapes(data: Bytes, offsets: Ints, signs: Ints, scratch: OutBytes, found: Found) -> int:
    """Record the escapes that start at `signs`. `scratch` holds four bytes."""
    count = cursor = resume = limit = row = last_plus = last_backslash = 0
    in_query = quoted = False
    for at in signs:
        if at < resume:
            continue
        if at >= limit:
            row, cursor = row_of(offsets, at, cursor)
            limit, last_plus, last_backslash = offsets[row + 1], offsets[row], offsets[row]
            in_query = quoted = False
        value, end = 0, at
        if data[at] == _PERCENT:
            value, end = _read_bytes(data, at, limit, 1, scratch)
        elif data[at] == _ESCAPE:
            value, end = _read_terminal_code(data, at, limit)
        elif data[at] == _PLUS:
            in_query, last_plus = _in_query(data, at, last_plus, in_query), at
            if in_query and data[at - 1] != _EQUALS:
                value, end = _packed(_BLANK, DOUBTFUL), at + 1
        elif data[at] == _BACKSLASH:
            quoted, last_backslash = quoted or _has_quote(data, last_backslash, at), at
            value, end = _read_backslash(data, at, limit, scratch)
            if not quoted and end == at + 2:
                value |= UNQUOTED << RANK_SHIFT
        if end > at:
            count, resume = record(found, count, row, at, end, value), end
    return count


@helper
def _markup_end(data: Bytes, at: int, limit: int) -> int:
    """The end of the tag or the stars at `at`; `at` if there is neither."""
    end = at + 1
    if data[at] == _STAR:
        while peek(data, end, limit) == _STAR:
            end += 1
        return end
    if data[at] != _OPEN or not (is_ascii_letter(peek(data, end, limit)) or peek(data, end, limit) == _SLASH):
        return at
    while end < limit and data[end] != _OPEN and data[end] != _CLOSE:
        end += 1
    return end + 1 if peek(data, end, limit) == _CLOSE else at


@kernel
def find_markup(data: Bytes, offsets: Ints, signs: Ints, found: Found) -> int:
    """Record each run of HTML's tags and Markdown's stars, with the whitespace that touches it.

    A lone tag may stand inside a word, so it reads as an invisible character. A longer run reads as a space.
    """
    count = cursor = resume = 0
    for at in signs:
        if at < resume:
            continue
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = max(offsets[row], resume), offsets[row + 1]
        start, first_end = at, _markup_end(data, at, limit)
        if first_end == at:
            continue
        if data[at] == _STAR and first_end - at > _MOST_STARS:  # These stand for something that is hidden.
            resume = first_end
            continue
        while start > floor and data[start - 1] <= _BLANK:
            start -= 1
        end, last = first_end, at
        while last < end < limit:
            last = end
            end = (
                end + 1
                if data[end] <= _BLANK
                else end
                if data[end] == _STAR
                else _markup_end(data, end, limit)
            )
        is_lone = start == at and end == first_end and not stands_at(_BREAK, data, at, limit)
        count, resume = (
            record(found, count, row, start, end, _packed(0x200B if is_lone else _BLANK, SURE)),
            end,
        )
    return count


@kernel
def decode_rows(
    data: Bytes,
    offsets: Ints,
    rows: Ints,
    starts: Ints,
    ends: Ints,
    values: Ints,
    kept: OutInts,
    out: OutBytes,
    out_offsets: OutInts,
    edits: Found,
) -> int:
    """Write the rows that hold these escapes, decoded, and list them in `kept`. Return the number of edits.

    There is one for each escape, one before each row for the rows left out, and one at each end.
    """
    count = record(edits, 0, 0, 0, 0, 0)
    at = to = height = out_offsets[0] = 0
    for index, row in enumerate(rows):
        if not index or rows[index - 1] != row:
            count, at = record(edits, count, at, offsets[row], to, to), offsets[row]
        append_long(out, to, data, at, starts[index] - at)
        to += starts[index] - at
        store_word(out, to, values[index])
        size = values[index] >> SIZE_SHIFT & 15
        count = record(edits, count, starts[index], ends[index], to, to + size)
        at, to = ends[index], to + size
        if index + 1 == len(rows) or rows[index + 1] != row:
            append_long(out, to, data, at, offsets[row + 1] - at)
            at, to = offsets[row + 1], to + offsets[row + 1] - at
            kept[height], out_offsets[height + 1] = row, to
            height += 1
    return record(edits, count, at, at, to, to)
