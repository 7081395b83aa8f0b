"""What text goes through on its way to a file: another encoding, and compression."""

import codecs
from collections.abc import Callable
from typing import BinaryIO, Self

import pyarrow as pa

from textmill.errors import DataError, Option

_LEAST_BYTES = 1 << 20
# Even gzip's fastest level takes longer than the rest of a job.
_LEVELS = {"gzip": 1, "zstd": 3}


class Recoding:
    """Takes whole characters of UTF-8, and writes them edited and in another encoding."""

    def __init__(self, stream: BinaryIO, encoding: str, edit: Callable[[str], str]) -> None:
        self.edit = edit
        self.stream = stream
        self.encoding = encoding
        self.encoder = codecs.getincrementalencoder(encoding)()

    def write(self, data: bytes) -> None:
        try:
            self.stream.write(self.encoder.encode(self.edit(str(data, "utf-8", "surrogateescape"))))
        except UnicodeError:
            problem = f"The output has a character that {self.encoding} cannot hold. Set "
            raise DataError(problem, Option("output_encoding"), " to another codec.") from None


class Packing:
    """Compresses block by block, as `bgzip` and `pbzip2` do: Arrow's streams take no level."""

    def __init__(self, stream: BinaryIO, codec: str) -> None:
        self.stream = stream
        self.codec = codec
        self.held = bytearray()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is None:
            self._pack()

    def write(self, data: bytes) -> None:
        if len(self.held) >= _LEAST_BYTES:
            self._pack()
        self.held += memoryview(data)

    def _pack(self) -> None:
        data, self.held = self.held, bytearray()
        if self.codec in _LEVELS:
            self.stream.write(pa.Codec(self.codec, _LEVELS[self.codec]).compress(data))
            return
        packed = pa.BufferOutputStream()  # Arrow has bzip2 only as a stream.
        with pa.CompressedOutputStream(packed, self.codec) as stream:
            stream.write(data)
        self.stream.write(packed.getvalue())
