"""Print integers. Arrow's cast takes several times as long, which would be most of a fill."""

from textmill.kernels.jit import Ints, OutBytes, OutInts, helper, kernel
from textmill.kernels.simd import lowest_bit, shift_down, store_word

LONGEST = 20
_GROUP = 10**8
_ZEROS = 0x3030_3030_3030_3030
_MINUS = ord("-")


@helper
def _digits(number: int) -> int:
    """The eight digits of a number below 10**8, a byte each, the first of them lowest.

    Each step halves every field at once, dividing by a multiplication and a shift.
    """
    fours = number // 10_000 | number % 10_000 << 32
    high = (fours * 10_486 >> 20) & 0x7F_0000_007F
    twos = high | (fours - 100 * high) << 16
    high = (twos * 103 >> 10) & 0x000F_000F_000F_000F
    return high | (twos - 10 * high) << 8


@helper
def _write(number: int, padded: bool, out: OutBytes, to: int) -> int:
    digits = _digits(number)
    zeros = 0 if padded else min(lowest_bit(digits) >> 3, 7)
    store_word(out, to, shift_down(digits | _ZEROS, 8 * zeros))
    return to + 8 - zeros


@kernel
def print_integers(numbers: Ints, out: OutBytes, out_offsets: OutInts) -> None:
    to = out_offsets[0] = 0
    for row in range(len(numbers)):
        number = numbers[row]
        if 0 <= number < _GROUP:
            to = _write(number, False, out, to)
        else:
            # The lowest int64 has no opposite, so the last group is split off before the sign is.
            upper, low = number // _GROUP, number % _GROUP
            if number < 0:
                out[to] = _MINUS
                to, upper, low = to + 1, -upper - (low > 0), -low % _GROUP
            if upper >= _GROUP:
                to = _write(upper // _GROUP, False, out, to)
            if upper:
                to = _write(upper % _GROUP, upper >= _GROUP, out, to)
            to = _write(low, upper > 0, out, to)
        out_offsets[row + 1] = to
