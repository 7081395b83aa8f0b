"""Find the heading over a cell, where a text holds a table as CSV or Markdown writes one."""

from textmill.kernels.jit import Bytes, Ints, OutInts, helper, kernel, routine

_NEWLINE, _RETURN, _SPACE, _QUOTE = 0x0A, 0x0D, 0x20, 0x22
# No line of a table is longer. This bounds the work for each cell.
_WIDEST = 2048


@helper
def _parts_cells(byte: int) -> bool:
    """A comma, a semicolon, a tab or a bar."""
    return byte in (0x2C, 0x3B, 0x09, 0x7C)


@helper
def _is_at_edge(data: Bytes, at: int, step: int, outside: int) -> bool:
    """Whether only spaces and quotes stand between `at` and the end of its cell."""
    while at != outside and data[at] in (_SPACE, _QUOTE):
        at += step
    return at == outside or _parts_cells(data[at]) or data[at] in (_NEWLINE, _RETURN)


@routine
def _cell_end(data: Bytes, at: int, limit: int, sign: int) -> int:
    """The next `sign` outside quotes, or the end of the line. A sign of 0 stands for any."""
    quoted = False
    while at < limit and data[at] != _NEWLINE:
        if not quoted and (data[at] == sign if sign else _parts_cells(data[at])):
            break
        quoted ^= data[at] == _QUOTE
        at += 1
    return at


@helper
def _count_signs(data: Bytes, line: int, limit: int, sign: int) -> tuple[int, int]:
    """Their number, and where the line ends."""
    count, at = 0, _cell_end(data, line, limit, sign)
    while at < limit and data[at] != _NEWLINE:
        count, at = count + 1, _cell_end(data, at + 1, limit, sign)
    return count, at


@kernel
def find_headings(
    data: Bytes, offsets: Ints, rows: Ints, starts: Ints, ends: Ints, firsts: OutInts, lasts: OutInts
) -> None:
    """Write where the heading of each stretch starts and ends. It is empty unless the stretch fills a cell.

    A table is a run of lines with equally many of the sign that its first line has first.
    Starts are in order, so each line is counted once.
    """
    row, line, line_end, table, sign, width = -1, 0, 0, 0, 0, 0
    for index in range(len(rows)):
        start, floor, limit = starts[index], offsets[rows[index]], offsets[rows[index] + 1]
        firsts[index] = lasts[index] = start
        if not (_is_at_edge(data, start - 1, -1, floor - 1) and _is_at_edge(data, ends[index], 1, limit)):
            continue
        if rows[index] != row:
            row, line_end, width = rows[index], floor - 1, -1
        while line_end < start:
            line = line_end + 1
            count, line_end = _count_signs(data, line, limit, sign)
            if count != width or not count:
                first = _cell_end(data, line, line_end, 0)
                table, sign = line, data[first] if first < line_end else 0
                width = _count_signs(data, line, line_end, sign)[0]
        if table < line and line_end - line < _WIDEST:
            end, farthest = table - 1, min(table + _WIDEST, line)
            for _ in range(_count_signs(data, line, start, sign)[0] + 1):
                firsts[index] = min(end + 1, farthest)
                lasts[index] = end = _cell_end(data, firsts[index], farthest, sign)
