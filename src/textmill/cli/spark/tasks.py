"""What Spark's workers run: the same readers, steps and writers as a run without Spark."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any
from uuid import uuid4

import pyarrow as pa

from textmill.cli.spark.inputs import Files, Rows
from textmill.errors import DataError, Part
from textmill.files.chunks import Chunk, locating
from textmill.files.csv import formulas
from textmill.files.csv import writer as csv_writer
from textmill.files.json import writer as json_writer
from textmill.files.layout import Layout
from textmill.files.sink import Sink
from textmill.recipes.pipeline import Pipeline
from textmill.recipes.steps import Step

Batches = Iterator[pa.RecordBatch]


@dataclass
class Report:
    """What one task tells the driver."""

    parts: list[Path] = field(default_factory=list)
    notes: dict[Part, None] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    #: For each step, which spans have met their rows.
    progress: list[Any] = field(default_factory=list)


@dataclass(frozen=True)
class Work:
    """Each public method takes the batches of one partition, as `mapInArrow` gives them."""

    input: Files | Rows
    steps: Sequence[Step]
    #: Stands for every part of the output.
    sink: Sink
    #: That of the input's first file.
    layout: Layout

    def write_parts(self, folder: Path | None, suffix: str, batches: Batches) -> Batches:
        """Gives a report, and with no folder nothing else. Names are random, as a task may run twice."""
        pipeline, report = Pipeline(self.steps), Report()
        try:
            for chunks in self._parts(batches, pipeline):
                if folder is None:
                    report.notes.update({note: None for chunk in chunks for note in chunk.layout.notes})
                elif (first := next(chunks, None)) is not None:
                    report.parts.append(path := folder / f"{uuid4().hex}{suffix}")
                    report.notes.update(dict.fromkeys(first.layout.notes))
                    layout = first.layout if self.layout.format == "parquet" else self.layout
                    sink = replace(self.sink, path=path, counts=report.counts)
                    sink.write(chain([first], chunks), layout)
        except OSError as error:
            raise DataError(f"On a Spark worker: {error.filename}: {error.strerror}.") from None
        report.progress = [stage.tally.progress() for stage in pipeline.stages]
        yield pa.record_batch([pa.array([pickle.dumps(report)])], ["report"])

    def to_columns(self, schema: pa.Schema, batches: Batches) -> Batches:
        for chunk in self._chunks(batches):
            yield from chunk.to_table(typed=True).cast(schema).to_batches()

    def to_lines(self, names: list[str], batches: Batches) -> Batches:
        """Each chunk as one value of many lines, after the header that each part of a CSV folder needs."""
        layout = self.sink.layout(self.layout)
        if layout.format != "jsonl" and layout.has_header:
            yield pa.record_batch([csv_writer.header_line(names, layout)], ["value"])
        for chunk in self._chunks(batches):
            with locating(chunk):
                if layout.format == "jsonl":
                    lines = json_writer.lines(chunk)
                else:
                    if self.sink.writing.guard_formulas:
                        formulas.guard(chunk)
                    lines = csv_writer.joined(
                        csv_writer.lines(chunk.to_table(typed=False), layout)
                    ).to_pybytes()
            yield pa.record_batch([pa.array([lines[:-1]], pa.string())], ["value"])

    def _parts(self, batches: Batches, pipeline: Pipeline) -> Iterator[Iterator[Chunk]]:
        passage = pipeline.prepare(self.input.survey)
        return (map(passage, chunks) for chunks in self.input.parts(batches))

    def _chunks(self, batches: Batches) -> Iterator[Chunk]:
        return filter(len, chain.from_iterable(self._parts(batches, Pipeline(self.steps))))
