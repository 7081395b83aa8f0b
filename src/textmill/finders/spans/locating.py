"""Turn stated spans into matches: place them, check them against their text, relocate or reject."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Flags, Ints, Strings, arrays
from textmill.columns.formatting import as_text, to_strings
from textmill.errors import Option, Part, RowError
from textmill.finders.source import Batch, Finding, Status
from textmill.finders.spans import relocation
from textmill.finders.spans.problems import Problem, Problems, explain
from textmill.finders.spans.stated import MISSING, Stated
from textmill.matching.matches import Aim, Matches
from textmill.matching.ruler import Ruler


@dataclass(frozen=True, repr=False)
class Located:
    """None of these is in order."""

    placed: Matches
    relocated: Matches
    #: Their starts and ends are as stated, or MISSING.
    bad: Matches
    problems: Problems

    def findings(self) -> list[Finding]:
        return [
            Finding(self.placed),
            Finding(self.relocated, Status.RELOCATED),
            Finding(self.bad, Status.BAD),
        ]

    def first_bad_row(self, batch: Batch) -> int:
        return int(batch.leaves.rows_of(self.bad.rows[[self.bad.rows.argmin()]])[0])

    def error(self, batch: Batch, whose: str, with_options: bool = True) -> RowError:
        """About the first bad span. `whose` follows the words for it."""
        first = int(self.bad.rows.argmin())
        problem = Problem(self.problems[first])
        start, end = (
            "null" if at[first] < MISSING // 2 else at[first] for at in (self.bad.starts, self.bad.ends)
        )
        subject = _SUBJECTS.get(problem, f"The span from {start} to {end}")
        advice: Part = [
            " To mask the other rows regardless, say ",
            Option("on_bad", "null"),
            " or ",
            Option("on_bad", "hide"),
            ".",
        ]
        return RowError(
            [f"{subject}{whose} ", explain(problem, with_options), advice if batch.aim is Aim.HIDING else ""],
            self.first_bad_row(batch),
        )


_SUBJECTS = {
    Problem.NOWHERE: "A span",
    Problem.UNDETECTED: "The list of spans",
    Problem.PARTIAL: "The reply",
    Problem.NO_LINE: "The row",
}


@dataclass(frozen=True)
class Columns:
    """The names that a span may give as its column: first those that are stacked in the batch."""

    searched: Sequence[str] = ("",)
    others: Sequence[str] = ()
    ignore_case: bool = False

    def index_of(self, names: pa.Array) -> Ints:
        """Each name's place among the searched columns and then the others; -1 if it has none."""
        import pyarrow.compute as pc

        names, known = as_text(names), Strings.of([*self.searched, *self.others]).to_arrow(pa.large_string())
        if self.ignore_case:
            names, known = pc.utf8_lower(names), pc.utf8_lower(known)
        return arrays.to_ints(pc.index_in(names, known).fill_null(-1))


def locate(batch: Batch, ruler: Ruler, columns: Columns, stated: Stated) -> Located:
    """`ruler` has the text, which is the batch's or a reading of it."""
    text, count = ruler.text, len(ruler.text) // len(columns.searched)
    spans, in_bytes = stated.spans(batch.labelled)
    text_only = stated.rules.text_only
    problems = np.full(len(spans), Problem.NOWHERE, np.int8) if text_only else _malformed(spans)
    # Spans of other columns, and of null text, are passed over.
    live = np.ones(len(spans), np.bool_)
    if stated.has("column"):
        places = columns.index_of(stated.read("column"))
        live = places < len(columns.searched)
        spans.rows = spans.rows + count * np.where(live, places.clip(0), 0)
        problems[places < 0] = Problem.NO_COLUMN
    if text.valid is not None:
        live &= text.valid[spans.rows] | (problems == Problem.NO_COLUMN)
    if stated.rules.every_row:
        live &= ~stated.blank()

    placed = spans if text_only else _place(ruler.in_unit(stated.layout.unit), spans, in_bytes, problems)
    relocated = bad = Matches.none()
    if stated.has("text"):
        texts = to_strings(stated.read("text"))
        _check(text, placed, texts, stated.layout.unit_guessed, problems)
        if (stated.rules.relocate or text_only) and problems.any():
            moved = np.flatnonzero(live & (problems > 0) & (problems <= Problem.DIFFERS))
            if not text_only:
                moved = moved[relocation.has_length(texts.take(moved), (spans.ends - spans.starts)[moved])]
            relocated, found = relocation.relocate(batch, text, spans.take(moved), texts.take(moved))
            live[moved[found]] = False

    sound = live & (problems == 0) & (placed.ends > placed.starts)
    faulty, causes = np.flatnonzero(live & (problems != 0)), problems[:0]
    if len(faulty) or stated.spoiled:
        bad, causes = _spread(text, count, stated.as_stated(spans.take(faulty)), problems[faulty], stated)
    if text_only:
        return Located(relocated, Matches.none(), bad, causes)
    return Located(placed if sound.all() else placed.take(sound), relocated, bad, causes)


