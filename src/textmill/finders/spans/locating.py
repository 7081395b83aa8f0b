"""Turn stated spans into matches: place them, check them against their text, relocate or reject."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill import kernels
from textmill.finders.matches import NO_LABEL, Matches
from textmill.finders.spans import relocation
from textmill.finders.spans.layout import SpanRules
from textmill.finders.spans.stated import MISSING, Stated
from textmill.strings import Flags, Ints, Strings, arrays
from textmill.strings.formatting import as_text, to_strings
from textmill.strings.ruler import Ruler


class Problem(IntEnum):
    NONE = 0
    # These three are the marks of a wrong offset, which the span's text can put right.
    PAST_END = 1
    SPLITS = 2
    DIFFERS = 3
    NULL = 4
    NEGATIVE = 5
    REVERSED = 6
    UNCONFIRMED = 7
    NO_COLUMN = 8
    UNDETECTED = 9


EXPLANATIONS = {
    Problem.PAST_END: "goes past the end of its text. Check unit=, base= and inclusive=",
    Problem.SPLITS: "splits a character. Check unit=",
    Problem.DIFFERS: 'does not hold the text that it carries, and was not relocated. Check unit=, or say fields={"text": None} if that field is not the span\'s text',
    Problem.NULL: "has a position that is null or not a whole number",
    Problem.NEGATIVE: "starts before its text. Check base=",
    Problem.REVERSED: "ends before it starts",
    Problem.UNCONFIRMED: "carries no text to confirm its unit. Name the unit= or the producer=",
    Problem.NO_COLUMN: 'names no column of the frame. Say fields={"column": None} if that field means something else',
    Problem.UNDETECTED: "is null, which means that the detector failed. A row with no spans has an empty list",
}


@dataclass(frozen=True, repr=False)
class Located:
    """None of these is in order."""

    placed: Matches
    relocated: Matches
    #: Their starts and ends are as stated, or MISSING.
    bad: Matches
    problems: Ints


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


def locate(text: Strings, columns: Columns, stated: Stated, rules: SpanRules, labelled: bool) -> Located:
    count = len(text) // len(columns.searched)
    starts, ends, in_bytes = _stated_range(stated, rules)
    spans = (
        Matches(stated.rows, starts, ends, np.arange(len(starts)), _labels(stated))
        if labelled and stated.has("label")
        else Matches(stated.rows, starts, ends, arrays.zeros(len(starts)))
    )
    problems = np.zeros(len(spans), np.int8)
    if len(spans) and (starts.min() < 0 or (ends < starts).any()):
        problems[ends < starts] = Problem.REVERSED
        problems[starts < 0] = Problem.NEGATIVE
        problems[np.minimum(starts, ends) < MISSING // 2] = Problem.NULL

    live = np.ones(len(spans), np.bool_)
    if stated.has("column"):
        places = columns.index_of(as_text(stated.read("column")))
        live = places < len(columns.searched)
        spans.rows = spans.rows + count * np.where(live, places.clip(0), 0)
        problems[places < 0] = Problem.NO_COLUMN
    if text.valid is not None:
        live &= text.valid[spans.rows] | (problems == Problem.NO_COLUMN)

    placed = _place(text, spans, stated.layout.unit, in_bytes, problems)
    relocated = spans.take(spans.rows[:0])
    if stated.has("text"):
        texts = to_strings(stated.read("text"))
        _check(text, placed, texts, stated.layout.unit_guessed, problems)
        if rules.relocate:
            moved = np.flatnonzero(
                live & (problems > 0) & (problems <= Problem.DIFFERS) & (texts.sizes() > 0)
            )
            if len(moved):
                relocated, found = _relocate(text, spans.take(moved), texts.take(moved))
                live[moved[found]] = False

    sound = live & (problems == 0) & (placed.ends > placed.starts)
    faulty = np.flatnonzero(live & (problems != 0))
    bad = spans.take(faulty)
    bad.starts, bad.ends = (
        bad.starts + rules.base,
        bad.ends + rules.base - (rules.inclusive or rules.producer.inclusive),
    )
    bad, causes = _spread(text, count, bad, problems[faulty].astype(np.int64), stated.undetected)
    return Located(placed if sound.all() else placed.take(sound), relocated, bad, causes)


def _labels(stated: Stated) -> Strings:
    labels = to_strings(stated.read("label"))
    empty = np.flatnonzero(labels.sizes() == 0)
    return labels.filled(empty, NO_LABEL) if len(empty) else labels


def _stated_range(stated: Stated, rules: SpanRules) -> tuple[Ints, Ints, Flags | None]:
    """Starts and exclusive ends from 0, and which spans (DLP's only) have just a range in bytes."""
    starts, in_bytes = stated.positions("start"), None
    if rules.producer.omits_zero:
        starts = np.where(stated.absent("start"), 0, starts)
    if stated.has("length"):
        return starts - rules.base, starts - rules.base + stated.positions("length"), None
    ends = stated.positions("end")
    if stated.has("byte_end"):
        # Some clients write a range that was never set as 0 to 0.
        in_bytes = stated.absent("end") | ((starts == 0) & (ends == 0))
        starts = np.where(
            in_bytes, np.where(stated.absent("byte_start"), 0, stated.positions("byte_start")), starts
        )
        ends = np.where(in_bytes, stated.positions("byte_end"), ends)
    return starts - rules.base, ends + ((rules.inclusive or rules.producer.inclusive) - rules.base), in_bytes


def _place(text: Strings, spans: Matches, unit: str, in_bytes: Flags | None, problems: np.ndarray) -> Matches:
    """The spans with positions in the batch, which mean nothing where a problem is noted."""
    _, floors, limits = text.slices(spans.rows)
    ruler = Ruler(text, unit)
    starts, ends = ruler.advance(floors, limits, spans.starts), ruler.advance(floors, limits, spans.ends)
    if in_bytes is not None and in_bytes.any():
        ruler = Ruler(text, "byte")
        starts = np.where(in_bytes, ruler.advance(floors, limits, spans.starts), starts)
        ends = np.where(in_bytes, ruler.advance(floors, limits, spans.ends), ends)
    if min(starts.min(initial=0), ends.min(initial=0)) < 0:
        problems[(problems == 0) & (ends == kernels.units.PAST_END)] = Problem.PAST_END
        problems[(problems == 0) & (np.minimum(starts, ends) < 0)] = Problem.SPLITS
    return Matches(spans.rows, starts, ends, spans.ids, spans.labels)


def _check(text: Strings, placed: Matches, texts: Strings, unit_guessed: bool, problems: np.ndarray) -> None:
    carried = texts.sizes() > 0
    wanted, same = (problems == 0) & carried, np.zeros(len(placed), np.bool_)
    tables = kernels.characters.classes(), kernels.characters.folds()
    kernels.characters.compare_loosely(
        *tables, text.data, placed.starts, placed.ends, texts.data, texts.offsets, wanted, same
    )
    problems[wanted & ~same] = Problem.DIFFERS
    if unit_guessed:
        problems[(problems == 0) & ~carried & (placed.ends > placed.starts)] = Problem.UNCONFIRMED


def _relocate(text: Strings, spans: Matches, texts: Strings) -> tuple[Matches, Ints]:
    """The occurrences of the spans' texts, and the spans that have some."""
    plausible = np.flatnonzero(relocation.has_length(texts, spans.ends - spans.starts))
    spans, texts = spans.take(plausible), texts.take(plausible)
    owners, starts, found = relocation.occurrences(text, spans.rows, texts, spans.labels.take(spans.ids))
    return Matches(
        spans.rows[owners], starts, starts + texts.sizes()[owners], spans.ids[owners], spans.labels
    ), plausible[found]


def _spread(
    text: Strings, count: int, bad: Matches, problems: Ints, undetected: Ints
) -> tuple[Matches, Ints]:
    """Add the null lists. They, and spans of no known column, spoil every column of their row."""
    if not len(bad) and not len(undetected):
        return bad, problems
    nowhere = np.full(len(undetected), MISSING)
    bad = Matches.concatenate([bad, Matches(undetected, nowhere, nowhere, arrays.zeros(len(undetected)))])
    problems = np.concatenate([problems, np.full(len(undetected), Problem.UNDETECTED)])
    copies = np.where(problems >= Problem.NO_COLUMN, len(text) // count, 1)
    owners, column = arrays.expand(arrays.zeros(len(bad)), copies)
    bad = bad.take(owners)
    bad.rows += column * count
    beside_text = np.ones(len(bad), np.bool_) if text.valid is None else text.valid[bad.rows]
    return bad.take(beside_text), problems[owners][beside_text]
