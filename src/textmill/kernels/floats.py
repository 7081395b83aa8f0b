"""Lay out the shortest digits of floats, as Arrow prints them, the way that Python does."""

from textmill.kernels.characters import is_digit, peek
from textmill.kernels.jit import Bytes, Ints, OutBytes, OutInts, helper, kernel
from textmill.kernels.simd import append

LONGEST = 32
_MINUS, _PLUS, _POINT, _ZERO, _E = b"-+.0e"


@helper
def _read_digits(data: Bytes, at: int, end: int, digits: OutBytes) -> tuple[int, int]:
    """Write the significant digits. Return their number, and how many stand before the point."""
    count = point = 0
    fraction = False
    while at < end and data[at] != _E:
        if data[at] == _POINT:
            fraction = True
        elif count or data[at] != _ZERO:
            digits[count] = data[at]
            count += 1
            point += not fraction
        else:
            point -= fraction
        at += 1
    exponent = 0
    for place in range(at, end):
        if is_digit(data[place]):
            exponent = 10 * exponent + (data[place] & 15)
    while count and digits[count - 1] == _ZERO:
        count -= 1
    point += -exponent if peek(data, at + 1, end) == _MINUS else exponent
    return count, point if count else 1


@helper
def _put(out: OutBytes, to: int, byte: int) -> int:
    out[to] = byte
    return to + 1


@helper
def _write_digits(digits: Bytes, count: int, point: int, least_fraction: int, out: OutBytes, to: int) -> int:
    for place in range(min(point - 1, 0), max(count, point + least_fraction)):
        if place == point:
            to = _put(out, to, _POINT)
        to = _put(out, to, digits[place] if 0 <= place < count else _ZERO)
    return to


@helper
def _write_exponent(exponent: int, out: OutBytes, to: int) -> int:
    to = _put(out, _put(out, to, _E), _MINUS if exponent < 0 else _PLUS)
    size = abs(exponent)
    if size >= 100:
        to = _put(out, to, _ZERO + size // 100)
    return _put(out, _put(out, to, _ZERO + size // 10 % 10), _ZERO + size % 10)


@kernel
def restyle(data: Bytes, offsets: Ints, digits: OutBytes, out: OutBytes, out_offsets: OutInts) -> None:
    """Python writes `1.0` for `1`, and an exponent below 1e-4 and from 1e16. `digits` is scratch."""
    to = out_offsets[0] = 0
    for row in range(len(offsets) - 1):
        at, end = offsets[row], offsets[row + 1]
        if peek(data, at, end) == _MINUS:
            at, to = at + 1, _put(out, to, _MINUS)
        if is_digit(peek(data, at, end)):
            count, point = _read_digits(data, at, end, digits)
            if -4 < point <= 16:
                to = _write_digits(digits, count, point, 1, out, to)
            else:
                to = _write_exponent(point - 1, out, _write_digits(digits, count, 1, 0, out, to))
        else:  # "inf", "nan", or a null row.
            append(out, to, data, at, end - at)
            to += end - at
        out_offsets[row + 1] = to
