"""Builds a step's finders, reading the files that they need."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa

import textmill as tm
from textmill.cli.columns import find_column
from textmill.cli.command import Request, reading_options
from textmill.cli.messages import about_file
from textmill.cli.options import KEYWORD_OPTIONS, SPAN_OPTIONS
from textmill.errors import DataError, UsageError
from textmill.files.header import Wanted, match_name
from textmill.files.keywords import HeaderUnknownError, read_keywords
from textmill.files.source import Source
from textmill.files.streams import Reading
from textmill.files.values import without_empty_rows


@contextmanager
def reading_file(file: str) -> Iterator[None]:
    """Makes a reader's errors name the options for this file: `--spans-encoding`, not `--encoding`."""
    try:
        yield
    except (UsageError, DataError) as error:
        kind = UsageError if isinstance(error, UsageError) else DataError
        raise kind(about_file(str(error), file)) from None


def keywords(request: Request, *, discreet: bool) -> Any:
    path = request.path("keywords")
    with reading_file("keywords"):
        try:
            table = read_keywords(
                path, **request.some("key", "value", "header"), **reading_options(request.options, "keywords")
            )
        except HeaderUnknownError as error:
            raise UsageError(error.withheld if discreet else str(error)) from None
    try:
        return tm.keywords(table, **request.some(*(option.name for option in KEYWORD_OPTIONS)))
    except DataError as error:
        if discreet:  # The library's message lists the keys, which are the text to hide.
            raise DataError(
                f"{path}: a key is empty, or has no value, or has two different values."
            ) from None
        raise DataError(f"{path}: {error}") from None


def span_table(request: Request, *, discreet: bool) -> pa.Table:
    """The table, with its key and the fields that were asked for spelled as they were asked for."""
    keys = list(request.keys.values())
    with reading_file("spans"):
        source = Source(
            request.path("spans"), Reading(**reading_options(request.options, "spans")), Wanted.named(keys)
        )
        if not source.first.names():
            if source.first.layout.format != "json":
                raise DataError(f"{source.name}: it is empty, so nothing would be masked.")
            return pa.table({})
        for name in keys:
            find_column(source.first, name, source.name, discreet=discreet)
        table = without_empty_rows(source.to_table())
    asked = [*keys, *filter(None, request.pairs("fields").values())]
    spellings = {match_name(name, table.column_names): name for name in asked}
    return table.rename_columns([spellings.get(name, name) for name in table.column_names])


def spans(request: Request, table: Any) -> Any:
    """`table` is None if the spans are in a column."""
    options = request.some(*(option.name for option in SPAN_OPTIONS))
    if fields := request.pairs("fields"):
        options["fields"] = {field: name or None for field, name in fields.items()}
    if isinstance(table, pa.Table) and not table.num_columns:  # [] says that nothing was found.
        empty = dict.fromkeys([*request.keys.values(), "start", "end", "column"], pa.array([], pa.string()))
        return tm.spans(pa.table(empty), on=request.keys, unit="codepoint")
    if table is not None:
        return tm.spans(table, on=request.keys, **options)
    return tm.spans(request.options["spans"], **options)


def patterns(request: Request) -> list[Any]:
    kinds = dict.fromkeys(request.options.get("find", ()))
    if request.options.get("unicode") and "mentions" not in kinds:
        raise UsageError('unicode= has no use without find="mentions".')
    takes = {"mentions": ("sigil", "unicode"), "urls": ()}
    return [getattr(tm, kind)(**request.some(*takes.get(kind, ("sigil",)))) for kind in kinds]
