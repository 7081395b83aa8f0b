"""Builds and runs a command's Spark job.

Each task reads its share, runs the steps and writes its own part, so that no row crosses between Python
and the JVM. Spark reads or writes only what lies at a URL, and joins only span tables too large to send.
"""

import pickle
import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePath
from typing import Any

import pyarrow as pa
from pyspark.sql.utils import is_remote

from textmill.cli.command import Command
from textmill.cli.spark.inputs import Files, Rows, is_url, read_parquet
from textmill.cli.spark.tasks import Report, Work
from textmill.engines.spark.crossing import Parcel
from textmill.engines.spark.types import arrow_type, spark_type
from textmill.errors import Option, Part, UsageError
from textmill.files.chunks import Chunk
from textmill.files.formats import codec_of, format_of
from textmill.files.header import Wanted
from textmill.files.layout import Layout
from textmill.files.options import Reading, Writing
from textmill.files.sink import Sink, hidden_sibling, notes_on
from textmill.files.source import Source
from textmill.files.transfer import check_apart
from textmill.recipes import finders
from textmill.recipes.pipeline import Pipeline

_FORMATS = {"csv", "tsv", "jsonl", "parquet"}
_HADOOP_CODECS = {"gzip": "gzip", "bz2": "bzip2"}
_LEAVE_OUT = " Leave out ", Option("spark"), "."
_SAMPLE_LINES = 10_000
#: A Connect server does not say how many it has.
_CONNECT_CORES = 64
#: A Parquet span table that is stored in more bytes than this is joined by Spark, where that can be.
MOST_SPANS_SENT = 32 << 20


class Driver:
    """Making one checks all that can be checked before Spark starts. `session()` starts it."""

    def __init__(
        self, command: Command, reading: Reading, wanted: Wanted, writing: Writing, session: Callable[[], Any]
    ) -> None:
        self._command, self._reading, self._session = command, reading, session
        self._output: str = command.options["output"]
        self._sink = Sink(Path(self._output), writing, command.is_masking)
        self._source: Source | None = None
        self._check_output()
        if is_url(command.input):
            self._layout = Layout(_format_at_url(command.input, reading), file=command.input)
        else:
            with finders.about("input"):
                self._source = Source(Path(command.input).absolute(), reading, wanted)
            self._layout = self._source.first.layout
        self._format = self._sink.format or self._layout.format
        if not {self._layout.format, self._format} <= _FORMATS:
            raise UsageError(Option("spark"), " reads and writes CSV, TSV, JSON Lines and Parquet.")
        if self._layout.format == "jsonl" != self._format:
            raise UsageError(
                "On Spark, JSON Lines is written as JSON Lines: its keys can differ from row to row."
            )
        self._sink.layout(self._layout)
        self._is_one_query = self._layout.format == self._format == "parquet" and (
            is_url(command.input) or is_url(self._output) or self._has_large_spans()
        )
        if self._is_one_query and self._source:
            _check_types(self._source.first.to_table(typed=True).schema)
        for step in command.steps:
            step.load(self._read_spans)

    def _check_output(self) -> None:
        sink = self._sink
        if not is_url(self._output):
            if sink.path.exists():
                raise UsageError(f"{self._output} exists. Spark writes a new folder, and replaces nothing.")
            sink.check()
            check_apart(self._command.paths(), [sink])
        elif sink.writing.encoding:
            raise UsageError("To a URL, Spark writes only UTF-8. Leave out ", Option("output_encoding"), ".")
        elif codec_of(sink.path) not in (None, *_HADOOP_CODECS):
            raise UsageError("To a URL, Spark packs text only as .gz or .bz2.")

    def _has_large_spans(self) -> bool:
        for step in self._command.steps:
            for name in (name for request in step.spans for name in request.files):
                path = finders.locate(name, step.folder)
                if (
                    is_url(name)
                    or sum(each.stat().st_size for each in [path, *path.rglob("*")] if each.is_file())
                    > MOST_SPANS_SENT
                ):
                    return True
        return False

    def _read_spans(self, location: str, reading: Reading, names: list[str]) -> Any:
        is_parquet = (reading.format or format_of(PurePath(location))) == "parquet"
        if is_url(location) and not is_parquet:
            raise UsageError(
                "From a URL, Spark can read spans only as Parquet. If they are, pass ",
                (Option("spans_format", "parquet"), "."),
            )
        if is_url(location) or (is_parquet and self._is_one_query):
            return read_parquet(self._session(), location)
        return finders.read_spans(location, reading, names)

    def run(self) -> list[Part]:
        """Gives the notes for the summary."""
        if self._is_one_query:
            self._run_as_query()
            return []
        input: Files | Rows
        if self._source:
            sample = self._source.first
        else:
            frame, input, sample = self._read_url()
        # One row shows a wrong name at once, and the columns of the result.
        pipeline = Pipeline(self._command.steps)
        passage = pipeline.prepare(self._source.survey if self._source else lambda name: [sample])
        result = passage(sample.take(pa.array(range(min(len(sample), 1)), pa.int64())))
        if self._source:
            session = self._session()
            cores = _CONNECT_CORES if is_remote() else session.sparkContext.defaultParallelism
            input = Files.of(self._source.folder, self._reading, self._layout.format, cores)
            frame = input.frame(session)
        work = Work(input, self._command.steps, self._sink, self._layout)
        if is_url(self._output):
            return self._write_to_url(frame, work, pipeline, result)
        with self._new_folder() as folder:
            suffix = f".{self._format}" + (self._sink.path.suffix if codec_of(self._sink.path) else "")
            reports = _reports(frame, partial(work.write_parts, folder, suffix), pipeline)
            parts = [part for report in reports for part in report.parts]
            for stray in set(folder.iterdir()).difference(parts):
                stray.unlink()
            for number, part in enumerate(parts):
                part.rename(folder / f"part-{number:05}{suffix}")
            if not parts:
                Sink(folder / f"part-00000{suffix}", self._sink.writing).write([result], self._layout)
            (folder / "_SUCCESS").touch()
        notes = dict.fromkeys(note for report in reports for note in report.notes)
        return [*notes, *notes_on(sum((report.counts for report in reports), Counter()))]

    def _run_as_query(self) -> None:
        frame = read_parquet(self._session(), self._command.input)
        for step in self._command.steps:
            frame = step(frame)
        if is_url(self._output):
            frame.write.parquet(self._output)
            return
        with self._new_folder() as folder:
            frame.write.mode("append").parquet(f"file:{folder}")
            for checksum in folder.glob(".*.crc"):
                checksum.unlink()

    def _read_url(self) -> tuple[Any, Rows, Chunk]:
        """Spark's frame, how to read its batches, and a chunk that shows the columns."""
        if self._layout.format == "parquet":
            frame = read_parquet(self._session(), self._command.input)
            batch = pa.RecordBatch.from_pylist([], pa.schema(arrow_type(frame.schema)))
        else:
            frame = self._session().read.text(self._command.input)
            if frame.columns != ["value"]:
                raise UsageError(
                    "Spark cannot add name=value folders to JSON Lines from a URL. Name one of the folders."
                )
            lines = [row[0] for row in frame.limit(_SAMPLE_LINES).collect()]
            batch = pa.record_batch([pa.array(lines, pa.string())], ["value"])
        rows = Rows(self._layout, frame.columns)
        return frame.toDF(*(f"c{place}" for place in range(len(rows.names)))), rows, rows.chunk(batch)

    def _write_to_url(self, frame: Any, work: Work, pipeline: Pipeline, result: Chunk) -> list[Part]:
        if any(stage.tally.progress() for stage in pipeline.stages):
            _reports(
                frame, partial(work.write_parts, None, ""), pipeline
            )  # Nothing written could be taken back.
        if self._format == "parquet":
            kind = spark_type(pa.struct(result.to_table(typed=True).schema))
            _mapped(frame, partial(work.to_columns, pa.schema(arrow_type(kind))), kind).write.parquet(
                self._output
            )
        else:
            lines = _mapped(frame, partial(work.to_lines, result.names()), "value string")
            lines.write.text(self._output, compression=_HADOOP_CODECS.get(codec_of(self._sink.path) or ""))
        return list(self._source.notes if self._source else ())

    @contextmanager
    def _new_folder(self) -> Iterator[Path]:
        """The output, under a hidden name until it is whole."""
        folder = hidden_sibling(self._sink.path.resolve())
        folder.mkdir()
        try:
            yield folder
            folder.rename(self._sink.path)
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def _mapped(frame: Any, task: Callable[..., Any], schema: Any) -> Any:
    return frame.mapInArrow(Parcel(task, "command").function("on_batches"), schema)


