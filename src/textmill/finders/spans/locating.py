"""Turn stated spans into matches: place them, check them against their text, relocate or reject."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill import kernels
from textmill.columns import Flags, Ints, Strings, arrays
from textmill.columns.formatting import as_text, to_strings
from textmill.finders.spans import relocation
from textmill.finders.spans.problems import Problem, Problems
from textmill.finders.spans.stated import MISSING, Stated
from textmill.matching.matches import Matches
from textmill.matching.ruler import Ruler


@dataclass(frozen=True, repr=False)
class Located:
    """None of these is in order."""

    placed: Matches
    relocated: Matches
    #: Their starts and ends are as stated, or MISSING.
    bad: Matches
    problems: Problems


class Columns:
    """The text columns that are being searched, stacked into one batch, and the frame's others."""

    def __init__(
        self, searched: Sequence[str], others: Sequence[str] = (), ignore_case: bool = False
    ) -> None:
        self.searched, self._names, self._ignore_case = list(searched), [*searched, *others], ignore_case

    def index_of(self, names: pa.Array) -> Ints:
        """Each name's place among the searched columns and then the others; -1 if it has none."""
        known = Strings.of(self._names).to_arrow(pa.large_string())
        if self._ignore_case:
            names, known = pc.utf8_lower(names), pc.utf8_lower(known)
        return arrays.to_ints(pc.index_in(names, known).fill_null(-1))


def locate(ruler: Ruler, columns: Columns, stated: Stated, labelled: bool) -> Located:
    """`ruler` measures the batch in the spans' unit."""
    text, count = ruler.text, len(ruler.text) // len(columns.searched)
    spans, in_bytes = stated.spans(labelled)
    problems = _malformed(spans)
    # Spans of other columns, and of null text, are passed over.
    live = np.ones(len(spans), np.bool_)
    if stated.has("column"):
        places = columns.index_of(as_text(stated.read("column")))
        live = places < len(columns.searched)
        spans.rows = spans.rows + count * np.where(live, places.clip(0), 0)
        problems[places < 0] = Problem.NO_COLUMN
    if text.valid is not None:
        live &= text.valid[spans.rows] | (problems == Problem.NO_COLUMN)

    placed = _place(ruler, spans, in_bytes, problems)
    relocated = bad = spans.take(spans.rows[:0])
    if stated.has("text"):
        texts = to_strings(stated.read("text"))
        _check(text, placed, texts, stated.layout.unit_guessed, problems)
        if stated.rules.relocate and problems.any():
            moved = np.flatnonzero(
                live & (problems > 0) & (problems <= Problem.DIFFERS) & (texts.sizes() > 0)
            )
            relocated, found = relocation.relocate(text, spans.take(moved), texts.take(moved))
            live[moved[found]] = False

    sound = live & (problems == 0) & (placed.ends > placed.starts)
    faulty, causes = np.flatnonzero(live & (problems != 0)), problems[:0]
    if len(faulty) or len(stated.undetected):
        bad = stated.as_stated(spans.take(faulty))
        bad, causes = _spread(text, count, bad, problems[faulty], stated.undetected)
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
    carried = texts.sizes() > 0
    wanted, same = (problems == 0) & carried, np.zeros(len(placed), np.bool_)
    tables = kernels.characters.classes(), kernels.characters.folds()
    kernels.characters.compare_loosely(
        *tables, text.data, placed.starts, placed.ends, texts.data, texts.offsets, wanted, same
    )
    problems[wanted & ~same] = Problem.DIFFERS
    if unit_guessed:
        problems[(problems == 0) & ~carried & (placed.ends > placed.starts)] = Problem.UNCONFIRMED


def _spread(
    text: Strings, count: int, bad: Matches, problems: Problems, undetected: Ints
) -> tuple[Matches, Problems]:
    """Add the null lists. They, and spans of no known column, spoil every column of their row."""
    nowhere = np.full(len(undetected), MISSING)
    bad = Matches.concatenate([bad, Matches(undetected, nowhere, nowhere, arrays.zeros(len(undetected)))])
    problems = np.concatenate([problems, np.full(len(undetected), Problem.UNDETECTED, np.int8)])
    copies = np.where(problems >= Problem.NO_COLUMN, len(text) // count, 1)
    owners, column = arrays.expand(arrays.zeros(len(bad)), copies)
    bad = bad.take(owners)
    bad.rows += column * count
    beside_text = np.ones(len(bad), np.bool_) if text.valid is None else text.valid[bad.rows]
    return bad.take(beside_text), problems[owners][beside_text]