def _malformed(spans: Matches) -> Problems:
    problems = np.zeros(len(spans), np.int8)
    if spans.starts.min(initial=0) < 0 or (spans.ends < spans.starts).any():
        problems[spans.ends < spans.starts] = Problem.REVERSED
        problems[spans.starts < 0] = Problem.NEGATIVE
        problems[np.minimum(spans.starts, spans.ends) < MISSING // 2] = Problem.NULL
    return problems


def _place(ruler: Ruler, spans: Matches, in_bytes: Flags | None, problems: Problems) -> Matches:
    """The spans with positions in the batch, which mean nothing where a problem is noted."""
    starts, ends = ruler.to_positions(spans.rows, spans.starts, spans.ends)
    if in_bytes is not None and in_bytes.any():
        by_bytes = ruler.in_unit("byte").to_positions(spans.rows, spans.starts, spans.ends)
        starts, ends = np.where(in_bytes, by_bytes, (starts, ends))
    if min(starts.min(initial=0), ends.min(initial=0)) < 0:
        problems[(problems == 0) & (ends == kernels.units.PAST_END)] = Problem.PAST_END
        problems[(problems == 0) & (np.minimum(starts, ends) < 0)] = Problem.SPLITS
    return Matches(spans.rows, starts, ends, spans.ids, spans.labels)


def _check(text: Strings, placed: Matches, texts: Strings, unit_guessed: bool, problems: Problems) -> None:
    carried, differs = texts.sizes() > 0, arrays.empty(len(placed), np.bool_)
    wanted = (problems == 0) & carried
    kernels.needles.compare_slices(*placed.slices(text), texts.data, texts.offsets, wanted, differs)
    if differs.any():
        unequal = np.flatnonzero(differs)
        alike = relocation.alike(placed.take(unequal).slices(text).gather(), texts.take(unequal))
        problems[unequal[~alike]] = Problem.DIFFERS
    if unit_guessed:
        problems[(problems == 0) & ~carried & (placed.ends > placed.starts)] = Problem.UNCONFIRMED


def _spread(
    text: Strings, count: int, bad: Matches, problems: Problems, stated: Stated
) -> tuple[Matches, Problems]:
    """Add the spoiled rows. They, and spans of no known column, spoil every column of their row."""
    for problem, rows in stated.spoiled.items():
        nowhere = np.full(len(rows), MISSING)
        bad = Matches.concatenate([bad, Matches(rows, nowhere, nowhere, arrays.zeros(len(rows)))])
        problems = np.concatenate([problems, np.full(len(rows), problem, np.int8)])
    copies = np.where(problems >= Problem.NO_COLUMN, len(text) // count, 1)
    owners, column = arrays.expand(arrays.zeros(len(bad)), copies)
    bad = bad.take(owners)
    bad.rows += column * count
    beside_text = np.ones(len(bad), np.bool_) if text.valid is None else text.valid[bad.rows]
    return bad.take(beside_text), problems[owners][beside_text]
