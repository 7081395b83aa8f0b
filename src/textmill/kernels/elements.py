"""Read one piece of HTML markup as WHATWG's tokeniser does: a tag, a comment or a declaration."""

import string

from textmill.kernels.characters import (
    ascii_set,
    is_ascii_letter,
    leading,
    peek,
    skip,
    spelling,
    stands_at,
)
from textmill.kernels.jit import Bytes, Ints, OutInts, helper, kernel, routine
from textmill.kernels.simd import (
    WIDTH,
    between,
    highest_bit,
    load_vector,
    load_word,
    low_bits,
    lowest_bit,
    scramble,
    shift_down,
)

# What a piece is to a reader. TEXT and UNCLOSED only look like markup. From HIDDEN on, an element's
# content is not markup: it is hidden, or shown as it stands but for references, or wholly as it stands.
TEXT, UNCLOSED, INLINE, CELL, BLOCK, BREAK, TEMPLATE, HIDDEN, SCRIPT, ESCAPABLE, LITERAL = range(11)
SLOT_BITS = 11

_LESS, _GREATER, _SLASH, _EQUALS, _QUOTE, _APOSTROPHE, _BANG, _QUESTION, _HYPHEN, _COLON, _THREE = (
    b"<>/=\"'!?-:3"
)
# Sets of bytes below 64, a bit for each.
_BLANKS, _NAME_ENDS, _BEFORE_VALUE = (
    sum(1 << byte for byte in b" \t\n\f\r" + more) for more in (b"", b"/>", b"=")
)
_LOWER_CASE = 0x2020_2020_2020_2020  # Digits and the hyphen have this bit already.
_ALPHANUMERIC = ascii_set(string.ascii_letters + string.digits)
_NAME = ascii_set(string.ascii_letters + string.digits + "-_")
_COMMENT, _DOCTYPE = map(spelling, [b"<!--", b"doctype"])
_SHORTEST_TOKEN = 23


@helper
def _is_in(members: int, byte: int) -> bool:
    return (members >> (byte & 63) & 1 != 0) & (byte >> 6 == 0)


@helper
def is_blank(byte: int) -> bool:
    return _is_in(_BLANKS, byte)


@helper
def skip_blanks(data: Bytes, at: int, limit: int) -> int:
    while at < limit and is_blank(data[at]):
        at += 1
    return at


@helper
def next_byte(byte: int, data: Bytes, at: int, limit: int) -> int:
    """Where the byte first stands from `at`, or `limit`."""
    run = WIDTH
    while run == WIDTH and at < limit:
        run = lowest_bit(between(load_vector(data, at), byte, byte))
        at += run
    return min(at, limit)


@helper
def _ends_name(byte: int) -> bool:
    return _is_in(_NAME_ENDS, byte)


@helper
def _key(data: Bytes, start: int, end: int) -> int:
    """A name in lower case: its bytes if it has at most eight, or else their hash."""
    key = low_bits(load_word(data, start) | _LOWER_CASE, 8 * (end - start))
    for at in range(start + 8, end, 8):
        key = scramble(key) ^ low_bits(load_word(data, at) | _LOWER_CASE, 8 * (end - at))
    return int(key)


@helper
def _slot(elements: Ints, key: int) -> int:
    """The slot that holds this key and then its kind, or the free one where it belongs."""
    slot = 2 * shift_down(scramble(key), 64 - SLOT_BITS)
    while elements[slot] != key and elements[slot]:
        slot = (slot + 2) & (len(elements) - 1)
    return int(slot)


@kernel
def index_elements(names: Bytes, offsets: Ints, kinds: Ints, elements: OutInts) -> None:
    """Fill a zeroed table of `2 << SLOT_BITS` numbers."""
    for name, kind in enumerate(kinds):
        key = _key(names, offsets[name], offsets[name + 1])
        slot = _slot(elements, key)
        elements[slot], elements[slot + 1] = key, kind


@helper
def _coined_name_end(data: Bytes, start: int, limit: int) -> int:
    """The end of a custom element's name (`my-card`) or a prefixed one (`o:p`); 0 if this is neither."""
    end = skip(_NAME, data, start, limit)
    if peek(data, end, limit) == _COLON and is_ascii_letter(peek(data, end + 1, limit)):
        local, end = end + 1, skip(_NAME, data, end + 1, limit)
        if end - local >= _SHORTEST_TOKEN and not data[start] & 0x20:  # What `styles.encrypted` writes.
            return 0
    elif next_byte(_HYPHEN, data, start, end) == end:
        return 0
    return end if _ends_name(peek(data, end, limit)) else 0


@routine
def _walk_attributes(data: Bytes, at: int, limit: int) -> int:
    """Where the tag's `>` stands, or `limit`."""
    while at < limit and data[at] != _GREATER:
        at += 1
        if _ends_name(data[at - 1]):
            continue
        while at < limit and data[at] != _EQUALS and not _ends_name(data[at]):
            at += 1
        at = skip_blanks(data, at, limit)
        if peek(data, at, limit) != _EQUALS:
            continue
        at = skip_blanks(data, at + 1, limit)
        if peek(data, at, limit) in (_QUOTE, _APOSTROPHE):
            at = next_byte(data[at], data, at + 1, limit) + 1
        else:
            while at < limit and data[at] != _GREATER and not is_blank(data[at]):
                at += 1
    return min(at, limit)


