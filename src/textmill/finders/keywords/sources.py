"""Every kind of source becomes a column of keys, and perhaps one of values."""

import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textmill import engines
from textmill.columns import Strings
from textmill.columns.paths import Names, Path, as_list
from textmill.engines.base import Column, Frame
from textmill.errors import Option, TextmillError, UsageError, WrongTypeError, listing
from textmill.finders.keywords.entries import Entries, Listing, from_column, from_items
from textmill.matching.readings import stripped

_SEVERAL = (list, tuple, set, frozenset)


class Choice(NamedTuple):
    """The options that say what to take from a source."""

    key: Names
    value: str | None
    label: str | None
    header: bool | None
    #: Whether keys that are cells lose the whitespace round them.
    trims: bool


class _Table(NamedTuple):
    name: str
    names: Sequence[str]
    resolve: Callable[[str], Path]
    collect: Callable[[Sequence[Path]], list[pa.ChunkedArray]]
    #: Whether usual headings count for more than the order of the columns, as they always do under `mask`.
    goes_by_headings: bool


def read(source: Any, choice: Choice) -> Listing:
    """Raises what is wrong for every verb, and keeps what is wrong only for some."""
    files = source if isinstance(source, list | tuple) and source and _is_file(source[0]) else None
    if isinstance(source, str) or _is_file(source):
        files = [source]
    adapted = None if files else engines.adapt(source)
    if not files and (
        choice.header is not None
        or (not isinstance(adapted, Frame) and (choice.key, choice.value) != (None, None))
    ):
        raise UsageError(
            (Option("key"), " and ", Option("value"), " are for a frame or a file, and "),
            (Option("header"), " is for a file."),
        )
    if files:
        usual, hiding = map(_stacked, zip(*(_from_file(each, choice) for each in files), strict=True))
    elif isinstance(adapted, Frame):
        if adapted.is_streaming:
            raise UsageError("A dictionary is read once, so it cannot be a stream.")
        table = _Table("The dictionary", adapted.names, adapted.column, adapted.collect, False)
        usual, hiding = _from_table(table, choice)
    elif isinstance(adapted, Column):
        usual = hiding = Entries(_keys(adapted.collect(), choice)).checked()
    else:
        usual = hiding = _from_python(source, valued=choice.label is None).checked()
    if isinstance(usual, TextmillError) and isinstance(hiding, TextmillError):
        raise usual
    return Listing(usual, hiding, None if choice.label is None else from_items("labels", [choice.label]))


def _is_file(source: object) -> bool:
    """The command passes a `File`, which also says how to read it."""
    streams = sys.modules.get("textmill.files.streams")
    return isinstance(source, os.PathLike) or (streams is not None and isinstance(source, streams.File))


def _stacked(parts: Sequence[Entries | TextmillError]) -> Entries | TextmillError:
    errors = [part for part in parts if isinstance(part, TextmillError)]
    return (
        errors[0]
        if errors
        else _attempt(Entries.stack([part for part in parts if isinstance(part, Entries)]).checked)
    )


def _attempt(make: Callable[[], Entries]) -> Entries | TextmillError:
    try:
        return make()
    except TextmillError as error:
        return error.with_parts(error.parts)


def _from_python(source: object, valued: bool) -> Entries:
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise WrongTypeError(
            "A dictionary is a mapping, a list of keys, a frame or a file's path, "
            f"not {type(source).__name__}."
        )
    if not isinstance(source, Mapping):
        return Entries(from_items("keys", source if isinstance(source, _SEVERAL) else list(source)))
    keys, values = source.keys(), source.values()
    if values and all(isinstance(each, _SEVERAL) for each in values):
        keys, values = (
            [key for group in values for key in group],  # type: ignore[assignment]
            [value for value, group in source.items() for _ in group],  # type: ignore[assignment]
        )
    return Entries(from_items("keys", keys), from_items("values", values) if valued else None)


def _from_file(source: Any, choice: Choice) -> tuple[Entries | TextmillError, Entries | TextmillError]:
    from pathlib import Path as FilePath

    from textmill.files.keywords import KeywordFile
    from textmill.files.options import Reading
    from textmill.files.source import check_exists
    from textmill.files.streams import File

    if not isinstance(source, File):
        if not isinstance(source, str | os.PathLike):
            raise WrongTypeError("A dictionary is a list of keys or a list of files, and this has both.")
        check_exists(FilePath(source))
        source = File(FilePath(source), Reading())
    file = KeywordFile(source, [name for name in (*as_list(choice.key), choice.value) if name], choice.header)
    usual, hiding = _from_table(_Table("It", file.names, file.resolve, file.collect, True), choice)
    return (
        usual.at(file.name) if isinstance(usual, TextmillError) else usual,
        hiding.at(file.name) if isinstance(hiding, TextmillError) else hiding,
    )


def _from_table(table: _Table, choice: Choice) -> tuple[Entries | TextmillError, Entries | TextmillError]:
    from textmill.files.keywords import usual_columns

    keys = [table.resolve(name) for name in as_list(choice.key)] if choice.key is not None else []
    values = [] if choice.value is None else [table.resolve(choice.value)]
    usual = [(name,) for name in usual_columns(table.names) or ()]
    others = [(name,) for name in table.names if (name,) not in keys + values]
    if not keys and not others:
        raise UsageError(f"{table.name} has no column for the keys.")
    collected: dict[Path, pa.ChunkedArray] = {}

    def entries(keys: Sequence[Path], values: Sequence[Path]) -> Entries:
        values = values if choice.label is None else []
        if not collected.keys() >= set(paths := [*keys, *values]):
            # All at once, since two queries may give their rows in two orders.
            collected.update(zip(paths, table.collect(paths), strict=True))
        labels = from_column("values", collected[values[0]]) if values else None
        parts = [Entries(_keys(collected[path], choice), labels) for path in keys]
        if not isinstance(choice.key, str | None):
            parts = [part.take(np.flatnonzero(stripped(part.keys).sizes())) for part in parts]
        return Entries.stack(parts).checked()

    def guessed() -> Entries:
        """For the other verbs, the first free columns stand in for a key or a value that is not named."""
        preferred = [path for path in usual if path in others and table.goes_by_headings]
        rest = list(dict.fromkeys(preferred + others))
        own = keys or [rest.pop(0)]
        return entries(own, values or (rest[:1] if len(own) == 1 else usual_values(own)))

    def named() -> Entries:
        own = keys or [path for path in usual[:1] if path in others] or others
        if not keys and len(own) > 1:
            raise UsageError(
                (f"{table.name} has several columns, so say with ", Option("key"), " which to hide. "),
                f"They are {listing(table.names)}.",
            )
        return entries(own, values or usual_values(own))

    def usual_values(own: Sequence[Path]) -> Sequence[Path]:
        return usual[1:] if len(usual) == 2 and usual[0] in own and usual[1] not in own else []

    return _attempt(guessed), _attempt(named)


def _keys(column: pa.ChunkedArray, choice: Choice) -> Strings:
    """A key that is all whitespace stays so, since it can only be meant."""
    keys = from_column("keys", column)
    return stripped(keys, keeps_blanks=True) if choice.trims else keys
