"""The style `hashed`. Users store its tokens, so they never change."""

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
        import hmac

        texts, ids = distinct(one_spelling(hidden.texts()) if self.fold else hidden.texts())
        keyed, digests = (
            hmac.new(self.key, digestmod="sha256").copy,
            [],
        )  # A copy is twice as quick as a new one.
        for text in texts:
            state = keyed()
            state.update(text)
            digests.append(state.digest())
        tokens = np.frombuffer(b"".join(digests), np.uint8).reshape(len(texts), -1)[:, :_TOKEN_BYTES]
        digits = np.frombuffer(tokens.tobytes().hex().encode(), f"V{2 * _TOKEN_BYTES}")
        return hidden.tagged(Strings.of_fixed_size(digits[ids]))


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
