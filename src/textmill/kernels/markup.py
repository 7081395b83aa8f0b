"""Find what to change in HTML so that the text a reader sees is left. Ids are packed as in `entities`.

A gap is a run of markup and whitespace. Each piece of markup is recorded as it is met. Once the gap
has ended, if it held the boundary of a block or a cell, one match for all of it takes their place.
"""

from textmill.kernels.elements import (
    BLOCK,
    BREAK,
    CELL,
    ESCAPABLE,
    HIDDEN,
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
    skip_blanks,
)
from textmill.kernels.entities import SAFE, SIZE_SHIFT, decode_reference
from textmill.kernels.jit import Bytes, Found, Ints, Table, helper, kernel, record, row_of

_LESS = ord("<")
_NEWLINE, _SPACE = (byte | 1 << SIZE_SHIFT for byte in b"\n ")
_ROWS, _STARTS, _ENDS, _IDS = range(4)


@helper
def _end_gap(
    data: Bytes, floor: int, limit: int, gap: tuple[int, int, int, bool], found: Found, count: int
) -> int:
    """`gap` is its first match, its end, its line breaks, and whether it holds a boundary."""
    first, end, breaks, has_boundary = gap
    if not (breaks or has_boundary):
        return count
    start = found[_STARTS, first]
    while start > floor and is_blank(data[start - 1]):
        start -= 1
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


@kernel
def find_markup(
    elements: Ints,
    trie: Table,
    names: Bytes,
    values: Ints,
    data: Bytes,
    offsets: Ints,
    signs: Ints,
    found: Found,
) -> int:
    """Record markup and references. `signs` are the places of `<` and `&`.

    After a tag that never closes, the row's other tags must close before the next `<`. So no byte
    is read more than twice.
    """
    count = cursor = index = 0
    while index < len(signs):
        row, cursor = row_of(offsets, signs[index], cursor)
        floor, limit = offsets[row], offsets[row + 1]
        resume = markup_resume = templates = first = breaks = 0
        gap_end, has_boundary, is_broken = -1, False, False
        while index < len(signs) and signs[index] < limit:
            at, index = signs[index], index + 1
            if at < resume:
                continue
            if data[at] == _LESS:
                if at < markup_resume:
                    continue
                reach = next_byte(_LESS, data, at + 1, limit) if is_broken else limit
                kind, end = read_markup(elements, data, at, reach, limit)
                is_broken |= kind == UNCLOSED
                value = _NEWLINE if kind == BREAK else 0
            else:
                kind = TEXT
                value, end = decode_reference(trie, names, values, data, at, limit, SAFE)
            if end == at:
                continue
            resume = end
            if kind >= HIDDEN and not is_end_tag(data, at, limit):
                markup_resume = content_end(data, at, end, limit, kind == SCRIPT)
                resume = end if kind == ESCAPABLE else markup_resume
                end = markup_resume if kind < ESCAPABLE else end

            if (
                templates
            ):  # The last match is the outer template, which runs to the row's end until it closes.
                templates += (kind == TEMPLATE) * (-1 if is_end_tag(data, at, limit) else 1)
                if not templates:
                    found[_ENDS, count - 1], gap_end = end, skip_blanks(data, end, limit)
                continue
            if kind == TEMPLATE and not is_end_tag(data, at, limit):
                templates, end = 1, limit

            if at != gap_end or kind == TEXT:
                count = _end_gap(data, floor, limit, (first, gap_end, breaks, has_boundary), found, count)
                first, breaks, has_boundary = count, 0, False
            count = record(found, count, row, at, end, value)
            gap_end = -1 if kind == TEXT else skip_blanks(data, end, limit)
            is_block = kind in (BLOCK, LITERAL)
            has_boundary |= is_block or kind == CELL
            breaks += kind == BREAK or (is_block and not breaks)
        count = _end_gap(data, floor, limit, (first, gap_end, breaks, has_boundary), found, count)
    return count
