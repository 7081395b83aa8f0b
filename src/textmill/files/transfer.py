"""A whole run: from a file, a folder or a pipe to one output, or to a folder that mirrors the input."""

import os
import stat
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import pyarrow as pa

from textmill.columns import Strings
from textmill.errors import Option, Part, UsageError
from textmill.files import categories
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.folder import ambiguous_pipe, is_guessed_csv
from textmill.files.formats import renamed
from textmill.files.header import Wanted
from textmill.files.layout import Layout
from textmill.files.options import Reading, Writing
from textmill.files.sink import Sink, notes_on
from textmill.files.source import Source, check_exists
from textmill.files.streams import STANDARD_STREAM
from textmill.files.text import reader as text_reader
from textmill.files.text.pieces import Rewriter
from textmill.files.threads import ahead, in_order
from textmill.files.tree import files_in

Process = Callable[[Chunk], Chunk]
_T = TypeVar("_T")
_MOST_NOTES = 10


class _AbandonedError(Exception):
    """Another file has failed."""


class Transfer:
    """Checks the paths when it is made. No output file appears until every one of them is whole."""

    def __init__(
        self,
        input: str,
        reading: Reading,
        wanted: Wanted,
        output: str,
        writing: Writing,
        *,
        also_read: Iterable[Path] = (),
        masking: bool = False,
        for_terminal: Callable[[str], str] = str,
    ) -> None:
        source, target = Path(input), Path(output)
        check_exists(source)
        self.reading, self.wanted, self.masking = reading, wanted, masking
        self._notes: list[Part] = []
        self._sources: list[Source] = []
        self._bytes_done = 0
        self._lock = threading.Lock()
        self._is_abandoned = False
        sink = Sink(target, writing, masking, for_terminal)
        self.name = sink.name
        is_unnamed = _is_folder(source) and not (target.exists() or sink.format or sink.is_stdout)
        self.is_mirror = output.endswith(("/", os.sep)) or _is_folder(target) or is_unnamed
        if self.is_mirror:
            self._pairs = [
                (path, replace(sink, path=to, counts=Counter())) for path, to in self._mirrored(source, sink)
            ]
            read = [path for path, _ in self._pairs]
        else:
            sink.check()
            self._pairs = [(source, sink)]
            read = files_in(source, reading.format, as_table=True)[0] if _is_folder(source) else [source]
        self._bytes = sum(path.stat().st_size for path in read if path.is_file())
        check_apart([source, *read, *also_read], [each for _, each in self._pairs])

    @property
    def files(self) -> int:
        return len(self._pairs)

    @property
    def outputs(self) -> list[Path]:
        return [sink.path for _, sink in self._pairs]

    @property
    def notes(self) -> list[Part]:
        counts: Counter[str] = Counter()
        for _, sink in self._pairs:
            counts.update(sink.counts)
        notes = list(dict.fromkeys(self._notes))
        if len(notes) > _MOST_NOTES:
            notes[_MOST_NOTES - 1 :] = [f"There are {len(notes) - _MOST_NOTES + 1:,} more notes like these."]
        return notes + notes_on(counts)

    def progress(self) -> tuple[int, int | None]:
        """Bytes read, and bytes in all if that is known."""
        with self._lock:
            return self._bytes_done + sum(each.progress()[0] for each in self._sources), self._bytes or None

    def run(
        self,
        prepare: Callable[[Source], Process],
        finish: Callable[[], None],
        *,
        hold: bool = False,
        whole_text: bool = False,
    ) -> None:
        """`prepare` gives what is done to each chunk of a source, and `finish` may still refuse the result.

        With `hold`, even a stream gets nothing until then. With `whole_text`, plain text is never cut.
        """

        def convert(pair: tuple[Path, Sink]) -> None:
            try:
                self._convert(*pair, prepare, (lambda: None) if self.is_mirror else finish, hold, whole_text)
            except _AbandonedError:
                pass
            except BaseException:
                self._is_abandoned = True
                raise

        made: list[Path] = []
        try:
            if self.is_mirror:
                for _, sink in self._pairs:
                    _make_folder(sink.path.parent, made)
                with closing(in_order(convert, self._pairs, on_exit=self._abandon)) as results:
                    list(results)
                finish()
            else:
                convert(self._pairs[0])
            for _, sink in self._pairs:
                sink.commit()
        finally:
            for _, sink in self._pairs:
                sink.discard()
            for folder in reversed(made):
                with suppress(OSError):  # It goes only if it is still empty.
                    folder.rmdir()

    def write(self, chunk: Chunk) -> None:
        """Writes rows of the caller's own in place of the input's."""
        if self.is_mirror:
            raise UsageError(f"The result is one table, and {self.name} is a folder. Name a file.")
        self._pairs[0][1].write([chunk], chunk.layout)

    def _abandon(self) -> None:
        self._is_abandoned = True

    def _mirrored(self, source: Path, sink: Sink) -> Iterator[tuple[Path, Path]]:
        if _is_folder(source):
            paths, self._notes = files_in(source, self.reading.format, as_table=False)
        elif source.is_file():
            paths, source = [source], source.parent
        else:
            raise UsageError(f"A pipe has no name to give to a file in {sink.path}. Name the output file.")
        if sink.path.is_file():
            raise UsageError(f"{sink.path} is a file, and not a folder.")
        taken: dict[Path, Path] = {}
        for path in paths:
            name = path.relative_to(source)
            to = sink.path / (renamed(name, sink.writing.format) if sink.writing.format else name)
            if taken.setdefault(to, path) != path:
                raise UsageError(f"{taken[to]} and {path} would both be written to {to}.")
            if to.is_dir():
                raise UsageError(f"{to} is a folder, so {path} cannot be written there.")
            yield path, to

    def _convert(
        self,
        path: Path,
        sink: Sink,
        prepare: Callable[[Source], Process],
        finish: Callable[[], None],
        hold: bool,
        whole_text: bool,
    ) -> None:
        if self.is_mirror and sink.writing.format is None:
            sink.keeps_format = True
            if not path.stat().st_size:
                with sink.opened(Layout("text")):
                    return
        source = Source(path, self.reading, replace(self.wanted, lines=sink.format not in (None, "text")))
        layout = source.first.layout
        process = prepare(source)
        if self.masking:
            layout.check_searchable(layout.variants if self.wanted.recognise is None else ())
            check_header(source, process)
        with self._lock:
            self._sources.append(source)
        if sink.layout(layout).format == "text":
            self._rewrite_text(source, sink, process, whole_text)
            finish()
        elif layout.format == "text" and self.masking:
            raise UsageError(
                "A secret can span lines, so plain text is masked only into plain text. Leave out ",
                (Option("output_format"), ", or name the output .txt."),
            )
        else:
            if not whole_text:
                sink.search = partial(_search, process, source.name)
            with closing(ahead(self._processed(source, process, finish))) as chunks:
                sink.stage(chunks, layout, hold=hold)
        with self._lock:
            self._sources.remove(source)
            self._bytes_done += source.progress()[1] or 0
            self._notes += source.notes
            self._notes += layout.masking_notes * (
                self.masking and sink.layout(layout).format == layout.format
            )

    def _processed(self, source: Source, process: Process, finish: Callable[[], None]) -> Iterator[Chunk]:
        def may_keep(names: pa.Array) -> bool:
            is_unnamed = self.wanted.recognise is None
            return not self.masking or (
                is_unnamed and _search(process, source.name, names.cast(pa.string()).to_pylist()) == set()
            )

        with closing(ahead(source)) as chunks:
            for chunk in self._until_abandoned(chunks):
                yield categories.keeping(process, chunk, may_keep)
        finish()

    def _rewrite_text(self, source: Source, sink: Sink, process: Process, whole: bool) -> None:
        rewriters = (Rewriter(file, process, whole=whole) for file in source.files)
        first = next(rewriters)
        layout = replace(source.first.layout, has_bom=first.file.has_bom)
        with sink.opened(layout, encoding=first.file.encoding) as stream:
            is_line_open = False
            for rewriter in chain([first], rewriters):
                if is_line_open:  # One file's last word and the next one's first are two words.
                    stream.write(b"\n")
                with closing(rewriter.results()) as results:
                    for data in self._until_abandoned(results):
                        stream.write(data)
                        is_line_open = bytes(data[-1:]) not in b"\n"
                source.notes.update(dict.fromkeys(rewriter.notes))

    def _until_abandoned(self, items: Iterable[_T]) -> Iterator[_T]:
        for item in items:
            if self._is_abandoned:
                raise _AbandonedError
            yield item


