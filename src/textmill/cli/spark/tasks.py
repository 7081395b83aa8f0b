"""What Spark's workers run on text files: the same readers, steps and writers as a run without Spark.

Each function takes an iterator and gives one, so that a chain of them is a single `mapInArrow`.
"""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from textmill.cli.pipeline import Pipeline
from textmill.cli.steps import Step
from textmill.files import csv_writer, json_writer
from textmill.files.chunks import Chunk, Layout, TableChunk, locating
from textmill.files.folder import Folder
from textmill.files.json_reader import parse_lines
from textmill.files.records import RecordChunk
from textmill.files.streams import File, Reading

Batches = Iterator[pa.RecordBatch]
Chunks = Iterator[Chunk]
Task = Callable[[Any], Iterator[Any]]
ROW = "textmill_row"


def chained(tasks: list[Task], items: Batches) -> Batches:
    for task in tasks:
        items = task(items)
    return items


def read_files(folder: Folder, reading: Reading, numbers: Batches) -> Chunks:
    for batch in numbers:
        for number in batch[0].to_pylist():
            yield from folder.read(File(folder.paths[number], reading))


def wrap(layout: Layout, name: str, batches: Batches) -> Chunks:
    """Chunks of a frame's own columns; for JSON Lines, of its first column, which holds the lines."""
    for batch in batches:
        if layout.format != "jsonl":
            yield TableChunk(layout, lambda row: name, pa.Table.from_batches([batch]))
            continue
        data = csv_writer.joined(batch[0].cast(pa.string())).to_pybytes()
        yield RecordChunk(layout, lambda row: name, parse_lines(_Unnumbered(Path(name), Reading()), data, 1))


class _Unnumbered(File):
    """Spark hands over lines without their numbers."""

    def place(self, line: int | None) -> str:
        return self.name


def apply(step: Step, chunks: Chunks) -> Chunks:
    pipeline = Pipeline([step])
    return (pipeline.process(chunk)[0] for chunk in chunks)


def lift(step: Step, chunks: Chunks) -> Batches:
    """The columns that a step joins on and rewrites, beside the whole row packed into one."""
    for chunk in filter(len, chunks):
        with locating(chunk):
            view = {
                name: each.cast(pa.string()) for name, each in step.view(chunk, step.request.columns).items()
            }
        if isinstance(chunk, TableChunk):
            rows = chunk.table.to_struct_array()
        else:
            rows = pa.array(json_writer.lines(chunk).splitlines(), pa.string())
        yield from pa.table({ROW: rows, **view}).to_batches()


def lower(step: Step, layout: Layout, name: str, batches: Batches) -> Chunks:
    """The packed rows again, with the step's results in them."""
    for batch in batches:
        rows = (
            batch.select([ROW]) if layout.format == "jsonl" else pa.RecordBatch.from_struct_array(batch[ROW])
        )
        (chunk,) = wrap(layout, name, iter([rows]))
        columns = step.request.columns
        changes = step.merge(chunk, columns, step.view(chunk, columns), pa.Table.from_batches([batch]))
        yield step.explode(chunk, changes)[0] if step.explodes else chunk


def to_columns(schema: pa.Schema, chunks: Chunks) -> Batches:
    for chunk in chunks:
        yield from chunk.to_table(typed=True).cast(schema).to_batches()


def to_text(layout: Layout, names: list[str], chunks: Chunks) -> Batches:
    """Each chunk as one value of many lines, after the header that each part of a CSV folder needs."""
    if layout.format != "jsonl":
        yield pa.record_batch([csv_writer.header_line(names, layout)], ["value"])
    for chunk in filter(len, chunks):
        with locating(chunk):
            if layout.format == "jsonl":
                lines = json_writer.lines(chunk)
            else:
                lines = csv_writer.joined(csv_writer.lines(chunk.to_table(typed=False), layout)).to_pybytes()
        yield pa.record_batch([pa.array([lines[:-1]], pa.string())], ["value"])
