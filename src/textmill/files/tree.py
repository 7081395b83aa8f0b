"""Finds the data files in a folder."""

from collections.abc import Iterator
from pathlib import Path

from textmill.errors import DataError, Option, Part, UsageError, listing
from textmill.files.formats import format_of
from textmill.files.options import Reading
from textmill.files.streams import File

_TABLE_MARKS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata/*.metadata.json*"}
_SAMPLE_BYTES = 8 << 10


def files_in(folder: Path, format: str | None, *, as_table: bool) -> tuple[list[Path], list[Part]]:
    """The files to read, at any depth, and a note on those that are left out."""
    everything = list(_walk(folder, ()))
    paths = [path for path in everything if not _is_hidden(path.relative_to(folder), as_table)]
    unnamed = [path for path in paths if format_of(path) is None]
    if format == "text":  # Logs often have no extension.
        paths = [path for path in paths if format_of(path) in (format, None)] or paths
        for path in paths:
            if format_of(path) != format and b"\0" in File(path, Reading()).peek()[:_SAMPLE_BYTES]:
                raise DataError(f"{path}: it is not plain text, so it cannot be searched. Move it away.")
    elif format is not None:
        paths = [path for path in paths if format_of(path) == format] or unnamed
    elif as_table and len(kinds := {format_of(path) or path.suffix or path.name for path in paths}) > 1:
        problem = f"{folder} holds files of several kinds: {listing(sorted(kinds))}. Choose one with "
        raise UsageError(
            problem, Option("format"), ", or write each to a folder: ", Option("output", "safe/"), "."
        )
    elif unnamed:
        problem = f"The name of {unnamed[0]} does not say its format. Move it away, or choose files with "
        raise UsageError(problem, Option("format"), ".")
    if not paths:
        raise UsageError(f"There are no data files in {folder}.")
    chosen = set(paths)
    left = [str(path.relative_to(folder)) for path in everything if path not in chosen]
    return paths, [f"Left out of {folder}: {listing(left, 5)}."] if left and not as_table else []


def _is_hidden(path: Path, as_table: bool) -> bool:
    """Spark's `_SUCCESS` is not data. Outside a table, a page such as `_index.md` is."""
    is_marked = any(part.startswith("_") and "=" not in part for part in path.parts)
    return is_marked and (as_table or format_of(path) is None or "_temporary" in path.parts)


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Less the files of the system, and Excel's locks."""
    if (real := folder.resolve()) in above:
        raise DataError(f"{folder}: this link leads back to a folder that holds it.")
    for kind, mark in _TABLE_MARKS.items():
        if any(folder.glob(mark)):
            raise UsageError(
                f"{folder} is a table of {kind}: its files can hold deleted rows. Export it first."
            )
    for path in sorted(folder.iterdir()):
        if path.name.startswith((".", "~$")):
            continue
        if path.is_dir():
            yield from _walk(path, (*above, real))
        elif path.is_file():
            yield path
        else:
            path.stat()  # Raises the cause if it is a link that leads nowhere.
            raise DataError(f"{path}: it is neither a file nor a folder.")
