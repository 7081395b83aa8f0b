"""The style `hashed`."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from textmill.columns import Strings, arrays
from textmill.errors import UsageError, WrongTypeError
from textmill.signatures import checked
from textmill.styles.style import Edits, Hidden, Style

_TOKEN_BYTES = 8

_SHA256_BLOCK = 64


_SHORTEST_KEY = 16


@dataclass(frozen=True)
class Hashed(Style):
    key: bytes = field(repr=False)

    def edit(self, hidden: Hidden) -> Edits:
        encoded = hidden.texts().to_arrow(pa.large_binary()).dictionary_encode()
        digests = np.frombuffer(
            b"".join(self._digests(encoded.dictionary.to_numpy(zero_copy_only=False))), np.uint8
        )
        digits = digests.reshape(-1, 32)[:, :_TOKEN_BYTES].tobytes().hex().encode()
        tokens = np.frombuffer(digits, f"V{2 * _TOKEN_BYTES}")
        return hidden.tagged(Strings.of_fixed_size(tokens[arrays.to_ints(encoded.indices)]))

    def _digests(self, texts: Iterable[bytes]) -> Iterable[bytes]:
        """HMAC (RFC 2104). Copying its two keyed states is much quicker than calling `hmac` each time."""
        key = hashlib.sha256(self.key).digest() if len(self.key) > _SHA256_BLOCK else self.key
        padded = (bytes(byte ^ pad for byte in key.ljust(_SHA256_BLOCK, b"\0")) for pad in (0x36, 0x5C))
        new_inner, new_outer = (hashlib.sha256(each).copy for each in padded)
        for text in texts:
            inner, outer = new_inner(), new_outer()
            inner.update(text)
            outer.update(inner.digest())
            yield outer.digest()


@checked
def hashed(key: bytes | str) -> Style:
    """`<PERSON_`, the first 16 hex digits of HMAC-SHA256(key, text), and `>`. A str is taken as UTF-8."""
    if not isinstance(key, bytes | str):
        raise WrongTypeError(f"A hashing key is bytes or a str, not {type(key).__name__}.")
    secret = key.encode(errors="surrogateescape") if isinstance(key, str) else key
    if len(secret) < _SHORTEST_KEY:
        raise UsageError(f"A hashing key needs at least {_SHORTEST_KEY} bytes, or its tokens can be guessed.")
    return Hashed(secret)
