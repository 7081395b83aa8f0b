"""The finders that a step asks for: which options are whose, and the files that they read."""

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import textmill as tm
from textmill.errors import DataError, Option, TextmillError, UsageError, check_choice, unknown
from textmill.files.options import Reading
from textmill.recipes import keys, values

#: Gives the frame for a span table's location, given how to read it and the names that it must have.
SpanReader = Callable[[str, Reading, list[str]], Any]


class Request(NamedTuple):
    """A finder's name, its argument or arguments if it needs any, and its options."""

    finder: str
    arguments: list[str]
    options: dict[str, Any]

    @property
    def files(self) -> list[str]:
        return self.arguments if self.finder == "keywords" or "on" in self.options else []


def requests(key: str, value: Any) -> list[Request]:
    """What a key such as `find`, `keywords` or `skip` asks for. A table has options of its own."""
    items = value if isinstance(value, list) and value else [value]
    if key != "skip" and not any(isinstance(item, dict) for item in items):
        return list(_requests({key: value}))
    tables = (item if isinstance(item, dict) else _table(key, item) for item in items)
    return [request for table in tables for request in _requests(values.normal(table))]


def _table(key: str, word: Any) -> dict[str, Any]:
    if key != "skip":
        return {key: word}
    name, colon, argument = str(word).partition(":")
    return {name: argument} if colon else {"find": name}


def _requests(table: dict[str, Any]) -> Iterator[Request]:
    selectors = ["find", *filter(keys.argument_of, keys.finders())]
    key = next((name for name in table if name in selectors), next(iter(table), ""))
    check_choice("finder", key, selectors)
    words = values.checked(keys.key(key, "str Sequence", ""), table.pop(key))
    for finder in dict.fromkeys(words) if key == "find" else [key]:
        _check_name(finder)
        if key == "find" and (argument := keys.argument_of(finder)):
            raise UsageError(f"{finder} needs its {argument.name}, as in ", Option(finder, "..."), ".")
        options = values.all_checked(table, keys.finder_keys(finder), finder)
        yield Request(finder, [] if key == "find" else words, options)


def _check_name(finder: str) -> None:
    if finder in keys.finders():
        return
    if finder.lower() in keys.finder_keys("pii")["kinds"].choices:
        fix = Option("find", "pii"), " with ", Option("kinds", finder.lower())
        raise UsageError(f"{finder!r} is one kind of personal data. Say ", fix, ".")
    if not finder.isidentifier():
        raise UsageError(
            Option("find"),
            " and ",
            Option("skip"),
            " take one finder at a time, such as urls. ",
            "For the texts in a file or for a pattern, ",
            Option("skip"),
            " takes keywords:FILE or pattern:REGEX.",
        )
    raise unknown("finder", finder, keys.finders())


def locate(name: str, folder: Path) -> Path:
    return folder / os.path.expanduser(name)


def build(request: Request, folder: Path, read_spans: SpanReader) -> list[Any]:
    finder, arguments, given = request
    make = getattr(tm, finder)
    options = {name: given[name] for name in keys.options_of(keys.finders()[finder]) if name in given}
    if "fields" in options:
        options["fields"] = {field: name or None for field, name in options["fields"].items()}
    if not request.files:
        return [make(each, **options) for each in arguments] if arguments else [make(**options)]
    from textmill.files.source import check_exists
    from textmill.files.streams import File

    with about(finder):
        reading = Reading(**fields(given, finder))
        if finder == "keywords":
            paths = [locate(each, folder) for each in arguments]
            for path in paths:
                check_exists(path)
            return [make([File(path, reading) for path in paths], **options)]
        places = (each if "://" in each else str(locate(each, folder)) for each in arguments)
        return [make(read_spans(each, reading, list(options["on"].values())), **options) for each in places]


def read_spans(location: str, reading: Reading, names: list[str]) -> Any:
    from textmill.engines.files import TableFrame
    from textmill.files.chunks import TableChunk
    from textmill.files.header import Wanted
    from textmill.files.source import Source
    from textmill.files.values import without_empty_rows

    source = Source(Path(location), reading, Wanted.named(names))
    layout, where = source.first.layout, source.first.where
    if not source.first.names() and layout.format != "json":
        raise DataError(f"{source.name}: it is empty, so nothing would be masked.")
    frame = TableFrame(TableChunk(layout, where, without_empty_rows(source.to_table())))
    try:
        for name in names if frame.names else ():
            frame.column(name)
    except UsageError as error:
        raise error.at(source.name) from None
    return frame


def fields(options: Mapping[str, Any], file: str) -> dict[str, Any]:
    """The options that say how to read or write one file, by the fields of `Reading` or `Writing`."""
    return {field: options[key.name] for field, key in keys.file_keys(file).items() if key.name in options}


def renamed(parts: tuple[Any, ...], file: str) -> list[Any]:
    """A reader's message, with its options named for its file: `spans_encoding`, not `encoding`."""
    known = keys.file_keys(file)
    return [
        part._replace(name=known[part.name].name) if isinstance(part, Option) and part.name in known else part
        for part in parts
    ]


@contextmanager
def about(file: str) -> Iterator[None]:
    try:
        yield
    except TextmillError as error:
        raise error.with_parts(renamed(error.parts, file)) from None
