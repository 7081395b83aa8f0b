"""Find what to change in HTML so that the text a reader sees is left. Ids are packed as in `entities`.

A gap is a run of markup and whitespace that holds a line break, or the boundary of a block or a cell.
Each piece of markup is recorded as it is met. When a gap ends, its matches are settled together.
"""

from textmill.kernels.elements import (
    BLOCK,
    BREAK,
    CELL,
    ESCAPABLE,
    HIDDEN,
    INLINE,
    LITERAL,
    SCRIPT,
    TEMPLATE,
    TEXT,
    UNCLOSED,
    content_end,
    is_blank,
    is_end_tag,
    next_byte,
    read_markup,
    read_tag,
    skip_blanks,
)
from textmill.kernels.entities import SAFE, SIZE_SHIFT, read_reference
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, Table, helper, kernel, record, routine, row_of

_LESS = ord("<")
_NEWLINE, _SPACE = (byte | 1 << SIZE_SHIFT for byte in b"\n ")
_ROWS, _STARTS, _ENDS, _IDS = range(4)
_CLOSED = -1


@helper
def _gap_start(data: Bytes, floor: int, found: Found, first: int) -> tuple[int, int]:
    """Where the gap that holds this match starts, and its first match."""
    start = found[_STARTS, first]
    while True:
        while start > floor and is_blank(data[start - 1]):
            start -= 1
        if start == floor or first == 0 or found[_ENDS, first - 1] < start or found[_IDS, first - 1]:
            return start, first
        first -= 1
        start = found[_STARTS, first]


@helper
def _settle(
    data: Bytes, floor: int, limit: int, gap: tuple[int, int, int, bool], found: Found, count: int
) -> int:
    """`gap` is one of its matches, its end, its line breaks, and whether it holds a boundary."""
    first, end, breaks, has_boundary = gap
    start, first = _gap_start(data, floor, found, first)
    is_at_edge = start == floor or end == limit
    if not has_boundary:
        for match in range(first, count if is_at_edge else first):
            found[_IDS, match] = 0
        return count
    row = found[_ROWS, first]
    count = record(found, first, row, start, end, 0 if is_at_edge else _NEWLINE if breaks else _SPACE)
    for _ in range(1, 0 if is_at_edge else breaks):
        count = record(found, count, row, end, end, _NEWLINE)
    return count


@routine
def _read_element(elements: Ints, data: Bytes, at: int, limit: int, is_broken: bool) -> tuple[int, int, int]:
    """The kind of what starts at `at`, the end of what is to go, and where markup may stand again.

    After a tag that never closes, the row's other tags must close before the next `<`. So no byte
    is read again and again.
    """
    kind, end = read_markup(
        elements, data, at, next_byte(_LESS, data, at + 1, limit) if is_broken else limit, limit
    )
    if kind < HIDDEN or is_end_tag(data, at, limit):
        return kind, end, end
    resume = content_end(data, at, end, limit, kind == SCRIPT)
    return kind, resume if kind < ESCAPABLE else end, resume


@routine
def _template_end(elements: Ints, data: Bytes, at: int, limit: int, is_broken: bool) -> tuple[int, bool]:
    """The end of the template whose content starts at `at`, and whether the row is broken by then."""
    depth = 1
    while depth and at < limit:
        at = next_byte(_LESS, data, at, limit)
        kind, _, resume = _read_element(elements, data, at, limit, is_broken)
        is_broken |= kind == UNCLOSED
        if kind == TEMPLATE:
            depth += -1 if is_end_tag(data, at, limit) else 1
        at = max(resume, at + 1)
    return min(at, limit), is_broken


@kernel
def find_markup(
    elements: Ints,
    trie: Table,
    names: Bytes,
    values: Ints,
    data: Bytes,
    offsets: Ints,
    signs: Ints,
    memo: OutInts,
    found: Found,
) -> int:
    """Record markup and references. `signs` are the places of `<` and `&`."""
    count = cursor = index = resume = markup_resume = 0
    while index < len(signs):
        row, cursor = row_of(offsets, signs[index], cursor)
        floor, limit = offsets[row], offsets[row + 1]
        first, gap_end, breaks, has_boundary, is_broken = 0, _CLOSED, 0, False, False
        while True:
            at = min(signs[index], limit) if index < len(signs) else limit
            if at < resume:
                index += 1
                continue
            kind, end, value = TEXT, at, 0
            if at < limit and data[at] != _LESS:
                value, end = read_reference(trie, names, values, memo, data, at, limit, SAFE)
            elif markup_resume <= at < limit:
                kind, end = (TEXT, at) if is_broken else read_tag(elements, data, at, limit)
                if kind == INLINE and gap_end == _CLOSED:  # Most tags are such.
                    count, resume, index = record(found, count, row, at, end, 0), end, index + 1
                    continue
                if not INLINE <= kind < TEMPLATE:
                    kind, end, markup_resume = _read_element(elements, data, at, limit, is_broken)
                    is_broken |= kind == UNCLOSED
                    if kind == TEMPLATE and not is_end_tag(data, at, limit):
                        end, is_broken = _template_end(elements, data, end, limit, is_broken)
                value = _NEWLINE if kind == BREAK else 0

            if gap_end != _CLOSED and (at != gap_end or kind < INLINE):
                count = _settle(data, floor, limit, (first, gap_end, breaks, has_boundary), found, count)
                gap_end, breaks, has_boundary = _CLOSED, 0, False
            if at == limit:
                break
            is_block = kind in (BLOCK, LITERAL)
            has_boundary |= is_block | (kind == CELL)
            breaks += (kind == BREAK) | (is_block & (breaks == 0))
            if has_boundary or breaks:
                first, gap_end = count if gap_end == _CLOSED else first, skip_blanks(data, end, limit)
            if end > at:
                count = record(found, count, row, at, end, value)
            resume, index = markup_resume if kind == LITERAL else end, index + 1
    return count
