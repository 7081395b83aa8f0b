"""What `mask` writes in place of a span.

>>> import textmill as tm
>>> tm.styles.stars(keep_last=4)
Stars(char='*', keep_first=0, keep_last=4)
"""

from textmill.errors import UsageError, WrongTypeError
from textmill.styles.kinds import Hashed, Keep, Label, Numbered, Stars, Style

__all__ = ["Style", "hashed", "keep", "label", "numbered", "stars"]

_SHORTEST_KEY = 16


def stars(char: str = "*", keep_first: int = 0, keep_last: int = 0) -> Style:
    """One `char` for each code point. A span no longer than what is kept is hidden whole."""
    if not isinstance(char, str) or len(char) != 1:
        raise UsageError("char must be one character. For a longer text, pass that text as the style.")
    if not all(isinstance(count, int) and 0 <= count < 1 << 40 for count in (keep_first, keep_last)):
        raise UsageError("keep_first and keep_last must be whole numbers, 0 or more.")
    return Stars(char, keep_first, keep_last)


def label() -> Style:
    """`<PERSON>`. A span with no label is labelled `REDACTED`."""
    return Label()


def numbered() -> Style:
    """`<PERSON_1>`. Within a row, the same label and text get the same number."""
    return Numbered()


def hashed(key: bytes | str) -> Style:
    """`<PERSON_`, the first 16 hex digits of HMAC-SHA256(key, text), and `>`. A str is taken as UTF-8."""
    if not isinstance(key, bytes | str):
        raise WrongTypeError(f"A hashing key is bytes or a str, not {type(key).__name__}.")
    secret = key.encode(errors="surrogateescape") if isinstance(key, str) else key
    if len(secret) < _SHORTEST_KEY:
        raise UsageError(f"A hashing key needs at least {_SHORTEST_KEY} bytes, or its tokens can be guessed.")
    return Hashed(secret)


def keep() -> Style:
    """The text as it is. A kept span does not shield the spans that overlap it."""
    return Keep()
