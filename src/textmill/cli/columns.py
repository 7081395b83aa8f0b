"""Finds the column that a user has named."""

from collections.abc import Iterable
from difflib import get_close_matches

from textmill.errors import UsageError, unknown
from textmill.files.chunks import Chunk, ColumnPath
from textmill.files.header import fold, match_name


def column_path(chunk: Chunk, name: str, parent: ColumnPath = ()) -> ColumnPath | None:
    """`a.b` is a nested field, unless a column has that very name."""
    names = [name] if not parent and chunk.has(name) else chunk.names(parent)
    if (found := match_name(name, names)) is not None:
        headings = chunk.layout.headings
        if headings.get(found) and list(headings.values()).count(headings[found]) > 1:
            raise UsageError(f"More than one column is headed {headings[found]!r}. Rename all but one.")
        return (*parent, found)
    for dot in (index for index, character in enumerate(name) if character == "."):
        outer = match_name(name[:dot], names)
        if outer is not None and (path := column_path(chunk, name[dot + 1 :], (*parent, outer))):
            return path
    return None


def find_column(chunk: Chunk, name: str, file_name: str, *, discreet: bool) -> ColumnPath:
    if path := column_path(chunk, name):
        return path
    parent = column_path(chunk, name.rpartition(".")[0]) if "." in name else None
    names = [".".join((*parent, field)) for field in chunk.names(parent)] if parent else []
    raise no_column(name, names + chunk.names(), file_name, discreet=discreet and bool(chunk.layout.headings))


def no_column(name: str, names: Iterable[str], file_name: str, *, discreet: bool) -> UsageError:
    """If a file lacks a header, its names are its first row of data. With `discreet` they are not listed."""
    if not discreet:
        return UsageError(f"{file_name}: {unknown('column', name, names)}")
    by_fold = {fold(each): each for each in names}
    nearest = get_close_matches(fold(name), by_fold, n=1, cutoff=0.7)
    advice = f"Did you mean {by_fold[nearest[0]]!r}?" if nearest else "Its header must name that column."
    return UsageError(f"{file_name}: There is no column {name!r}. {advice}")
