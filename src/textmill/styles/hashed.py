"""The style `hashed`. Users store its tokens, so they never change."""

import hmac
from dataclasses import dataclass, field

import numpy as np

from textmill.columns import Strings
from textmill.signatures import checked
from textmill.styles.spelling import one_spelling
from textmill.styles.style import Edits, Hidden, Style, distinct, secret

_TOKEN_BYTES = 8


@dataclass(frozen=True)
class Hashed(Style):
    key: bytes = field(repr=False)
    fold: bool = False

    def edit(self, hidden: Hidden) -> Edits:
        texts, ids = distinct(one_spelling(hidden.texts()) if self.fold else hidden.texts())
        key, digest = self.key, hmac.digest
        digests = np.frombuffer(b"".join([digest(key, text, "sha256") for text in texts]), np.uint8)
        digits = digests.reshape(len(texts), -1)[:, :_TOKEN_BYTES].tobytes().hex().encode()
        return hidden.tagged(Strings.of_fixed_size(np.frombuffer(digits, f"V{2 * _TOKEN_BYTES}")[ids]))


@checked
def hashed(key: bytes | str, *, fold: bool = False) -> Style:
    """The label and a keyed hash, so that masked tables can be joined.

    The hash is the first 16 hex digits of the HMAC-SHA256 of the text.

    Args:
        key: A secret of at least 16 bytes.
        fold: Give all spellings of a text one token: hash its loose form, and of a number the digits alone.

    >>> plain.mask("Hi There", tm.whole("P"), style=tm.styles.hashed(bytes([11] * 20)))
    '<P_b0344c61d8db3853>'
    """
    return Hashed(secret(key, "A hashing"), fold)
