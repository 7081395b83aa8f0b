"""The arguments that all verbs share: the data, `column=` and `into=`."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from textmill import engines
from textmill.columns.paths import Path, Scope
from textmill.engines.base import Column, Frame
from textmill.errors import UsageError, WrongTypeError, listing

Names = str | Sequence[str] | None


def adapt(verb: str, data: object) -> Frame | Column:
    if (adapted := engines.adapt(data)) is not None:
        return adapted
    if isinstance(data, str):
        fix = (
            f'For a column, pass F.col("name") or pl.col("name"), or {verb}(frame, ..., column="name"); '
            "for one text, pa.array([text])."
        )
    elif isinstance(data, list | tuple):
        fix = f"For texts, pass pa.array(texts); for several columns, {verb}(frame, ..., column=[...])."
    else:
        fix = "It takes a column or a frame of Spark, Polars, pandas or Arrow."
    raise WrongTypeError(f"{verb} cannot work on a {type(data).__name__}. {fix}")


def as_list(names: Any) -> list[Any]:
    return list(names) if isinstance(names, list | tuple) else [names]


def check_flags(**flags: object) -> None:
    for name, value in flags.items():
        if value not in (True, False):
            raise WrongTypeError(f"{name} must be True or False, not {value!r}.")


def check_frame_only(**options: object) -> None:
    for name, value in options.items():
        if value is not None:
            raise UsageError(f"{name}= is for a frame, and this is a single column.")


def text_columns(verb: str, frame: Frame, column: Names, lenient: bool = False) -> list[Path]:
    if column is None or not as_list(column):
        raise UsageError(f"{verb} on a frame needs column=. The columns are {listing(frame.names)}.")
    paths = [frame.column(name) for name in as_list(column)]
    for path in paths:
        if not frame.holds_text(path, lenient):
            kind = frame.type_at(path)
            held = "other values too" if pa.types.is_large_string(kind) else kind
            raise WrongTypeError(f"{verb} works on text, and the column {dotted(path)!r} holds {held}.")
    return paths


def destinations(frame: Frame, columns: Sequence[Path], into: Names) -> list[Path]:
    """Where the results go. Without `into`, they replace their columns."""
    paths = list(columns) if into is None else [destination(frame, name) for name in as_list(into)]
    if len(paths) != len(columns):
        raise UsageError(f"into= needs one name for each column: {len(columns)}, not {len(paths)}.")
    check_distinct(frame, paths)
    return paths


def check_distinct(frame: Frame, paths: Sequence[Path]) -> None:
    seen: set[Path] = set()
    for path in paths:
        if (spelt := tuple(map(frame.spelling, path))) in seen:
            raise UsageError(f"Two results would both be written to {dotted(path)!r}.")
        seen.add(spelt)


def destination(frame: Frame, name: str) -> Path:
    """What has this name; else a new field, if the name starts with a struct's; else a new column."""
    if not isinstance(name, str) or not name:
        raise WrongTypeError(f"The name of a new column must be a str that is not empty, not {name!r}.")
    if path := frame.search(name, frame.spelling):
        return path
    parent, _, last = name.rpartition(".")
    path = frame.search(parent, frame.spelling) if parent else None
    return (*path, last) if path and Scope.of(frame.type_at(path)).names else (name,)


def dotted(path: Path) -> str:
    return ".".join(path)
