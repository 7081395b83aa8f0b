"""The character sets of twitter-text's rules, which the tag and URL kernels share."""

import string

from textmill.kernels.characters import SPACE, ascii_set, peek
from textmill.kernels.jit import Bytes, helper

ALPHANUMERIC = string.ascii_letters + string.digits
FULLWIDTH_AT, FULLWIDTH_HASH = map(ord, "＠＃")
_COLON, _SLASH = b":/"
_ODD_ACCENTS = (0x253, 0x254, 0x256, 0x257, 0x259, 0x25B, 0x263, 0x268, 0x26F, 0x272, 0x289, 0x28B, 0x2BB)


PUNCTUATION = ascii_set(string.punctuation.replace('"', "").replace("`", ""))


@helper
def is_space(classes: Bytes, code: int) -> bool:
    return classes[code] & SPACE != 0 or code == 0x180E


@helper
def is_invalid(code: int) -> bool:
    return code in (0xFFFE, 0xFEFF, 0xFFFF)


@helper
def is_invisible(code: int) -> bool:
    """The soft hyphen, and the characters of no width that join, part or set direction."""
    in_block = 0x200B <= code <= 0x200F or 0x202A <= code <= 0x202E or 0x2060 <= code <= 0x206F
    return in_block or code in (0xAD, 0x61C, 0xFE0E, 0xFE0F, 0xFEFF)


@helper
def is_accent(code: int) -> bool:
    if code < 0x250:
        return code >= 0xC0 and code != 0xD7 and code != 0xF7
    if code < 0x300:
        for accent in _ODD_ACCENTS:  # noqa: SIM110 (Numba has no generators)
            if code == accent:
                return True
        return False
    return code < 0x370 or 0x1E00 <= code <= 0x1EFF


@helper
def ends_scheme(data: Bytes, at: int, limit: int) -> bool:
    """Whether `://` stands at `at`."""
    return peek(data, at + 2, limit) == _SLASH and data[at + 1] == _SLASH and data[at] == _COLON
