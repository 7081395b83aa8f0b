"""How an input is shared out among Spark's tasks, and how each task reads its part as chunks.

A path is read by textmill's own readers, so that no row passes through Spark, whose CSV and JSON readers
change values. A URL can be opened only by Spark.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from textmill.files.chunks import Chunk, TableChunk
from textmill.files.csv import writer as csv_writer
from textmill.files.folder import Folder
from textmill.files.json.reader import parse_lines
from textmill.files.layout import Layout
from textmill.files.options import Reading
from textmill.files.records import RecordChunk
from textmill.files.streams import File

#: Each core gets an equal share of the input's stored bytes, but within these bounds.
SHARE_BYTES = 4 << 20, 128 << 20


def is_url(location: str) -> bool:
    return re.match(r"\w\w+:/", location) is not None


def read_parquet(session: Any, location: str) -> Any:
    if not is_url(location):  # Hadoop would read a path as a pattern, on its default file system.
        location = "file:" + re.sub(r"[][{}*?\\]", r"\\\g<0>", str(Path(location).absolute()))
    return session.read.parquet(location)


class Share(NamedTuple):
    """What goes into one part of the output: a file, or some row groups of a Parquet file."""

    path: Path
    row_groups: Sequence[int] | None = None


@dataclass(frozen=True)
class Files:
    """Each row of Spark's frame is the number of a share."""

    folder: Folder
    reading: Reading
    shares: Sequence[Share]
    tasks: int

    @staticmethod
    def of(folder: Folder, reading: Reading, format: str, cores: int) -> "Files":
        sizes = [path.stat().st_size for path in folder.paths]
        wanted = min(max(-(-sum(sizes) // cores), SHARE_BYTES[0]), SHARE_BYTES[1])
        shares = []
        for path, size in zip(folder.paths, sizes, strict=True):
            groups = pq.read_metadata(path).num_row_groups if format == "parquet" and size > wanted else 0
            if (count := min(groups, -(-size // wanted))) < 2:
                shares.append(Share(path))
            else:
                shares += [
                    Share(path, range(groups * at // count, groups * (at + 1) // count))
                    for at in range(count)
                ]
        return Files(folder, reading, shares, min(len(shares), max(cores, sum(sizes) // SHARE_BYTES[1])))

    def frame(self, session: Any) -> Any:
        return session.range(0, len(self.shares), 1, self.tasks)

    def parts(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Iterator[Chunk]]:
        for batch in batches:
            for path, row_groups in (self.shares[number] for number in batch[0].to_pylist()):
                yield self.folder.read(File(path, self.reading, row_groups))

    def survey(self, name: str | None) -> Iterator[Chunk]:
        for path in self.folder.paths if name is None else [Path(name)]:
            yield from self.folder.read(File(path, self.reading))


@dataclass(frozen=True)
class Rows:
    """The rows of Spark's frame are the input's; for JSON Lines, its lines."""

    layout: Layout
    #: The frame's columns. They cross under other names, since `mapInArrow` would take dots for syntax.
    names: Sequence[str]
    survey = None

    def parts(self, batches: Iterable[pa.RecordBatch]) -> Iterator[Iterator[Chunk]]:
        yield map(self.chunk, batches)

    def chunk(self, batch: pa.RecordBatch) -> Chunk:
        name = self.layout.file
        if self.layout.format != "jsonl":
            return TableChunk(self.layout, lambda row: name, pa.table(batch.columns, self.names))
        data = csv_writer.joined(batch[0].cast(pa.string())).to_pybytes()
        records = parse_lines(_Unnumbered(Path(name), Reading()), data, 1)
        return RecordChunk(replace(self.layout, has_halves=True), lambda row: name, records)


class _Unnumbered(File):
    """Spark hands over lines without their numbers."""

    def place(self, line: int | None) -> str:
        return self.name
