"""How long a host's label is in Punycode (RFC 3492). Only the length is worked out."""

from textmill.kernels.characters import CODE_POINTS, decode
from textmill.kernels.jit import Bytes, helper, routine

_BASE, _LEAST, _MOST, _SKEW, _DAMP, _FIRST_BIAS, _FIRST_CODE = 36, 1, 26, 38, 700, 72, 0x80


@helper
def _count_digits(delta: int, bias: int) -> int:
    digits = 1
    while True:
        threshold = min(max(digits * _BASE - bias, _LEAST), _MOST)
        if delta < threshold:
            return digits
        delta, digits = (delta - threshold) // (_BASE - threshold), digits + 1


@helper
def _adapt(delta: int, written: int, first: bool) -> int:
    delta //= _DAMP if first else 2
    delta += delta // written
    bias = 0
    while delta > (_BASE - _LEAST) * _MOST // 2:
        delta, bias = delta // (_BASE - _LEAST), bias + _BASE
    return bias + (_BASE - _LEAST + 1) * delta // (delta + _SKEW)


@routine
def fits_label(data: Bytes, start: int, end: int, longest: int) -> bool:
    """Whether a label that is not all ASCII takes at most `longest` characters, `xn--` included."""
    if end - start > 4 * longest:
        return False
    basic = 0
    for at in range(start, end):
        basic += data[at] < _FIRST_CODE
    length, written = len("xn--") + basic + (basic > 0), basic
    current, delta, bias = _FIRST_CODE, 0, _FIRST_BIAS
    while current < CODE_POINTS and length <= longest:
        following, at = CODE_POINTS, start
        while at < end:
            code, size = decode(data, at, end)
            at += size
            if code < current:
                delta += 1
            elif code > current:
                following = min(following, code)
            else:
                length += _count_digits(delta, bias)
                bias, delta, written = _adapt(delta, written + 1, written == basic), 0, written + 1
        delta += 1 + (following - current - 1) * (written + 1)
        current = following
    return length <= longest
