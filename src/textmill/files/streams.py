"""One input file: how to read it, and its bytes as blocks of UTF-8."""

import codecs
import gzip
import io
import sys
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
import pyarrow as pa

from textmill.errors import DataError, UsageError

STANDARD_STREAM = "-"
BLOCK_BYTES = 4 << 20
LONGEST_ROW_BYTES = 256 << 20
LF, CR = b"\n\r"


@dataclass(frozen=True)
class Reading:
    """What a file cannot always say about itself. None leaves it to the file."""

    format: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    quotes: bool | None = None
    skip_lines: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        check_encoding(self.encoding)
        if self.delimiter is not None and (len(self.delimiter.encode()) != 1 or self.delimiter in '"\r\n'):
            raise UsageError("delimiter= takes one ASCII character, other than a quote or a line end.")
        if (self.skip_lines or 0) < 0:
            raise UsageError("skip_lines= cannot be negative.")


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(
            f"There is no encoding {encoding!r}. Usual ones are utf-8, utf-16, gb18030 and cp1252."
        ) from None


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
    """A path, or standard input. `done` is how many of its stored bytes have been read."""

    def __init__(self, path: Path, reading: Reading) -> None:
        self.path = path
        self.reading = reading
        self.is_stdin = str(path) == STANDARD_STREAM
        self.name = "standard input" if self.is_stdin else str(path)
        self.size = path.stat().st_size if not self.is_stdin and path.is_file() else None
        self.done = 0

    def place(self, line: int | None) -> str:
        return self.name if line is None else f"{self.name}, line {line}"

    def error(self, problem: str, line: int | None = None) -> DataError:
        return DataError(f"{self.place(line)}: {problem}")

    def peek(self) -> bytes:
        """The first bytes of a pipe, which has no name to tell its format by."""
        return self._pipe.peek(16)

    @cached_property
    def _pipe(self) -> io.BufferedReader:
        # Not sys.stdin's own buffer: Python cannot shut down while a thread waits on that.
        return open(sys.stdin.fileno() if self.is_stdin else self.path, "rb", closefd=not self.is_stdin)

    def stored(self) -> io.BufferedReader:
        """The bytes as they are stored, for the caller to close."""
        return self._pipe if self.size is None else self.path.open("rb")

    def blocks(self) -> Iterator[bytes]:
        """The text as UTF-8 with no byte-order mark. What is UTF-8 already is checked by its parser."""
        blocks = self._unpacked()
        if codecs.lookup(self.reading.encoding).name not in ("utf-8", "utf-8-sig"):
            blocks = self._recoded(blocks)
        yield next(blocks, b"").removeprefix(codecs.BOM_UTF8)
        yield from blocks

    def text(self) -> str:
        return self.decode(b"".join(self.blocks()))

    def check_utf8(self, data: bytes, line: int = 1) -> None:
        try:
            pa.array([data], pa.large_binary()).cast(pa.large_string())  # Far faster than decoding.
        except pa.ArrowInvalid:
            self.decode(data, line)

    def decode(self, data: bytes, line: int = 1) -> str:
        try:
            return data.decode()
        except UnicodeDecodeError as error:
            raise self.wrong_encoding(line + count_lines(data[: error.start])) from None

    def wrong_encoding(self, line: int) -> DataError:
        return self.error(
            f"the bytes are not {self.reading.encoding.upper()} text. "
            "Name the file's codec with encoding= (such as gb18030, utf-16 or cp1252).",
            line,
        )

    def _unpacked(self) -> Iterator[bytes]:
        with self.stored() as stored:
            is_gzip = stored.peek(2).startswith(b"\x1f\x8b")
            stream = cast(BinaryIO, gzip.GzipFile(fileobj=stored) if is_gzip else stored)
            try:
                while block := stream.read(BLOCK_BYTES):
                    self.done = stored.tell() if self.size else 0
                    yield block
            except (EOFError, zlib.error, gzip.BadGzipFile):
                raise self.error("the gzip data is damaged or cut short.") from None

    def _recoded(self, blocks: Iterator[bytes]) -> Iterator[bytes]:
        decoder = codecs.getincrementaldecoder(self.reading.encoding)()
        line = 1
        try:
            for block in blocks:
                recoded = decoder.decode(block).encode()
                line += count_lines(recoded)
                yield recoded
            yield decoder.decode(b"", final=True).encode()
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += count_lines(error.object[: error.start].decode(error.encoding, "replace").encode())
            raise self.wrong_encoding(line) from None
