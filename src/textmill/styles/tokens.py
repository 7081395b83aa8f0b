"""Encrypted tokens. Users store them, so their format never changes.

A token is `<LABEL:body>`. The body is AES-256-SIV (RFC 5297) of the text, in unpadded URL-safe base64. The
cipher's 64 bytes of key are HKDF-SHA256 of the caller's, with no salt and `_PURPOSE` as the info. The label
is not authenticated: equal texts then have equal bodies under any label, and nothing restored depends on it.
"""

from dataclasses import dataclass, field, replace
from itertools import repeat
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns import Ints, Slices, Strings, arrays
from textmill.matching.matches import NO_LABEL, Aim, Finder, Matches
from textmill.matching.prefixes import prefixes
from textmill.styles.style import distinct, from_bytes

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

_PURPOSE = b"textmill.styles.encrypted"
# In a label these would hide where its token starts, or break the JSON round it.
_UNFIT = np.frombuffer(b'<>"\\' + bytes(range(32)), np.uint8)
# The shortest body has 23 characters. One that has lost a few is noticed too.
_SHAPE, _SHORTEST = r'^<[^"\\\x00-\x1f]*:[A-Za-z0-9_-]{20,}>$', 23
# What a body may end with, by its length modulo 4. The cipher cannot check the bits that are spare.
_LAST = (bytes(range(128)), b"", b"AQgw", b"AEIMQUYcgkosw048")


class Opened(NamedTuple):
    #: The tokens that pass their check. Their ids are rows of `texts`.
    sound: Matches
    texts: Strings
    #: The row of each token that fails it.
    failed: Ints


@dataclass(frozen=True)
class Tokens(Finder):
    """Writes and reads the tokens of one key. As a finder, it finds those that pass their check."""

    key: bytes = field(repr=False)

    def _cipher(self) -> "AESSIV":
        from cryptography.hazmat.primitives.ciphers.aead import AESSIV
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF

        return AESSIV(HKDF(SHA256(), 64, None, _PURPOSE).derive(self.key))

    def bodies(self, texts: Strings) -> Strings:
        from base64 import urlsafe_b64encode

        plain, ids = distinct(texts)
        sealed = from_bytes(list(map(self._cipher().encrypt, plain, repeat(None))))
        # Each is filled with zeros to whole groups of three bytes, so that one call encodes them all.
        sizes, ends = sealed.sizes(), sealed.offsets[1:]
        zeros = Slices(np.zeros(2, np.uint8), arrays.zeros(len(sizes)), -sizes % 3)
        filled = sealed.splice(np.arange(len(sizes)), ends, ends, zeros)
        starts = (filled.offsets // 3 * 4)[ids]
        digits = np.frombuffer(urlsafe_b64encode(filled.data.data), np.uint8)
        return Slices(digits, starts, starts + ((4 * sizes + 2) // 3)[ids]).gather()

    def open(self, text: Strings) -> Opened:
        if not len(found := _shaped_like_tokens(text)):
            return Opened(found, NO_LABEL, found.rows)
        from base64 import urlsafe_b64decode

        from cryptography.exceptions import InvalidTag

        decrypt = self._cipher().decrypt

        def text_of(token: bytes) -> bytes:
            """Empty if it fails its check."""
            body = token[token.rindex(b":") + 1 : -1]
            try:
                sealed = urlsafe_b64decode(body + b"==")
                return decrypt(sealed, None) if body[-1] in _LAST[len(body) % 4] else b""
            except (InvalidTag, ValueError):
                return b""

        tokens, found.ids = distinct(found.slices(text).gather())
        texts = from_bytes(list(map(text_of, tokens)))
        sound = texts.sizes() > 0
        failed = ~sound
        failed[failed] = [not _is_markup(tokens[each]) for each in np.flatnonzero(failed).tolist()]
        return Opened(found.take(sound[found.ids]), texts, found.rows[failed[found.ids]])

    def find(self, text: Strings, aim: Aim) -> Matches:
        return self.open(text).sound.labelled(NO_LABEL)


def fit_for_tokens(labels: Strings) -> Strings:
    """With `_` for each character that a token's label cannot have."""
    return replace(
        labels, data=np.where(np.isin(labels.data, _UNFIT), np.uint8(ord("_")), labels.data), origin=None
    )


def _shaped_like_tokens(text: Strings) -> Matches:
    signs = prefixes(b"<", b">").positions(text.data)
    kinds = text.data[signs]
    pairs = np.flatnonzero((kinds[:-1] < kinds[1:]) & (np.diff(signs) >= _SHORTEST - 1))
    starts, ends = signs[pairs], signs[pairs + 1] + 1
    rows = np.searchsorted(text.offsets, starts, "right") - 1
    found = Matches(rows, starts, ends, arrays.zeros(len(rows))).take(ends <= text.offsets[rows + 1])
    if not len(found):
        return found
    import pyarrow.compute as pc

    candidates = found.slices(text).gather().to_arrow(pa.large_binary())
    return found.take(arrays.to_flags(pc.match_substring_regex(candidates, _SHAPE)))


def _is_markup(token: bytes) -> bool:
    """Whether what fails its check is likelier XML or a URN, as `<xs:nonNegativeIntegerValue>` is.

    A real body is random, so it nearly always mixes both cases with something else.
    """
    label, _, body = token[1:-1].rpartition(b":")
    return label != label.upper() and (body.isalpha() or body in (body.lower(), body.upper()))
