"""One input file, and its bytes as blocks of UTF-8."""

import codecs
import io
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa

from textmill.errors import DataError, Option, Part
from textmill.files.options import Reading

STANDARD_STREAM = "-"
BLOCK_BYTES = 4 << 20
LONGEST_ROW_BYTES = 256 << 20
LF, CR = b"\n\r"
_PACKED = re.compile(
    rb"(?P<gzip>\x1f\x8b)|(?P<zstd>\x28\xb5\x2f\xfd|.\x2a\x4d\x18)|(?P<bz2>BZh[1-9](?:1AY&|\x17rE8))"
)
_BYTE_ORDERS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


def one_text(data: bytes | memoryview) -> pa.Array | None:
    """The bytes as an array of one string, with no copy, or None if they are not UTF-8."""
    offsets = pa.py_buffer(np.array([0, len(data)], np.int32 if len(data) < 1 << 31 else np.int64))
    kind = pa.string() if len(data) < 1 << 31 else pa.large_string()
    array = pa.Array.from_buffers(kind, 1, [None, offsets, pa.py_buffer(data)])
    try:
        array.validate(full=True)
    except pa.ArrowInvalid:
        return None
    return array


def count_lines(data: bytes) -> int:
    """How many line ends there are, of any of the three kinds."""
    codes = np.frombuffer(data, np.uint8)
    lines = np.count_nonzero(codes == LF)
    if b"\r" in data:
        lines += np.count_nonzero((codes[:-1] == CR) & (codes[1:] != LF)) + data.endswith(b"\r")
    return int(lines)


def last_line_end(data: bytes, before: int | None = None) -> int:
    """The position after the last line end, or 0. A final CR is passed over: its LF may yet come."""
    stop = len(data) if before is None else before
    feed = data.rfind(b"\n", 0, stop)
    return max(feed, data.rfind(b"\r", feed + 1, min(stop, len(data) - 1))) + 1


def whole_rows(
    file: "File", blocks: Iterator[bytes], line: int, last_row_end: Callable[[bytes, int, bool], int]
) -> Iterator[tuple[bytes, int]]:
    """The blocks cut again so that each holds whole rows, with the number of its first line.

    `last_row_end(data, line, is_last)` says how much of `data` is whole rows.
    """
    rest = b""
    for block in blocks:
        data = rest + block
        end = last_row_end(data, line, False)
        rows, rest = data[:end], data[end:]
        if rows:
            yield rows, line
            line += count_lines(rows)
        if len(rest) > LONGEST_ROW_BYTES:
            raise file.error(f"this row is over {LONGEST_ROW_BYTES >> 20} MiB. Is a quote left open?", line)
    if rest:
        last_row_end(rest, line, True)
        yield rest, line


class File:
    """A path, or standard input. `done` is how many of its stored bytes have been read.

    `row_groups` chooses a part of a Parquet file. `encoding` and `has_bom` are known after the first block.
    """

    def __init__(self, path: Path, reading: Reading, row_groups: Sequence[int] | None = None) -> None:
        self.path = path
        self.reading = reading
        self.row_groups = row_groups
        self.is_stdin = str(path) == STANDARD_STREAM
        self.name = "standard input" if self.is_stdin else str(path)
        self.size = path.stat().st_size if not self.is_stdin and path.is_file() else None
        self.done = 0
        self.encoding = codecs.lookup(reading.encoding).name.removesuffix("-sig")
        self.has_bom = self._is_packed = False
        self._peeked: Iterator[bytes] | None = None

    def place(self, line: int | None) -> str:
        return self.name if line is None else f"{self.name}, line {line}"

    def error(self, problem: Part, line: int | None = None) -> DataError:
        return DataError(problem).at(self.place(line))

    def peek(self) -> bytes:
        """The first block, which the next reading gives again: a pipe has no name to tell its format by."""
        blocks = self.unpacked()
        first = next(blocks, b"")
        self._peeked = chain([first], blocks)
        return first

    def unpacked(self) -> Iterator[bytes]:
        """The bytes, decompressed if they start as gzip, zstd or bzip2 do."""
        peeked, self._peeked = self._peeked, None
        return peeked or self._read()

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8 with no byte-order mark. What is UTF-8 already is checked by its parser."""
        blocks = self.unpacked()
        if self.encoding != "utf-8":
            blocks = self._recoded(blocks)
        first = next(blocks, b"")
        self.has_bom = first.startswith(codecs.BOM_UTF8)
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from blocks

    @property
    def is_plain(self) -> bool:
        """Whether `read_at` gives what `blocks` does. It is known after the first block."""
        return self.size is not None and self.encoding == "utf-8" and not self._is_packed

    def read_at(self, start: int, size: int) -> bytes:
        with self._open() as stored:
            self.done = stored.seek(start + len(codecs.BOM_UTF8) * self.has_bom)
            return stored.read(size)

    def text(self) -> str:
        return self.decode(b"".join(self.blocks()))

    def check_utf8(self, data: bytes, line: int = 1) -> None:
        if one_text(data) is None:  # Far faster than decoding.
            self.decode(data, line)

    def decode(self, data: bytes, line: int = 1) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise self.wrong_encoding(line + count_lines(data[: error.start])) from None

    def wrong_encoding(self, line: int) -> DataError:
        problem = f"the bytes are not {self.reading.encoding.upper()} text. Name the file's codec with "
        return self.error([problem, Option("encoding"), " (such as gb18030, utf-16 or cp1252)."], line)

    def _open(self) -> io.BufferedReader:
        if self.is_stdin and sys.stdin is None:
            raise self.error("it is closed.")
        # Not sys.stdin's own buffer: Python cannot shut down while a thread waits on that.
        return open(sys.stdin.fileno() if self.is_stdin else self.path, "rb", closefd=not self.is_stdin)

    def _read(self) -> Iterator[bytes]:
        with self._open() as stored:
            packed = _PACKED.match(stored.peek(8))
            self._is_packed = packed is not None
            stream = pa.CompressedInputStream(stored, packed.lastgroup) if packed else stored
            try:
                while block := stream.read(BLOCK_BYTES):
                    self.done = stored.tell() if self.size else 0
                    yield block
            except OSError as error:
                if packed is None or error.errno:
                    raise
                raise self.error(f"the {packed.lastgroup} data is damaged or cut short.") from None

    def _recoded(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        first = next(blocks, b"")
        if self.encoding == "utf-16":
            self.encoding = _BYTE_ORDERS.get(first[:2], self.encoding)
        decoder = codecs.getincrementaldecoder(self.encoding)()
        line = 1
        try:
            for block in chain([first], blocks):
                recoded = decoder.decode(block).encode()
                line += count_lines(recoded)
                yield recoded
            yield decoder.decode(b"", final=True).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += count_lines(error.object[: error.start].decode(error.encoding, "replace").encode())
            raise self.wrong_encoding(line) from None