def _reports(frame: Any, task: Callable[..., Any], pipeline: Pipeline) -> list[Report]:
    """Runs the tasks, and raises if a span has met its row in none of them."""
    reports: list[Report] = [pickle.loads(row[0]) for row in _mapped(frame, task, "report binary").collect()]
    for report in reports:
        for stage, progress in zip(pipeline.stages, report.progress, strict=True):
            stage.tally.absorb(progress)
    pipeline.finish()
    return reports


def _format_at_url(url: str, reading: Reading) -> str:
    format = reading.format or format_of(PurePath(url))
    if format not in ("jsonl", "parquet") or reading != Reading(reading.format):
        raise UsageError(
            "From a URL, Spark can keep only Parquet and UTF-8 JSON Lines intact. Name one of those with ",
            (Option("input_format"), ", or give a path that every worker can open."),
        )
    return str(format)


def _check_types(schema: pa.Schema) -> None:
    if len({name.lower() for name in schema.names}) < len(schema):
        raise UsageError(
            "Spark cannot tell apart columns whose names differ only in letter case.", _LEAVE_OUT
        )
    for column in schema:
        if not _survives(column.type):
            raise UsageError(f"Spark cannot keep {column.name!r}, of type {column.type}, intact.", _LEAVE_OUT)


def _survives(kind: pa.DataType) -> bool:
    if pa.types.is_nested(kind):
        return all(_survives(kind.field(index).type) for index in range(kind.num_fields))
    if pa.types.is_timestamp(kind):
        return bool(kind.unit != "ns")
    if pa.types.is_decimal(kind):
        return bool(kind.precision <= 38)
    lost = (pa.types.is_time, pa.types.is_duration, pa.types.is_float16, pa.types.is_null)
    return not isinstance(kind, pa.BaseExtensionType) and not any(is_lost(kind) for is_lost in lost)
