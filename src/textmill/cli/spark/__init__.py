"""`--spark`: the same job on Spark, with the same rows, or a refusal before any work is done."""

import os
import re
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from typing import Any

from textmill.cli.command import Command
from textmill.cli.messages import printable, say, worded
from textmill.errors import DataError, Option, Private, TextmillError, UsageError
from textmill.files.header import Wanted
from textmill.files.options import Reading, Writing
from textmill.files.streams import STANDARD_STREAM

_SPARK = Option("spark")
_SETTINGS = {
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",  # Or the folder id=007 gives 7.
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.mergeSchema": "true",
}
_OWN_ERROR = re.compile(r"textmill\.errors\.(\w+): (.*?)(?: SQLSTATE: \w+)?$", re.MULTILINE)
_WRONG_VERSION = re.compile(r"ImportError: (This Spark worker's Python .*)")


def run_on_spark(command: Command, reading: Reading, wanted: Wanted, writing: Writing) -> None:
    if not (find_spec("pyspark") and find_spec("pandas")):
        raise UsageError(_SPARK, " needs PySpark: install textmill[spark].")
    from textmill.cli.spark.driver import Driver
    from textmill.engines.spark.types import WORDING

    started, output = time.monotonic(), command.options.get("output", STANDARD_STREAM)
    if command.options.get("preview"):
        raise UsageError(
            Option("preview"), " reads only the first rows, and needs no Spark. Leave out ", _SPARK, "."
        )
    if STANDARD_STREAM in (command.input, output):
        raise UsageError(
            "Spark cannot use a pipe. Name the input, and the folder to write with ", Option("output"), "."
        )
    final = partial(_final, discreet=command.is_masking, in_recipe=command.recipe is not None)
    before = WORDING.set(final)
    try:
        with _plain_errors():
            session = cache(partial(_session, command.options["spark"]))
            notes = Driver(command, reading, wanted, writing, session).run()
    finally:
        WORDING.reset(before)
    if not command.options.get("quiet"):
        lines = (str(final(TextmillError(note))) for note in notes)
        say(*lines, f"Wrote the folder {output} in {time.monotonic() - started:.1f} s.")


def _final(error: TextmillError, *, discreet: bool, in_recipe: bool) -> TextmillError:
    """The error as one line, just as the command prints it."""
    return error.with_parts(printable(worded(error, discreet=discreet, in_recipe=in_recipe)))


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


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Takes a worker's message out of the tracebacks that Spark wraps it in."""
    try:
        yield
    except (TextmillError, OSError):
        raise
    except Exception as error:
        text = str(error)
        if own := _OWN_ERROR.findall(text):
            kind, message = own[-1]
            raise (UsageError if kind in ("UsageError", "WrongTypeError") else DataError)(message) from None
        if advice := _WRONG_VERSION.search(text):
            raise UsageError(advice[1]) from None
        if "JAVA_GATEWAY_EXITED" in text:
            raise UsageError(
                "Spark did not start. It needs Java 17 or later, and a valid master in ", _SPARK, "."
            ) from None
        condition = re.search(r"\[([A-Z_.]{6,})\]", text)
        reason = condition[1] if condition else type(error).__name__
        detail = " ".join(text.strip().splitlines()[:2])
        raise DataError(f"Spark failed with {reason}.", Private(f" {detail}", "")) from None
