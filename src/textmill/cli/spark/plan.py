"""Builds a command's Spark job.

Parquet is read, rewritten and written as a Spark frame. Spark's CSV and JSON readers change values
(line ends in cells, big integers, missing keys), so text goes through textmill's own on the workers,
and is a frame of columns only where a span table must be joined to it.
"""

import pickle
import re
from collections.abc import Iterator
from copy import copy
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import functions as F

from textmill.cli import finders
from textmill.cli.command import Command, Request
from textmill.cli.spark import tasks
from textmill.cli.steps import Step, check_steps
from textmill.engines.spark.crossing import version_check
from textmill.engines.spark.types import arrow_type, quoted, spark_type
from textmill.errors import UsageError
from textmill.files.chunks import Chunk, Layout, TableChunk
from textmill.files.formats import format_of
from textmill.files.header import Wanted
from textmill.files.sink import Sink
from textmill.files.source import Source
from textmill.files.streams import Reading

_FORMATS = ("csv", "tsv", "jsonl", "parquet")
_SAMPLE_LINES = 10_000


def is_url(location: str) -> bool:
    return re.match(r"\w\w+:/", location) is not None


class Plan:
    """Making one checks all that can be checked before Spark starts."""

    def __init__(
        self, command: Command, steps: list[Step], sink: Sink, reading: Reading, wanted: Wanted
    ) -> None:
        self.command, self.steps, self.reading = command, steps, reading
        self.source: Source | None = None
        self.notes: list[str] = []
        if is_url(command.input):
            format = reading.format or format_of(PurePath(command.input))
            if format not in ("jsonl", "parquet") or reading != Reading(reading.format):
                raise UsageError(
                    "From a URL, Spark can keep only Parquet and UTF-8 JSON Lines intact. "
                    "Name one of those with input_format=, or give a path that every worker can open."
                )
            self.layout = Layout(format)
        else:
            with finders.reading_file("input"):
                self.source = Source(Path(command.input).absolute(), reading, wanted)
            self.layout, self.notes = self.source.first.layout, list(self.source.notes)
            check_steps(steps, self.source.survey, command.input, discreet=command.is_masking)
            if self.layout.format == "parquet":
                _check_types(self.source.first.to_table(typed=True).schema)
        self.output = sink.layout(self.layout)
        self.output_format = self.output.format
        if not {self.layout.format, self.output_format} <= set(_FORMATS):
            raise UsageError("spark= reads and writes CSV, TSV, JSON Lines and Parquet.")
        if self.layout.format == "jsonl" != self.output_format:
            raise UsageError(
                "On Spark, JSON Lines is written as JSON Lines: its keys can differ from row to row."
            )

    def build(self, spark: Any) -> Any:
        """The frame's writer, ready to save."""
        frame, pending, sample = self._read(spark)
        if self.source is None:
            check_steps(
                self.steps, lambda: iter([sample]), self.command.input, discreet=self.command.is_masking
            )
        for step in self.steps:
            step.load(partial(_span_table, spark), discreet=self.command.is_masking)
            if self.layout.format == "parquet":
                frame = _explode(step, step.call(frame))
                sample = _sample(frame, pending)
            elif not step.request.keys:
                pending.append(partial(tasks.apply, step))
                (sample,) = tasks.apply(step, iter([sample]))
            else:
                light = copy(step)
                light.finders = []  # They hold the span table, which stays with the driver.
                row = sample.table.schema if isinstance(sample, TableChunk) else None
                fields = [(tasks.ROW, pa.struct(row) if row else pa.string())]
                fields += [(name, pa.string()) for name in dict.fromkeys(step.needed_names())]
                frame = step.call(_run(frame, [*pending, partial(tasks.lift, light)], pa.schema(fields)))
                pending = [partial(tasks.lower, light, self.layout, self.command.input)]
                sample = _sample(frame, pending)

        if self.output_format != "parquet":
            pending.append(partial(tasks.to_text, self.output, sample.names()))
            return _run(frame, pending, pa.schema([("value", pa.string())])).write.format("text")
        if self.layout.format != "parquet":
            schema = pa.schema(arrow_type(spark_type(pa.struct(sample.to_table(typed=True).schema))))
            frame = _run(frame, [*pending, partial(tasks.to_columns, schema)], schema)
        return frame.write.format("parquet")

    def _read(self, spark: Any) -> tuple[Any, list[tasks.Task], Chunk]:
        """A frame, the tasks that make chunks of its rows, and a chunk that shows their columns."""
        if self.source is not None and self.layout.format != "parquet":
            count = len(self.source.files)
            read = partial(tasks.read_files, self.source.folder, self.reading)
            return (
                spark.range(count, numPartitions=count),
                [read],
                self.source.first.take(pa.array([], pa.int64())),
            )
        wrap: list[tasks.Task] = [partial(tasks.wrap, self.layout, self.command.input)]
        if self.layout.format == "parquet":
            frame = _read_parquet(spark, self.command.input)
            return frame, wrap, _sample(frame, wrap)
        frame = spark.read.text(self.command.input)
        if frame.columns != ["value"]:
            raise UsageError(
                "Spark cannot add name=value folders to JSON Lines from a URL. Name one of the folders."
            )
        lines = [row[0] for row in frame.limit(_SAMPLE_LINES).collect()]
        return frame, wrap, next(wrap[0](iter([pa.record_batch([pa.array(lines, pa.string())], ["value"])])))


