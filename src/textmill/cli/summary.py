"""The totals of a run: as JSON for an auditor, and as the lines that end the run."""

import json
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from textmill._version import __version__
from textmill.cli.command import Command
from textmill.cli.messages import counted, worded
from textmill.errors import Option, Part, TextmillError, UsageError
from textmill.files.streams import STANDARD_STREAM
from textmill.files.transfer import Transfer
from textmill.recipes.finders import renamed
from textmill.recipes.pipeline import Pipeline, Stage

_MOST_USED, _MOST_LABELS, _LONGEST_NAME = 5, 20, 30


def noted(notes: Iterable[Part], *, discreet: bool) -> list[str]:
    """What the readers and writers left out or changed."""
    return [worded(renamed(TextmillError(note).parts, "input"), discreet=discreet) for note in notes]


def totals(command: Command, pipeline: Pipeline, transfer: Transfer, notes: Iterable[Part]) -> dict[str, Any]:
    return {
        "textmill": __version__,
        "input": command.input,
        "output": transfer.name,
        "files": transfer.files,
        "rows": dict(pipeline.rows),
        "steps": [_counts(stage, command.is_masking) for stage in pipeline.stages],
        "notes": noted([*notes, *transfer.notes], discreet=command.is_masking),
    }


def _counts(stage: Stage, discreet: bool) -> dict[str, Any]:
    """A dictionary's keys, and its values as labels, are data. Only `mask` keeps them out of its labels."""
    step, tally, twice = stage.step, stage.tally, stage.twice
    used = Counter(dict(tally.most_used(sys.maxsize if twice.matches else _MOST_USED)))
    used -= Counter(dict(twice.most_used(sys.maxsize)))
    counts = {
        "verb": step.verb,
        "columns": step.names("column") or (step.names("into") if step.verb == "fill" else []),
        "finders": list(dict.fromkeys(each.finder for each in step.finders)),
        "matches": tally.matches - twice.matches,
        "labels": dict((tally.labels - twice.labels).most_common()) if step.hides or not discreet else {},
        "most_used": {} if discreet else dict(used.most_common(_MOST_USED)),
        "rows_lacking": dict(+stage.lacking),
        "not_searched": list(stage.passed_over),
        "keys_left": len(stage.keys_left),
    }
    return counts | ({"relocated": tally.relocated, "bad_rows": tally.bad_rows} if step.spans else {})


def lines(totals: dict[str, Any], seconds: float) -> Iterator[str]:
    yield from totals["notes"]
    for number, step in enumerate(totals["steps"], 1):
        prefix = f"{number}. " if len(totals["steps"]) > 1 else ""
        counts = [counted(step["matches"], "match")]
        if "relocated" in step:
            counts.append(f"{counted(step['relocated'], 'span')} relocated")
        if step.get("bad_rows"):
            counts.append(f"{counted(step['bad_rows'], 'row')} with a bad span")
        yield f"{prefix}{step['verb']} {', '.join(step['columns']) or 'all text'}: {', '.join(counts)}"
        details = {
            "by label": _listed(step["labels"]),
            "most used": _listed(step["most_used"]),
            "rows that lack the column": _listed(step["rows_lacking"]),
            "not searched, since they are not text": ", ".join(step["not_searched"]),
            "STILL VISIBLE, since the keys of objects and maps are never masked": (
                step["keys_left"] and f"a match in {counted(step['keys_left'], 'key')}"
            ),
        }
        yield from (f"{' ' * len(prefix)}  {title}: {text}" for title, text in details.items() if text)
    rows, written = totals["rows"], totals["output"]
    if totals["files"] > 1:
        written = f"{counted(totals['files'], 'file')} to {written}"
    elif rows and rows["written"] != rows["read"]:
        written = f"{counted(rows['written'], 'row')} to {written}"
    read = f"{counted(rows['read'], 'row')} read, {rows['changed']:,} changed. " if rows else ""
    yield f"{read}Wrote {written} in {seconds:.1f} s."


def _listed(counts: dict[str, int]) -> str:
    shown = [
        f"{name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + '…'} ({count:,})"
        for name, count in list(counts.items())[:_MOST_LABELS]
    ]
    return ", ".join(shown + ["…"] * (len(counts) > _MOST_LABELS))


def check_file(command: Command, transfer: Transfer) -> None:
    """Raises now if the totals could not be written, or would harm another file."""
    if "summary" not in command.options:
        return
    name, output_name = command.options["summary"], command.options.get("output", STANDARD_STREAM)
    path, output, *inputs = (Path(os.path.realpath(each)) for each in (name, output_name, *command.paths()))
    read = (file for each in inputs for file in (each, *each.rglob("*")) if file.exists())
    is_read = path.exists() and any(map(path.samefile, read))
    is_written = path in (output, *(each.resolve() for each in transfer.outputs))
    if is_read or is_written or inputs[0] in path.parents:
        raise UsageError(Option("summary"), " needs a file of its own, outside the input.")
    # A link that is left after all have been followed is part of a loop.
    if path.is_dir() or path.is_symlink() or not (path.parent.is_dir() or path.parent == output):
        raise UsageError(Option("summary"), " needs the name of a file, in a folder that exists.")


def write(totals: dict[str, Any], name: str) -> None:
    text = json.dumps(totals, indent=2) + "\n"
    if name == STANDARD_STREAM:
        print(text, end="")
    else:
        Path(name).write_text(text)
