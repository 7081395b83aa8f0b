"""Carries out a command: reading, the steps and writing, each in a thread of its own."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path

from textmill import kernels
from textmill.cli.command import Command, reading_options
from textmill.cli.finders import reading_file
from textmill.cli.messages import noted, printable, say
from textmill.cli.pipeline import Pipeline, ahead
from textmill.cli.steps import Step, check_steps
from textmill.cli.summary import summary
from textmill.errors import check_choice
from textmill.files.chunks import Chunk
from textmill.files.formats import FORMATS
from textmill.files.header import Wanted
from textmill.files.sink import Sink
from textmill.files.source import Source
from textmill.files.streams import STANDARD_STREAM, Reading


def run(command: Command) -> None:
    started = time.monotonic()
    options = command.options
    steps = [Step(request) for request in command.requests]
    sink = Sink(
        Path(options.get("output", STANDARD_STREAM)),
        options.get("output_format"),
        options.get("output_encoding", "utf-8"),
        partial(printable, keep="\t\n"),
    )
    if sink.format is not None:
        check_choice("output format", sink.format, FORMATS)
    with reading_file("input"):
        reading = Reading(**reading_options(options, "input"))
    wanted = Wanted.named(name for step in steps for name in step.needed_names())
    if "spark" in options:
        from textmill.cli.spark import run_on_spark

        run_on_spark(command, steps, sink, reading, wanted)
        return

    if not options.get("preview"):
        sink.check(command.paths())
    with reading_file("input"):
        source = Source(Path(command.input), reading, wanted)
    pipeline = Pipeline(steps)
    with _announcing_compilation(command):
        check_steps(steps, source.survey, source.name, discreet=command.is_masking)
        for step in steps:
            step.load(discreet=command.is_masking)
        if options.get("preview"):
            from textmill.cli.preview import preview

            preview(source, pipeline, discreet=command.is_masking)
            return
        _convert(command, source, pipeline, sink)
    if not options.get("quiet"):
        say(
            *noted(source.notes),
            *summary(pipeline, sink.name, time.monotonic() - started, discreet=command.is_masking),
        )


def _convert(command: Command, source: Source, pipeline: Pipeline, sink: Sink) -> None:
    def processed() -> Iterator[Chunk]:
        with closing(ahead(source)) as chunks:
            for chunk in chunks:
                yield pipeline.process(chunk)[0]
        pipeline.finish()

    # A span that matches no row is known only at the end, and its text may have passed unmasked.
    hold = any(each.keys and each.options.get("unmatched") != "ignore" for each in command.requests)
    rows_are_shown = "output" not in command.options and sys.stdout.isatty()
    with ExitStack() as stack:
        if (
            sys.stderr is not None
            and sys.stderr.isatty()
            and not (rows_are_shown or command.options.get("quiet"))
        ):
            from textmill.cli.progress import showing_progress

            stack.enter_context(showing_progress(source, pipeline))
        sink.write(stack.enter_context(closing(ahead(processed()))), source.first.layout, hold=hold)


@contextmanager
def _announcing_compilation(command: Command) -> Iterator[None]:
    is_due = not command.options.get("quiet")

    def announce() -> None:
        nonlocal is_due
        if is_due:
            is_due = False
            say("Compiling for this machine. It takes a few seconds, the first time only.")

    kernels.compiling.append(announce)
    try:
        yield
    finally:
        kernels.compiling.remove(announce)
