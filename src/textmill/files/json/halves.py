"""Half of an emoji, which JSON can spell and UTF-8 cannot. A private-use character stands in for it."""

import re

_SHIFT = 0x100000
_ESCAPE = re.compile(rb"(?i)\\(?:\\|ud[89ab]..\\ud[c-f]..|u(d[89a-f][\da-f]{2}))")
_STAND_IN = re.compile(rb"\xf4\x8d[\xa0-\xbf][\x80-\xbf]")


def hidden(data: bytes) -> bytes:
    return _ESCAPE.sub(lambda found: chr(_SHIFT + int(found[1], 16)).encode() if found[1] else found[0], data)


def escaped(data: bytes) -> bytes:
    """Undoes `hidden`."""
    return _STAND_IN.sub(lambda found: b"\\u%x" % (ord(found[0].decode()) - _SHIFT), data)


def replaced(data: bytes) -> bytes:
    """For the formats that cannot hold them."""
    return _STAND_IN.sub("\N{REPLACEMENT CHARACTER}".encode(), data)
