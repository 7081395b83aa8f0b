"""`--top`: the commonest matches and their counts, in place of the rows."""

import heapq
import sys
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc

from textmill.cli.command import Command
from textmill.cli.messages import is_terminal, printable, show
from textmill.files.chunks import TableChunk
from textmill.files.formats import JSON_FORMATS
from textmill.files.layout import Layout
from textmill.files.source import Source
from textmill.files.transfer import Transfer
from textmill.recipes.pipeline import Pipeline

_WIDEST_BAR = 40


def write_top(command: Command, source: Source, pipeline: Pipeline, transfer: Transfer) -> None:
    """Equal counts come in the order of their texts."""
    passage, counts = pipeline.prepare(source.survey), Counter[str]()
    for chunk in source:
        for lists in passage.process(chunk)[1].results:
            found = pc.value_counts(pc.list_flatten(lists))
            counts.update(dict(zip(*(each.to_pylist() for each in found.flatten()), strict=True)))
    pipeline.finish()
    top = heapq.nsmallest(command.options["top"], counts.items(), key=lambda pair: (-pair[1], pair[0]))
    if pipeline.rows:
        pipeline.rows["written"] = len(top)
    if is_terminal(sys.stdout) and not command.options.keys() & {"output", "output_format"}:
        _draw(top)
        return
    schema = pa.schema([("match", pa.string()), ("count", pa.int64())])
    table = pa.table([[text for text, _ in top], [count for _, count in top]], schema=schema)
    layout = Layout(source.first.layout.format if source.first.layout.format in JSON_FORMATS else "csv", ",")
    transfer.write(TableChunk(layout, str, table, before={"match": None}))


def _draw(top: list[tuple[str, int]]) -> None:
    from rich.bar import Bar
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    table.add_column(overflow="fold")
    table.add_column(justify="right")
    for text, count in top:
        table.add_row(
            Text(printable(text)), f"{count:,}", Bar(top[0][1], 0, count, width=_WIDEST_BAR, color="cyan")
        )
    show(table, soft_wrap=False)