@helper
def _tag_close(data: Bytes, start: int, limit: int) -> int:
    """`_walk_attributes`, quickly: the first `>` closes unless the last quote of a kind opens a value."""
    at, run, quote, apostrophe = start, WIDTH, start, start
    while run == WIDTH and at < limit:
        vector = load_vector(data, at)
        run = lowest_bit(between(vector, _GREATER, _GREATER))
        quotes = low_bits(between(vector, _QUOTE, _QUOTE), run)
        apostrophes = low_bits(between(vector, _APOSTROPHE, _APOSTROPHE), run)
        quote = at + highest_bit(quotes) if quotes else quote
        apostrophe = at + highest_bit(apostrophes) if apostrophes else apostrophe
        at += run
    if at < limit and _is_in(_BEFORE_VALUE, data[quote - 1]) | _is_in(_BEFORE_VALUE, data[apostrophe - 1]):
        return _walk_attributes(data, start, limit)
    return min(at, limit)


@helper
def _comment_end(data: Bytes, start: int, limit: int) -> int:
    """A comment ends at `-->`, which may share its hyphens with the `<!--`, or at `--!>`, which may not."""
    at = start + _COMMENT[2]
    while at < limit:
        close = next_byte(_GREATER, data, at, limit)
        hyphens_end = close - (data[close - 1] == _BANG and close >= start + len("<!----!"))
        at = close + 1
        if data[hyphens_end - 1] == _HYPHEN and data[hyphens_end - 2] == _HYPHEN:
            break
    return min(at, limit)


@helper
def _read_comment(data: Bytes, at: int, reach: int, limit: int) -> tuple[int, int]:
    """`read_markup`, for what has no name. `</3` is a broken heart."""
    second = peek(data, at + 1, limit)
    if stands_at(_COMMENT, data, at, limit):
        return INLINE, _comment_end(data, at, limit)
    if second == _BANG and stands_at(_DOCTYPE, data, at + 2, limit):
        return INLINE, min(next_byte(_GREATER, data, at, limit) + 1, limit)
    if second == _SLASH and peek(data, at + 2, limit) != _THREE:
        reach = next_byte(_LESS, data, at + 1, reach)
    elif second not in (_BANG, _QUESTION):
        return TEXT, at
    close = next_byte(_GREATER, data, at, reach)
    return (INLINE, close + 1) if close < reach else (TEXT if second == _SLASH else UNCLOSED, at)


@helper
def is_end_tag(data: Bytes, at: int, limit: int) -> bool:
    return peek(data, at + 1, limit) == _SLASH


@helper
def read_tag(elements: Ints, data: Bytes, at: int, reach: int) -> tuple[int, int]:
    """`read_markup`, for the tag of a known element alone."""
    name = at + 1 + is_end_tag(data, at, reach)
    name_end = name + leading(_ALPHANUMERIC, data, name)
    kind = elements[_slot(elements, _key(data, name, name_end)) + 1]
    if kind == TEXT or not _ends_name(peek(data, name_end, reach)):
        return TEXT, at
    close = _tag_close(data, name_end, reach)
    return (kind, close + 1) if close < reach else (UNCLOSED, at)


@helper
def read_markup(elements: Ints, data: Bytes, at: int, reach: int, limit: int) -> tuple[int, int]:
    """The kind of what starts with the `<` at `at`, and its end. A tag must close before `reach`."""
    name = at + 1 + is_end_tag(data, at, limit)
    if not is_ascii_letter(peek(data, name, limit)):
        return _read_comment(data, at, reach, limit)
    name_end = _coined_name_end(data, name, limit)
    if not name_end:
        return read_tag(elements, data, at, reach)
    close = _walk_attributes(data, name_end, reach)
    return (INLINE, close + 1) if close < reach else (UNCLOSED, at)


@helper
def _is_named(data: Bytes, at: int, limit: int, key: int, size: int) -> bool:
    """Whether the name at `at` is the one with this key and size."""
    is_whole = is_ascii_letter(peek(data, at, limit)) and _ends_name(peek(data, at + size, limit))
    return is_whole and _key(data, at, at + size) == key


@helper
def _has_arrow(data: Bytes, at: int, limit: int) -> bool:
    """Whether a `-->` ends between `at` and `limit`."""
    while at < limit and not (data[at] == _GREATER and data[at - 1] == data[at - 2] == _HYPHEN):
        at += 1
    return at < limit


@routine
def content_end(data: Bytes, tag: int, at: int, limit: int, is_script: bool) -> int:
    """Where the end tag stands of an element whose content, from `at`, is not markup; or `limit`.

    In a script, `<!--` and then `<script>` make the next end tag a part of the content, until `-->`.
    A tag that closes itself has no content, as in SVG and XHTML, unless its end tag comes next.
    """
    size = leading(_ALPHANUMERIC, data, tag + 1)
    key, start = _key(data, tag + 1, tag + 1 + size), at
    in_comment = nested = False
    while True:
        previous, at = at, next_byte(_LESS, data, at, limit)
        if in_comment and _has_arrow(data, previous, at):
            in_comment = nested = False
        if is_end_tag(data, at, limit) and _is_named(data, at + 2, limit, key, size):
            if not nested:
                return at
            nested = False
        elif data[start - 2] == _SLASH:
            return start
        elif at == limit:
            return limit
        elif in_comment:
            nested |= _is_named(data, at + 1, limit, key, size)
        else:
            in_comment = is_script and stands_at(_COMMENT, data, at, limit)
        at += 1
