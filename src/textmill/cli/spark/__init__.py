"""`--spark`: the same job on Spark, with the same rows, or a refusal before any work is done."""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from textmill.cli.command import Command
from textmill.cli.messages import noted, say
from textmill.cli.steps import Step
from textmill.errors import DataError, TextmillError, UsageError
from textmill.files.formats import format_of, is_gzipped
from textmill.files.header import Wanted
from textmill.files.sink import Sink, hidden_sibling
from textmill.files.streams import STANDARD_STREAM, Reading

_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",  # Or the folder id=007 gives 7.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.mergeSchema": "true",
}
_OWN_ERROR = re.compile(r"textmill\.errors\.(\w+): (.*)")
_WRONG_VERSION = re.compile(r"ImportError: (This Spark worker's Python .*)")


def run_on_spark(command: Command, steps: list[Step], sink: Sink, reading: Reading, wanted: Wanted) -> None:
    if not (find_spec("pyspark") and find_spec("pandas")):
        raise UsageError("spark= needs PySpark: install textmill[spark].")
    from textmill.cli.spark.plan import Plan, is_url

    started = time.monotonic()
    output = command.options.get("output", STANDARD_STREAM)
    if command.options.get("preview"):
        raise UsageError("preview= reads only the first rows, and needs no Spark. Leave out spark=.")
    if STANDARD_STREAM in (command.input, output):
        raise UsageError("Spark cannot use a pipe. Name the input, and the folder to write with output=.")
    if "output_encoding" in command.options:
        raise UsageError("Spark writes only UTF-8. Leave out output_encoding=.")
    if not is_url(output):
        if sink.path.exists():
            raise UsageError(f"{output} exists. Spark writes a new folder, and replaces nothing.")
        sink.check(command.paths())
    plan = Plan(command, steps, sink, reading, wanted)
    with _plain_errors(discreet=command.is_masking):
        writer = plan.build(_session(command.options["spark"]))
        if is_gzipped(sink.path):
            writer = writer.option("compression", "gzip")
        if is_url(output):
            writer.save(output)
        else:
            _save_whole(writer, sink.path, plan.output_format)
    if not command.options.get("quiet"):
        say(*noted(plan.notes), f"Wrote the folder {output} in {time.monotonic() - started:.1f} s.")


def _session(master: str) -> Any:
    from pyspark.sql import SparkSession

    builder = SparkSession.builder
    if master.startswith("sc://"):
        session = builder.remote(master).getOrCreate()
    else:
        if master.startswith("local"):
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            builder = builder.config("spark.ui.enabled", "false")
        builder = builder.config("spark.ui.showConsoleProgress", str(sys.stderr.isatty()).lower())
        session = builder.master(master).appName("textmill").getOrCreate()
        session.sparkContext.setLogLevel("OFF")  # A failed task's log can quote its row.
    for name, value in _SETTINGS.items():
        session.conf.set(name, value)
    return session


def _save_whole(writer: Any, path: Path, format: str) -> None:
    partial = hidden_sibling(path.resolve())
    try:
        writer.save(f"file:{partial}")
        for part in partial.iterdir():
            if part.suffix == ".crc":
                part.unlink()
            elif part.name.startswith("part-") and not format_of(part):
                part.rename(part.with_name(part.name.replace(".txt", f".{format}")))
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


@contextmanager
def _plain_errors(*, discreet: bool) -> Iterator[None]:
    """Takes a worker's message out of the tracebacks that Spark wraps it in."""
    try:
        yield
    except (TextmillError, OSError):
        raise
    except Exception as error:
        text = str(error)
        if own := _OWN_ERROR.findall(text):
            kind, message = own[-1]
            raise (DataError if kind in ("DataError", "RowError") else UsageError)(message) from None
        if advice := _WRONG_VERSION.search(text):
            raise UsageError(advice[1]) from None
        if "JAVA_GATEWAY_EXITED" in text:
            raise UsageError(
                "Spark did not start. It needs Java 17 or later, and a valid spark= master."
            ) from None
        condition = re.search(r"\[([A-Z_.]{6,})\]", text)
        reason = condition[1] if condition else type(error).__name__
        detail = "" if discreet else " " + " ".join(text.strip().splitlines()[:2])
        raise DataError(f"Spark failed with {reason}.{detail}") from None
