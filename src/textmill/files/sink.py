"""Where rows go: a file that appears whole or not at all, or a stream."""

import codecs
import errno
import gzip
import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import BinaryIO, cast

from textmill.errors import DataError, UsageError, listing
from textmill.files.chunks import Chunk, Layout
from textmill.files.formats import BINARY_FORMATS, FORMATS, format_of, is_gzipped, module_for
from textmill.files.streams import STANDARD_STREAM, check_encoding

# Even the fastest level takes longer than the rest of a job.
_GZIP_LEVEL = 1
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@dataclass(frozen=True)
class Sink:
    path: Path
    format: str | None = None
    encoding: str = "utf-8"
    for_terminal: Callable[[str], str] = str

    @property
    def name(self) -> str:
        return "standard output" if self._is_stdout else str(self.path)

    @property
    def _is_stdout(self) -> bool:
        return str(self.path) == STANDARD_STREAM

    @property
    def _is_stream(self) -> bool:
        return self._is_stdout or (self.path.exists() and not self.path.is_file())

    def check(self, inputs: Iterable[Path]) -> None:
        """Raises now whatever would go wrong at the end, or would harm an input."""
        check_encoding(self.encoding)
        if not self._is_stdout:
            if self.path.is_dir():
                raise UsageError(f"{self.path} is a folder. The output is one file: give its name.")
            if not self.path.parent.is_dir():
                raise UsageError(f"There is no folder {str(self.path.parent)!r} to write in.")
            if not (self._is_stream or self.format or format_of(self.path)):
                raise UsageError(
                    f"The name {self.path} does not say a format. "
                    f"Use an extension, or set output_format= to one of {listing(FORMATS)}."
                )
        written = _identity(self.path, sys.stdout)
        for path in inputs:
            if written is not None and written == _identity(path, sys.stdin):
                raise UsageError(
                    f"{self.name} is also an input, and is never replaced. Write to another file."
                )
            if not self._is_stdout and path.resolve() in self.path.resolve().parents:
                raise UsageError(f"{self.path} is inside {path}, which is an input. Write somewhere else.")

    def layout(self, source: Layout) -> Layout:
        """The input's own layout, unless another format is asked for."""
        format = self.format or format_of(self.path) or source.format
        if format == source.format:
            return source
        return replace(source, format=format, delimiter="\t" if format == "tsv" else ",", quotes=True)

    def write(self, chunks: Iterable[Chunk], source: Layout, *, hold: bool = False) -> None:
        """With `hold`, even a stream gets nothing until the last chunk has come."""
        layout = self.layout(source)
        is_terminal = self._is_stdout and sys.stdout.isatty()
        with ExitStack() as stack:
            stream = stack.enter_context(self._to_stream(hold) if self._is_stream else _replacing(self.path))
            if layout.format in BINARY_FORMATS:
                if is_terminal:
                    raise UsageError(
                        f"A terminal cannot show {layout.format}. Pass output=, or output_format=."
                    )
            else:
                if is_gzipped(self.path):
                    zipped = gzip.GzipFile("", "wb", _GZIP_LEVEL, stream, mtime=0)
                    stream = cast(BinaryIO, stack.enter_context(zipped))
                if is_terminal or codecs.lookup(self.encoding).name != "utf-8":
                    stream = cast(
                        BinaryIO, _Recoding(stream, self.encoding, self.for_terminal if is_terminal else str)
                    )
            module_for(layout.format, "writer").write(chunks, stream, layout)

    @contextmanager
    def _to_stream(self, hold: bool) -> Iterator[BinaryIO]:
        with ExitStack() as stack:
            stream = sys.stdout.buffer if self._is_stdout else stack.enter_context(self.path.open("wb"))
            if hold:
                with tempfile.TemporaryFile() as held:
                    yield held
                    held.seek(0)
                    shutil.copyfileobj(held, stream)
            else:
                yield stream
            stream.flush()


def hidden_sibling(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.part")


@contextmanager
def _replacing(name: Path) -> Iterator[BinaryIO]:
    """Writes beside the path, and renames. An earlier output's permissions are kept."""
    path = name.resolve()
    partial = hidden_sibling(path)
    try:
        with partial.open("xb") as stream:
            with suppress(FileNotFoundError):
                shutil.copymode(path, partial)
            yield stream
        partial.replace(path)
    except OSError as error:
        if error.filename == str(partial) or (error.filename is None and error.errno in _NO_ROOM):
            error.filename = str(name)
        raise
    finally:
        with suppress(OSError):
            partial.unlink()


def _identity(path: Path, standard: object) -> tuple[int, int] | None:
    """What tells a regular file from others, under any name or redirection."""
    try:
        status = os.fstat(cast(BinaryIO, standard).fileno()) if str(path) == STANDARD_STREAM else path.stat()
    except (OSError, AttributeError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


class _Recoding:
    """Takes whole lines of UTF-8, and writes them edited and in another encoding."""

    def __init__(self, stream: BinaryIO, encoding: str, edit: Callable[[str], str]) -> None:
        self.edit = edit
        self.stream = stream
        self.encoding = encoding
        self.encoder = codecs.getincrementalencoder(encoding)()

    def write(self, data: bytes) -> None:
        try:
            self.stream.write(self.encoder.encode(self.edit(str(data, "utf-8"))))
        except UnicodeError:
            raise DataError(f"The output has a character that {self.encoding} cannot hold.") from None
