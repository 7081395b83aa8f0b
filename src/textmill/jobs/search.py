"""Run any mix of finders and spans over a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns import Strings
from textmill.errors import RowError
from textmill.finders.spans.layout import Layout, SpanRules
from textmill.finders.spans.locating import Columns, Located, locate
from textmill.finders.spans.problems import EXPLANATIONS, Problem
from textmill.finders.spans.stated import MISSING, Stated, from_lists
from textmill.finders.spans.table import SpanTable, describe_key
from textmill.jobs.tally import Tally
from textmill.matching.matches import Aim, Finder, Matches
from textmill.matching.ruler import Ruler


@dataclass(frozen=True, repr=False)
class SpanSource:
    """Spans as a job gets them. Its inputs are the key columns, then the lists unless there is a table."""

    rules: SpanRules
    #: None for a key that is itself the text to hide.
    key_names: Sequence[str | None] = ()
    table: SpanTable | None = None
    checks_unmatched: bool = False
    #: The layout of the lists; None if their type is not known until they arrive.
    layout: Layout | None = None

    @property
    def width(self) -> int:
        return len(self.key_names) + (self.table is None)

    def read(self, inputs: Sequence[pa.Array], tally: Tally) -> Stated:
        if self.table is not None:
            return self.table.look_up(
                inputs, tally.seen(self.table, self.key_names) if self.checks_unmatched else None
            )
        lists = inputs[-1]
        # Lists that come with keys were joined on, and are null where a row has no spans.
        return from_lists(
            lists,
            self.rules,
            self.layout or self.rules.layout_of_lists(lists.type),
            null_is_empty=bool(self.key_names),
        )


class Findings(NamedTuple):
    """A list from each finder or source of spans. None need be in order."""

    sound: list[Matches]
    relocated: list[Matches]
    bad: list[Matches]


@dataclass(frozen=True, repr=False)
class Search:
    finders: Sequence[Finder | SpanSource]
    columns: Columns = field(default_factory=lambda: Columns([""]))

    @property
    def reads_spans(self) -> bool:
        return any(isinstance(finder, SpanSource) for finder in self.finders)

    @property
    def checks_unmatched(self) -> bool:
        return any(isinstance(finder, SpanSource) and finder.checks_unmatched for finder in self.finders)

    def run(
        self, ruler: Ruler, inputs: Sequence[pa.Array], tally: Tally, aim: Aim, labelled: bool, strict: bool
    ) -> Findings:
        """`inputs` are those of each source of spans in turn. If `strict`, a bad span raises."""
        findings = Findings([], [], [])
        for finder in self.finders:
            if isinstance(finder, Finder):
                findings.sound.append(finder.find(ruler.text, aim))
                continue
            own, inputs = inputs[: finder.width], inputs[finder.width :]
            stated = finder.read(own, tally)
            located = locate(ruler.in_unit(stated.layout.unit), self.columns, stated, labelled)
            if strict and len(located.bad):
                raise self._error(located, finder, own)
            findings.sound.append(located.placed)
            findings.relocated.extend([located.relocated] if len(located.relocated) else [])
            findings.bad.extend([located.bad] if len(located.bad) else [])
            tally.add(0, relocated=len(located.relocated))
        return findings

    def winners(self, text: Strings, inputs: Sequence[pa.Array], tally: Tally, labelled: bool) -> Matches:
        """The matches that are left once overlaps are settled: leftmost, then longest."""
        first = self.finders[0]
        if len(self.finders) == 1 and isinstance(first, Finder):
            return first.find(text, Aim.FINAL)
        findings = self.run(Ruler(text), inputs, tally, Aim.RIVALS, labelled, strict=True)
        parts = findings.sound + findings.relocated
        if (
            labelled and self.reads_spans
        ):  # Of equal spans, the lowest label wins, whatever the table's order.
            parts = [part.with_sorted_labels() for part in parts]
            parts = [part.take(np.argsort(part.ids)) for part in parts]
        return Matches.concatenate(parts).in_order().leftmost_longest()

    def _error(self, located: Located, source: SpanSource, inputs: Sequence[pa.Array]) -> RowError:
        bad, first = located.bad, int(located.bad.rows.argmin())
        column, row = divmod(int(bad.rows[first]), len(inputs[0]))
        problem = Problem(located.problems[first])
        start, end = ("null" if at[first] < MISSING // 2 else at[first] for at in (bad.starts, bad.ends))
        subject = "The list of spans" if problem is Problem.UNDETECTED else f"The span from {start} to {end}"
        if name := self.columns.searched[column]:
            subject += f" for the column {name!r}"
        if source.key_names:
            subject += f" with the key {describe_key(source.key_names, inputs[: len(source.key_names)], row)}"
        advice = 'To mask the other rows regardless, say on_bad="null" or "hide".'
        return RowError(f"{subject} {EXPLANATIONS[problem]}. {advice}", row)
