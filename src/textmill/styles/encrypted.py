"""The style `encrypted`, and its tokens. Users store them, so their format never changes.

A token is `<LABEL:body>`. The body is AES-256-SIV (RFC 5297) of the text, in unpadded URL-safe base64. The
cipher's 64 bytes of key are HKDF-SHA256 of the caller's, with no salt and `_PURPOSE` as the info. The label
is not authenticated: equal texts then have equal bodies under any label, and nothing restored depends on it.
"""

from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from textmill.columns import Strings
from textmill.signatures import checked
from textmill.styles.style import Edits, Hidden, Style, distinct, from_bytes, secret

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

_PURPOSE = b"textmill.styles.encrypted"
_COLON = Strings.of([":"])
# In a label these would hide where its token starts, or break the JSON round it. They are written as "_".
_UNFIT = np.frombuffer(b'<>"\\' + bytes(range(32)), np.uint8)
#: What may be a token. The shortest body has 23 characters, and one that has lost a few is noticed too.
TOKEN = r'<[^<>"\\\x00-\x1f]*:[A-Za-z0-9_-]{20,}>'


@dataclass(frozen=True)
class Encrypted(Style):
    key: bytes = field(repr=False)

    def _cipher(self) -> "AESSIV":
        from cryptography.hazmat.primitives.ciphers.aead import AESSIV
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF

        return AESSIV(HKDF(SHA256(), 64, None, _PURPOSE).derive(self.key))

    def edit(self, hidden: Hidden) -> Edits:
        texts, ids = distinct(hidden.texts())
        encrypt = self._cipher().encrypt
        bodies = from_bytes([urlsafe_b64encode(encrypt(text, None)).rstrip(b"=") for text in texts])
        labels = hidden.spans.labels
        fit = Strings(np.where(np.isin(labels.data, _UNFIT), np.uint8(ord("_")), labels.data), labels.offsets)
        return replace(hidden, spans=replace(hidden.spans, labels=fit)).tagged(bodies.take(ids), _COLON)

    def decrypt(self, tokens: Sequence[bytes]) -> list[bytes | None]:
        """The text of each token; None if it fails its check."""
        from cryptography.exceptions import InvalidTag

        decrypt = self._cipher().decrypt

        def text_of(token: bytes) -> bytes | None:
            body = token[token.rindex(b":") + 1 : -1]
            try:
                sealed = urlsafe_b64decode(body + b"==")
                # The last character has bits to spare, which the cipher cannot check.
                return decrypt(sealed, None) if urlsafe_b64encode(sealed).startswith(body) else None
            except (InvalidTag, ValueError):
                return None

        return list(map(text_of, tokens))


def is_markup(token: bytes) -> bool:
    """Whether what fails its check is likelier XML or a URN, as `<xs:nonNegativeIntegerValue>` is.

    A real body is random, so it nearly always mixes both cases with something else.
    """
    label, _, body = token[1:-1].rpartition(b":")
    return label != label.upper() and (body.isalpha() or body in (body.lower(), body.upper()))


@checked
def encrypted(key: bytes | str) -> Style:
    """The label and the text encrypted, which unmask restores. Equal texts give equal tokens.

    Args:
        key: A random secret of at least 16 bytes.

    >>> plain.mask("ask Zork", tm.keywords({"Zork": "P"}), style=tm.styles.encrypted("only an example key"))
    'TOKEN'
    """
    return Encrypted(secret(key, "An encryption"))
