"""Run any mix of finders and spans over a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns import Strings
from textmill.columns.paths import Path, as_list, dotted
from textmill.engines.base import Column, Frame
from textmill.errors import RowError, WrongTypeError
from textmill.finders.spans.locating import Columns, Located, locate
from textmill.finders.spans.problems import EXPLANATIONS, Problem
from textmill.finders.spans.sources import Spans, SpanSource
from textmill.finders.spans.stated import MISSING
from textmill.finders.spans.table import describe_key
from textmill.jobs.tally import Tally
from textmill.matching.matches import Aim, Finder, Matches
from textmill.matching.ruler import Ruler

Finders = Finder | Spans | Sequence[Finder | Spans]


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


def attach(
    target: Frame | Column, finder: Finders, texts: Sequence[Path], labelled: bool
) -> tuple[list[Finder | SpanSource], list[Path]]:
    """The finders as a job takes them, and the further columns that those read."""
    finders: list[Finder | SpanSource] = []
    inputs: list[Path] = []
    for each in as_list(finder) or [finder]:
        if isinstance(each, Spans):
            each, paths = each.attach(target, texts, labelled)
            inputs += paths
        elif not isinstance(each, Finder):
            fix = (
                f"Call it: {each.__name__}()."
                if callable(each) and hasattr(each, "__name__")
                else "For words, pass textmill.keywords([...])."
            )
            raise WrongTypeError(
                "A finder is made by keywords, spans, mentions, hashtags, cashtags or urls; "
                f"this is a {type(each).__name__}. {fix}"
            )
        finders.append(each)
    return finders, inputs


def columns_of(frame: Frame, searched: Sequence[Path], siblings: Sequence[Path] = ()) -> Columns:
    return Columns(
        list(map(dotted, searched)), [*map(dotted, siblings), *frame.names], frame.spelling is not str
    )
