"""Shows the first changed rows, before and after."""

import re
import sys
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import reduce

import pyarrow.compute as pc
from rich.console import Console
from rich.text import Text

from textmill.cli.messages import counted, noted, printable, say
from textmill.cli.pipeline import Pipeline
from textmill.cli.steps import Change
from textmill.files.source import Source

_ROWS = 10
_CONTEXT = 40
_MOST_COMPARED = 1000
_TOKEN = re.compile(r"&#?\w+;|[A-Za-z0-9\u00c0-\u052f]+|.", re.DOTALL)
_REMOVED, _ADDED = "bold red underline", "bold green underline"


def preview(source: Source, pipeline: Pipeline, *, discreet: bool) -> None:
    """With `discreet`, only the result is shown, since the text before it is what is being hidden."""
    console = Console(highlight=False, soft_wrap=True)
    encoding = sys.stdout.encoding
    shown = 0
    for given in source:
        chunk, changes = pipeline.process(given)
        if not changes:
            continue
        rows = pc.indices_nonzero(reduce(pc.or_, (change.rows for change in changes)))
        for row in rows[: _ROWS - shown].to_pylist():
            with console.capture() as capture:
                console.print(
                    Text(printable(chunk.where(row)), "bold"), *_row(changes, row, discreet), sep="\n"
                )
            print(capture.get().encode(encoding, "backslashreplace").decode(encoding), flush=True)
            shown += 1
        if shown == _ROWS:
            say(*noted(source.notes), f"These are the first {_ROWS} changed rows. Nothing was written.")
            return
    pipeline.finish()
    read = counted(pipeline.rows_read, "row")
    say(*noted(source.notes), f"{read} read, {pipeline.rows_changed:,} would change. Nothing was written.")


def _row(changes: list[Change], row: int, discreet: bool) -> Iterator[Text]:
    names = list(dict.fromkeys(change.name for change in changes if change.rows[row].as_py()))
    width = max(map(len, map(printable, names)))
    for name in names:
        steps = [change for change in changes if change.name == name]
        before, after = steps[0].before[row].as_py(), steps[-1].after[row].as_py()
        if isinstance(after, str):
            old, new = _compared(before or "", after)
        else:
            old = _marked(before or "", after or [])
            new = (
                Text("null", "italic")
                if after is None
                else Text(", ").join(_text(each, _ADDED) for each in after)
            )
        label = printable(name)
        if before is not None and not discreet:
            yield Text.assemble(
                f"  {label:<{width}} ", ("- " if isinstance(after, str) else "  ", "red"), old
            )
            label = ""
        yield Text.assemble(f"  {label:<{width}} ", ("+ ", "green"), new)


def _text(text: str, style: str = "") -> Text:
    """Data goes into a Text as it is, so that brackets in it are never read as markup."""
    return Text.assemble((printable(text[:_MOST_COMPARED] + "…" * (len(text) > _MOST_COMPARED)), style))


def _marked(text: str, matches: list[str]) -> Text:
    marked = _text(text)
    marked.highlight_words([printable(each) for each in matches[:_MOST_COMPARED] if each], "bold")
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
