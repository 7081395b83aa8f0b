"""Shows the first changed rows, before and after."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from rich.text import Text

from textmill.cli.messages import counted, printable, say, show
from textmill.cli.summary import noted
from textmill.engines.files.places import paths_in
from textmill.errors import Part
from textmill.files.chunks import Chunk
from textmill.files.formats import format_of
from textmill.files.header import Wanted, fold
from textmill.files.options import Reading
from textmill.files.source import Source
from textmill.files.transfer import check_header
from textmill.files.tree import files_in
from textmill.files.values import cell_text
from textmill.jobs.tally import Tally
from textmill.recipes.pipeline import Passage, Pipeline

_ROWS = 10
_CONTEXT = 40
_MOST_COMPARED = 1000
_TOKEN = re.compile(r"&#?\w+;|[A-Za-z0-9\u00c0-\u052f]+|.", re.DOTALL)
_INDEX = re.compile(r"\[\d*]")
_SIGNS = {"- ": "red", "+ ": "green", "  ": ""}
#: A value's path, one of the signs, and the value.
_Line = tuple[str, str, Text]
_REMOVED, _ADDED = "bold red underline", "bold green underline"


def preview(path: Path, reading: Reading, wanted: Wanted, pipeline: Pipeline, *, discreet: bool) -> None:
    """A folder with files of several kinds is not one table, so each is read by itself."""
    paths = files_in(path, reading.format, as_table=False)[0] if _is_mixed(path) else [path]
    notes: list[Part] = []
    read = 0

    def changes() -> Iterator[tuple[str, Iterable[_Line]]]:
        nonlocal read
        for source in (Source(each, reading, wanted) for each in paths):
            passage = pipeline.prepare(source.survey)
            if discreet:
                check_header(source, passage)
            for chunk in source:
                read += len(chunk)
                notes.extend(source.notes)
                is_one_text = discreet and chunk.layout.format == "text"
                yield from _masked_lines(chunk, passage) if is_one_text else _rows(chunk, passage, discreet)
        pipeline.finish()

    shown = 0
    for place, each in islice(changes(), _ROWS):
        lines, shown = list(each), shown + 1
        width = max((len(name) for name, _, _ in lines), default=0)
        texts = (
            Text.assemble(f"  {name:<{width}} ", (sign, _SIGNS[sign]), text) for name, sign, text in lines
        )
        show(Text(printable(place), "bold"), *texts)
    ending = f"{counted(read, 'row')} read, {shown} would change."
    ending = f"These are the first {_ROWS} changed rows." if shown == _ROWS else ending
    say(*noted(dict.fromkeys(notes), discreet=discreet), f"{ending} Nothing was written.")


def _is_mixed(path: Path) -> bool:
    return path.is_dir() and len(set(map(format_of, path.rglob("*"))) - {None}) > 1


def _rows(chunk: Chunk, passage: Passage, discreet: bool) -> Iterator[tuple[str, Iterable[_Line]]]:
    given = chunk.take(pa.array(np.arange(len(chunk))))
    for row in np.flatnonzero(passage.process(chunk)[1].changed).tolist():
        yield given.where(row), _lines(given.take(pa.array([row])), passage, discreet)


def _masked_lines(chunk: Chunk, passage: Passage) -> Iterator[tuple[str, Iterable[_Line]]]:
    """What is to be hidden may span lines, so they are masked together. They are numbered as written."""
    lines = chunk.cells(("text",))
    whole, seen = replace(chunk, table=pa.table({"text": ["\n".join(lines)]})), set(lines)  # type: ignore[call-arg]
    for row, line in enumerate((passage(whole).cells(("text",))[0] or "").split("\n") if lines else ()):
        if line not in seen:
            yield chunk.where(row), [("text", "+ ", _text(line, _ADDED))]


def _lines(row: Chunk, passage: Passage, discreet: bool) -> Iterator[_Line]:
    """Takes one row through the steps again. With `discreet`, only text that `mask` wrote is shown."""
    first = now = _values(row, [])
    masked, added, searched = set(), [], []
    for step in passage.steps:
        row = passage.apply(step, row, Tally())[0]
        added += step.names("into") + step.names("report")
        searched += (step.names("column") or ["text"]) if step.names("into") else []
        earlier, now = now, _values(row, added)
        changed = {path for path, value in now.items() if path not in earlier or value != earlier[path]}
        if step.hides:
            masked |= changed
        elif step.verb in ("fill", "unmask"):  # These bring in text that was not searched.
            masked -= changed
    matches = [each for name in added if isinstance(now.get(name), list) for each in now[name]]
    for path, after in now.items():
        name, before = printable(path), first.get(path)
        if path in first and after == before:
            if not discreet and isinstance(before, str) and _is_within(path, searched):
                yield name, "  ", _marked(before, matches)
        elif discreet and path not in masked and not isinstance(after, int | None):
            yield name, "+ ", Text("(withheld: mask did not write it)", "italic")
        else:
            old, new = (
                _compared(cell_text(before) or "", after) if isinstance(after, str) else _whole(before, after)
            )
            if before is not None and not discreet:
                yield name, "- ", old
                name = ""
            yield name, "+ ", new


def _values(row: Chunk, added: list[str]) -> dict[str, Any]:
    """Each value by its path. An added column is one value, and a list if the row has been exploded."""
    values: dict[str, Any] = {}
    for name in row.names() if len(row) else ():
        cells = row.cells((name,), exact=True)
        if name in added:
            values[name] = cells[0] if cells.count(cells[0]) == len(cells) else cells
        else:
            values |= {path: holder[key] for holder, key, path in paths_in(cells, 0, name)}
    return {path: "NaN" if value != value else value for path, value in values.items()}


def _is_within(path: str, names: list[str]) -> bool:
    own, *others = (fold(_INDEX.sub("", each)) + "." for each in (path, *names))
    return own.startswith(tuple(others))


def _whole(before: object, after: object) -> tuple[Text, Text]:
    items = after if isinstance(after, list) else [after]
    new = Text(", ").join(_text(cell_text(each) or "null", _ADDED) for each in items)
    return _text(cell_text(before) or "", _REMOVED), new


def _text(text: str, style: str = "") -> Text:
    """Data goes into a Text as it is, so that brackets in it are never read as markup."""
    return Text.assemble((printable(text[:_MOST_COMPARED] + "…" * (len(text) > _MOST_COMPARED)), style))


def _marked(text: str, matches: list[Any]) -> Text:
    marked = _text(text)
    words = (each.get("text") if isinstance(each, dict) else each for each in matches[:_MOST_COMPARED])
    marked.highlight_words([printable(each) for each in words if each and isinstance(each, str)], "bold")
    return marked


def _compared(before: str, after: str) -> tuple[Text, Text]:
    """Both texts with their differences marked, from a little before the first."""
    same = next(
        (at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]),
        min(len(before), len(after)),
    )
    start = max(same - _CONTEXT, 0) if len(before) > 4 * _CONTEXT else 0
    old, new = (_TOKEN.findall(text[start : start + _MOST_COMPARED]) for text in (before, after))
    sides = Text("…" * bool(start)), Text("…" * bool(start))
    for kind, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new, False).get_opcodes():
        for side, tokens, style in zip(
            sides, (old[old_start:old_end], new[new_start:new_end]), (_REMOVED, _ADDED), strict=True
        ):
            piece = "".join(tokens)
            if kind == "equal" and len(piece) > 4 * _CONTEXT:
                piece = f"{piece[:_CONTEXT]} … {piece[-_CONTEXT:]}"
            side.append(_text(piece, "" if kind == "equal" else style))
    for side, text in zip(sides, (before, after), strict=True):
        side.append("…" * (len(text) > start + _MOST_COMPARED))
    return sides