def _run(frame: Any, pending: list[tasks.Task], schema: pa.Schema) -> Any:
    """The tasks travel as bytes, since only this version of textmill can load them."""
    pickled, mismatch = cloudpickle.dumps(partial(tasks.chained, pending)), version_check()
    names = frame.columns  # `mapInArrow` would take their dots and backticks for syntax.

    def run(batches: Any) -> Any:
        if wrong := mismatch():
            raise wrong
        return pickle.loads(pickled)(batch.rename_columns(names) for batch in batches)

    plain = frame.toDF(*(f"c{place}" for place in range(len(names))))
    return plain.mapInArrow(run, spark_type(pa.struct(schema)))


def _sample(frame: Any, pending: list[tasks.Task]) -> Chunk:
    empty = pa.RecordBatch.from_pylist([], pa.schema(arrow_type(frame.schema)))
    chunks: Iterator[Chunk] = tasks.chained(pending, iter([empty]))
    return next(chunks)


def _explode(step: Step, frame: Any) -> Any:
    if not step.explodes:
        return frame
    (name,) = step.request.into
    return frame.withColumn(name, F.explode(F.col(quoted(name))))


def _read_parquet(spark: Any, location: str) -> Any:
    if not is_url(location):  # Hadoop would read a path as a pattern, on its default file system.
        location = "file:" + re.sub(r"[][{}*?\\]", r"\\\g<0>", str(Path(location).absolute()))
    return spark.read.parquet(location)


def _span_table(spark: Any, request: Request, *, discreet: bool) -> Any:
    """Parquet is left to Spark, at any size. Any other table is read by the driver."""
    location = request.options["spans"]
    is_parquet = (request.options.get("spans_format") or format_of(PurePath(location))) == "parquet"
    if is_url(location) and not is_parquet:
        raise UsageError(
            'From a URL, Spark can read spans only as Parquet. If they are, pass spans_format="parquet".'
        )
    if is_parquet:
        return _read_parquet(spark, location if is_url(location) else str(request.path("spans")))
    return finders.span_table(request, discreet=discreet)


def _check_types(schema: pa.Schema) -> None:
    if len({name.lower() for name in schema.names}) < len(schema):
        raise UsageError(
            "Spark cannot tell apart columns whose names differ only in letter case. Leave out spark=."
        )
    for column in schema:
        if not _survives(column.type):
            raise UsageError(
                f"Spark cannot keep {column.name!r}, of type {column.type}, intact. Leave out spark=."
            )


def _survives(kind: pa.DataType) -> bool:
    if pa.types.is_nested(kind):
        return all(_survives(kind.field(index).type) for index in range(kind.num_fields))
    if pa.types.is_timestamp(kind):
        return bool(kind.unit != "ns")
    if pa.types.is_decimal(kind):
        return bool(kind.precision <= 38)
    lost = (pa.types.is_time, pa.types.is_duration, pa.types.is_float16, pa.types.is_null)
    return not isinstance(kind, pa.BaseExtensionType) and not any(is_lost(kind) for is_lost in lost)