def _search(process: Process, file: str, texts: list[str]) -> set[str] | None:
    """For text that stands outside the rows, such as a heading or a sheet's name."""
    table = pa.Table.from_arrays([Strings.of(texts).to_arrow(pa.string())], [text_reader.COLUMN])
    layout = replace(text_reader.LAYOUT, file=f"{file}, outside its rows")
    try:
        for weight in (1, -1):  # So that it does not count.
            result = process(TableChunk(layout, lambda row: layout.file, table, weight=weight))
    except UsageError:  # A step needs another column.
        return None
    after = result.cells((text_reader.COLUMN,))
    return (
        {old for old, new in zip(texts, after, strict=True) if old != new}
        if len(after) == len(texts)
        else None
    )


def check_header(source: Source, process: Process) -> None:
    """A header is not masked, so where no column is named, it must not be a first row of data."""
    file, layout = source.files[0], source.first.layout
    if source.folder.wanted.recognise is not None or file.reading.header is not None:
        return
    if is_guessed_csv(file, layout):
        raise ambiguous_pipe(file)
    if layout.headings and _search(process, file.name, list(layout.headings.values())) != set():
        raise UsageError(
            f"{file.name}: its first row holds text to hide, and a header is not masked. Pass ",
            (Option("header", False), " if that row is data, or ", Option("header", True), " if it is not."),
        )


def check_apart(inputs: Iterable[Path], sinks: Iterable[Sink]) -> None:
    """Raises if an output is an input under any name, or lies in an input folder."""
    inputs = list(inputs)
    files = {_identity(path, sys.stdin) for path in inputs} - {None}
    folders = {path.resolve(): path for path in inputs if _is_folder(path)}
    for sink in sinks:
        if _identity(sink.path, sys.stdout) in files:
            raise UsageError(f"{sink.name} is also an input, and is never replaced. Write to another file.")
        for folder in () if sink.is_stdout else folders.keys() & set(sink.path.resolve().parents):
            raise UsageError(
                f"{sink.path} is inside {folders[folder]}, which is an input. Write somewhere else."
            )


def _is_folder(path: Path) -> bool:
    return str(path) != STANDARD_STREAM and path.is_dir()


def _make_folder(folder: Path, made: list[Path]) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, made)
        folder.mkdir()
        made.append(folder)


def _identity(path: Path, standard: Any) -> tuple[int, int] | None:
    """What tells a regular file from others, under any name or redirection."""
    try:
        status = os.fstat(standard.fileno()) if str(path) == STANDARD_STREAM else path.stat()
    except (OSError, AttributeError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
