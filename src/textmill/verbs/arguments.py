"""The arguments that all verbs share: the data, `column=` and `into=`."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

import pyarrow as pa

from textmill import engines
from textmill.columns.leaves import Selection
from textmill.columns.paths import Names, Path, Scope, as_list, dotted, outer_part
from textmill.engines.base import Column, Frame
from textmill.errors import Option, Private, UsageError, WrongTypeError, listing

#: A column or a frame of any engine. A verb returns the same kind.
Data = TypeVar("Data")


class Text(NamedTuple):
    """A column or a struct's field that an engine can hand over, and the texts that are wanted in it."""

    path: Path
    selection: Selection

    @property
    def is_whole(self) -> bool:
        return self.selection.paths == ((),) and self.selection.named


def adapt(verb: str, data: object) -> Frame | Column:
    if (adapted := engines.adapt(data)) is not None:
        return adapted
    if isinstance(data, str):
        fix = (
            f'For a column, pass F.col("name") or pl.col("name"), or {verb}(frame, ..., column="name"); '
            f"for one text, textmill.plain.{verb}(text, ...)."
        )
    elif isinstance(data, list | tuple):
        fix = (
            f"For texts, call textmill.plain.{verb}(texts, ...); "
            f"for several columns, {verb}(frame, ..., column=[...])."
        )
    elif type(data).__module__.startswith("dask"):
        fix = f"Dask runs it on each part: frame.map_partitions(textmill.{verb}, ...)."
    else:
        fix = "It takes a column or a frame of Spark, Polars, pandas or Arrow, or a stream of Arrow batches."
    raise WrongTypeError(f"{verb} cannot work on a {type(data).__name__}. {fix}")


def check_frame_only(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise UsageError(Option(name), " is for a frame, and this is a single column.")


def needs_column(work: str, frame: Frame) -> UsageError:
    names = f" The columns are {listing(frame.names)}."
    return UsageError(
        f"{work} needs ", Option("column"), ".", Private(names, "") if frame.has_private_names else names
    )


def texts_to_read(verb: str, frame: Frame, column: Names, *, lenient: bool = False) -> list[Text]:
    """One for each name in `column`."""
    if column is None or not as_list(column):
        raise needs_column(verb, frame)
    paths = [frame.column(name) for name in as_list(column)]
    for path in paths:
        if not frame.holds_text(path, lenient):
            kind = frame.type_at(path)
            held = "other values too" if pa.types.is_large_string(kind) else kind
            raise WrongTypeError(
                f"{verb} works on text, and the column {dotted(path)!r} holds {held}. Cast it to text first."
            )
    outers = list(map(outer_part, paths))
    return [
        Text(outer, Selection(dotted(outer), (path[len(outer) :],)))
        for path, outer in zip(paths, outers, strict=True)
    ]


def texts_to_rewrite(
    verb: str, frame: Frame, column: Names, into: Names, *, lenient: bool = False, hides: bool = False
) -> list[Text]:
    """Those in `column`, or with none, every text of the frame. A list that is rewritten in place is one."""
    if column is None:
        if into is not None:
            raise UsageError(Option("into"), " needs ", Option("column"), ", to say which result goes where.")
        names = [name for name in frame.names if frame.is_text_column(name)]
        return [Text((frame.match(name) or name,), Selection(name, named=False)) for name in names]
    texts = texts_to_read(verb, frame, column, lenient=lenient)
    if into is not None:
        return texts
    paths: dict[Path, tuple[Path, ...]] = {}
    for text in texts:
        paths[text.path] = paths.get(text.path, ()) + text.selection.paths
    return [Text(outer, Selection(dotted(outer), inner)) for outer, inner in paths.items()]


def check_plain(work: str, frame: Frame, column: Names, texts: Sequence[Text]) -> None:
    """For work that needs to be told its columns, and needs one text in each row of them."""
    if column is None:
        raise needs_column(work, frame)
    for path, selection in texts:
        if frame.is_nested(path + selection.paths[0]):
            raise WrongTypeError(
                f"{work} needs a plain column, with one text in each row, and {dotted(path)!r} is nested. "
                "Name a struct's field, or give each item of a list a row of its own."
            )


def destinations(frame: Frame, texts: Sequence[Text], into: Names) -> list[Path]:
    """Where the results go. Without `into`, they replace their columns."""
    paths = (
        [text.path for text in texts]
        if into is None
        else [destination(frame, name) for name in as_list(into)]
    )
    if len(paths) != len(texts):
        raise UsageError(Option("into"), f" needs one name for each column: {len(texts)}, not {len(paths)}.")
    check_distinct(frame, paths)
    return paths


def check_distinct(frame: Frame, paths: Sequence[Path]) -> None:
    """New names must differ in the frame's spelling, and no result may lie inside another."""
    known = set(frame.names)
    ordered = sorted((path if path[0] in known else tuple(map(frame.spelling, path)), path) for path in paths)
    for (outer, _), (inner, path) in pairwise(ordered):
        if inner[: len(outer)] == outer:
            raise UsageError(f"Two results would both be written to {dotted(path)!r}.")


def destination(frame: Frame, name: str) -> Path:
    """What has this name; else a new field, if the name starts with a struct's; else a new column."""
    if not isinstance(name, str) or not name:
        raise WrongTypeError(f"The name of a new column must be a str that is not empty, not {name!r}.")
    parent, _, last = name.rpartition(".")
    path = frame.search(name, frame.spelling)
    if path is None:
        outer = frame.search(parent, frame.spelling) if parent else None
        path = (*outer, last) if outer and Scope.of(frame.type_at(outer)).names else (name,)
    if outer_part(path) != path:
        raise UsageError(
            f"A result cannot go inside a list, as {name!r} is. Name a column, or a struct's field."
        )
    return path
