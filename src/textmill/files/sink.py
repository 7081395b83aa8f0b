"""Where rows go: a file that appears whole or not at all, or a stream."""

import codecs
import errno
import os
import secrets
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import BinaryIO, cast

from textmill.errors import DataError, Option, Part, UsageError, listing
from textmill.files.chunks import Chunk
from textmill.files.csv import formulas
from textmill.files.encoders import Packing, Recoding
from textmill.files.formats import BINARY_FORMATS, JSON_FORMATS, codec_of, format_of, module_for
from textmill.files.json import halves
from textmill.files.layout import Layout, Search, cannot_search
from textmill.files.options import FORMATS, Writing
from textmill.files.records import RecordChunk
from textmill.files.streams import STANDARD_STREAM
from textmill.files.values import members, to_json

_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


@dataclass
class Sink:
    """`masking` says that nothing unsearched may travel with the rows.

    With `keeps_format`, the input's format is written whatever the name says. `counts` is for `notes_on`.
    """

    path: Path
    writing: Writing = field(default_factory=Writing)
    masking: bool = False
    for_terminal: Callable[[str], str] = str
    keeps_format: bool = False
    counts: Counter[str] = field(default_factory=Counter)
    search: Search = cannot_search
    _partial: Path | None = None

    @property
    def name(self) -> str:
        return "standard output" if self.is_stdout else str(self.path)

    @property
    def format(self) -> str | None:
        return None if self.keeps_format else self.writing.format or format_of(self.path)

    @property
    def is_stdout(self) -> bool:
        return str(self.path) == STANDARD_STREAM

    @property
    def is_stream(self) -> bool:
        return self.is_stdout or (self.path.exists() and not self.path.is_file())

    @property
    def notes(self) -> list[Part]:
        return notes_on(self.counts)

    def check(self) -> None:
        """Raises now what would go wrong at the end."""
        if self.is_stdout:
            if sys.stdout is None:
                raise DataError("standard output: it is closed.")
        elif not self.path.parent.is_dir():
            raise UsageError(f"There is no folder {str(self.path.parent)!r} to write in.")
        elif not (self.is_stream or self.format):
            problem = f"The name {self.path} does not say a format. Use an extension, or set "
            raise UsageError(problem, Option("output_format"), f" to one of {listing(FORMATS)}.")
        else:
            with suppress(FileNotFoundError):
                self.path.stat()  # Raises for a loop of links.

    def layout(self, source: Layout) -> Layout:
        """The input's own layout, unless another format is asked for."""
        format = self.format or source.format
        if format == source.format:
            return replace(source, masking=self.masking, search=self.search)
        if format == "text":
            raise UsageError("A table cannot be written as plain text. Set ", Option("output_format"), ".")
        return Layout(
            format,
            "\t" if format == "tsv" else ",",
            headings=source.headings,
            has_header=source.has_header,
            masking=self.masking,
            search=self.search,
        )

    def write(self, chunks: Iterable[Chunk], source: Layout, *, hold: bool = False) -> None:
        """With `hold`, even a stream gets nothing until the last chunk has come."""
        try:
            self.stage(chunks, source, hold=hold)
            self.commit()
        finally:
            self.discard()

    def stage(self, chunks: Iterable[Chunk], source: Layout, *, hold: bool = False) -> None:
        """Writes a file under its hidden name, for `commit` or `discard`."""
        layout = self.layout(source)
        with self.opened(layout, hold=hold) as stream:
            module_for(layout.format, "writer").write(self._fitted(chunks, layout), stream, layout)

    @contextmanager
    def opened(self, layout: Layout, *, hold: bool = False, encoding: str = "utf-8") -> Iterator[BinaryIO]:
        """A stream that takes a binary format's bytes, or else whole characters of UTF-8."""
        with ExitStack() as stack:
            stream = stack.enter_context(self._to_stream() if self.is_stream else self._to_partial())
            is_terminal = stream.isatty()
            if hold and self.is_stream:
                stream = stack.enter_context(_held(stream))
            if layout.format in BINARY_FORMATS:
                if is_terminal:
                    problem = f"A terminal cannot show {layout.format}. Pass "
                    raise UsageError(problem, Option("output"), ", or ", Option("output_format"), ".")
            else:
                if codec := codec_of(self.path):
                    stream = cast(BinaryIO, stack.enter_context(Packing(stream, codec)))
                encoding = self.writing.encoding or encoding
                if is_terminal or codecs.lookup(encoding).name != "utf-8":
                    stream = cast(BinaryIO, Recoding(stream, encoding, self._shown if is_terminal else str))
                if layout.has_bom and not (self.writing.encoding or is_terminal):
                    stream.write(codecs.BOM_UTF8)
            yield stream

    def commit(self) -> None:
        if self._partial is not None:
            self._partial.replace(self.path.resolve())
            self._partial = None

    def discard(self) -> None:
        if self._partial is not None:
            with suppress(OSError):
                self._partial.unlink()

    def _shown(self, text: str) -> str:
        return self.for_terminal(text.replace("\r\n", "\n"))

    def _fitted(self, chunks: Iterable[Chunk], layout: Layout) -> Iterator[Chunk]:
        for chunk in chunks:
            if chunk.layout.format != layout.format:
                chunk.layout.check_readable()
            if (
                chunk.layout.has_halves
                and layout.format not in JSON_FORMATS
                and isinstance(chunk, RecordChunk)
            ):
                self.counts["halves"] += 1
                chunk = replace(
                    chunk, records=[members(halves.replaced(to_json(row))) for row in chunk.records]
                )
            if layout.format in ("csv", "tsv") and self.writing.guard_formulas:
                self.counts["formulas"] += formulas.guard(chunk)
            yield chunk

    @contextmanager
    def _to_stream(self) -> Iterator[BinaryIO]:
        with ExitStack() as stack:
            stream = sys.stdout.buffer if self.is_stdout else stack.enter_context(self.path.open("wb"))
            yield stream
            stream.flush()

    @contextmanager
    def _to_partial(self) -> Iterator[BinaryIO]:
        """An earlier output's owner and permissions are kept, as far as this user may set them."""
        partial = self._partial = hidden_sibling(self.path.resolve())
        try:
            with partial.open("xb") as stream:
                with suppress(FileNotFoundError):
                    earlier = self.path.stat()
                    for owner in (-1, earlier.st_uid) if hasattr(os, "chown") else ():
                        with suppress(OSError):
                            os.chown(partial, owner, earlier.st_gid)
                    shutil.copymode(self.path, partial)
                yield stream
        except OSError as error:
            if error.filename == str(partial) or (error.filename is None and error.errno in _NO_ROOM):
                error.filename = str(self.path)
            raise


def notes_on(counts: Counter[str]) -> list[Part]:
    notes: list[Part] = []
    if count := counts["formulas"]:
        cells = "1 cell" if count == 1 else f"{count:,} cells"
        done = f"{cells} would have become a formula, and got a leading apostrophe; "
        notes.append((done, Option("guard_formulas", False), " turns that off."))
    if counts["halves"]:
        notes.append("Only JSON can hold half of an emoji, so U+FFFD stands in its place.")
    return notes


def hidden_sibling(path: Path) -> Path:
    return path.with_name(f".{path.name[:40]}.{secrets.token_hex(4)}.part")


@contextmanager
def _held(stream: BinaryIO) -> Iterator[BinaryIO]:
    with tempfile.TemporaryFile() as held:
        yield held
        held.seek(0)
        shutil.copyfileobj(held, stream)
