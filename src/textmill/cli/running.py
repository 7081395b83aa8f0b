"""Carries out a command."""

import sys
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from textmill.cli import summary
from textmill.cli.command import Command
from textmill.cli.messages import is_terminal, printable, say
from textmill.files.header import Wanted
from textmill.files.options import Reading, Writing
from textmill.files.source import Source
from textmill.files.transfer import Transfer
from textmill.recipes.finders import about, fields
from textmill.recipes.pipeline import Pipeline


def run(command: Command) -> None:
    started, options = time.monotonic(), command.options
    with about("input"):
        reading = Reading(**fields(options, "input"))
    with about("output"):
        writing = Writing(**fields(options, "output"))
    wanted = Wanted.named(name for step in command.steps for name in step.needed_names())
    if "spark" in options:
        from textmill.cli.spark import run_on_spark

        run_on_spark(command, reading, wanted, writing)
        return
    pipeline = Pipeline([step.load() for step in command.steps])
    with about("input"):
        if options.get("preview"):
            from textmill.cli.preview import preview

            preview(Path(command.input), reading, wanted, pipeline, discreet=command.is_masking)
            return
        transfer = Transfer(
            command.input,
            reading,
            wanted,
            options.get("output", "-"),
            writing,
            also_read=command.paths()[1:],
            masking=command.is_masking,
            for_terminal=partial(printable, keep="\t\n"),
        )
        summary.check_file(command, transfer)
        if "top" in options:
            from textmill.cli.top import write_top

            source = Source(Path(command.input), reading, wanted)
            write_top(command, source, pipeline, transfer)
            notes = list(source.notes)
        else:
            _convert(command, transfer, pipeline)
            notes = []
    totals = summary.totals(command, pipeline, transfer, notes)
    if "summary" in options:
        summary.write(totals, options["summary"])
    if not options.get("quiet"):
        say(*summary.lines(totals, time.monotonic() - started))


def _convert(command: Command, transfer: Transfer, pipeline: Pipeline) -> None:
    spans = [each.options for step in command.steps for each in step.spans]
    # A span that matches no row is known only at the end, and its text may have passed unmasked.
    hold = any("on" in each and each.get("unmatched") != "ignore" for each in spans)
    styles = [word for step in command.steps for word in step.options.get("style", ())]
    finders = {each.finder for step in command.steps for each in step.finders}
    whole_text = bool(finders & {"spans", "whole"}) or any("numbered" in word for word in styles)
    rows_are_shown = "output" not in command.options and is_terminal(sys.stdout)
    with ExitStack() as stack:
        if is_terminal(sys.stderr) and not (rows_are_shown or command.options.get("quiet")):
            from textmill.cli.progress import showing_progress

            stack.enter_context(showing_progress(transfer, pipeline))
        transfer.run(
            lambda source: pipeline.prepare(source.survey), pipeline.finish, hold=hold, whole_text=whole_text
        )
