"""Run any mix of finders over a batch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from textmill.columns import Ints, Strings
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Path, as_list
from textmill.engines.base import Column, Frame
from textmill.errors import WrongTypeError
from textmill.finders.source import Batch, Call, Finding, RowFinder, Source, Status
from textmill.jobs.tally import Tally
from textmill.matching.haystack import Haystack
from textmill.matching.matches import Aim, Finder, Kept, Matches
from textmill.matching.ruler import Ruler

Finders: TypeAlias = Finder | RowFinder | Sequence[Finder | RowFinder]
#: What a summary calls a match whose label is private.
_PRIVATE = Strings.of(["KEYWORD"])
_NONE_KEPT = Kept()


class _OfText(Source):
    per_value = True

    def __init__(self, finder: Finder) -> None:
        self.finder = finder

    def search(self, batch: Batch, inputs: Sequence[pa.Array]) -> list[Finding]:
        found = batch.haystack.search(lambda text, rows: self.finder.find(text, batch.aim))
        if batch.aim is Aim.HIDING and type(self.finder).cue is not Finder.cue:
            for name, leaves in batch.leaves.under(self.finder.cue):
                found += self._after(str(self.finder.cue(name)), batch.leaves.text, leaves)
        return [Finding(each, private=self.finder.private_labels) for each in found]

    def _after(self, cue: str, text: Strings, leaves: Ints) -> Iterator[Matches]:
        """The matches in some leaves, each read as if it followed the cue."""
        words = Strings.of([cue])
        cued = Strings.join([words, text.take(leaves)], len(leaves))
        for found in Haystack(cued, Aim.HIDING).search(lambda own, rows: self.finder.find(own, Aim.HIDING)):
            firsts = cued.offsets[found.rows] + len(words.data)
            rows, starts = leaves[found.rows], np.maximum(found.starts, firsts)
            shifts = text.offsets[rows] - firsts
            yield Matches(rows, starts + shifts, found.ends + shifts, found.ids, found.labels).take(
                starts < found.ends
            )


@dataclass(frozen=True, repr=False)
class Search:
    sources: Sequence[Source]
    #: A match that lies wholly inside a match of one of these is dropped.
    skips: Sequence[Source]
    #: HIDING for `mask`, and FINAL for the other verbs.
    aim: Aim
    labelled: bool
    kept: Kept

    @staticmethod
    def attach(
        data: Frame | Column,
        finder: Finders,
        skip: Finders | None,
        texts: Sequence[Path],
        aim: Aim,
        labelled: bool,
        kept: Kept = _NONE_KEPT,
    ) -> tuple[Search, list[Path]]:
        """The search, and the further columns that it reads. `kept` labels must not shield others."""
        if not (sources := _attach(Call(data, texts, labelled), as_list(finder), aim, kept.labels)):
            raise WrongTypeError("The list of finders is empty.")
        skips = [] if skip is None else _attach(Call(data, texts, False), as_list(skip), aim, frozenset())
        inputs = [path for source in sources + skips for path in source.inputs]
        return Search(sources, skips, aim, labelled, kept), inputs

    @property
    def per_value(self) -> bool:
        return all(source.per_value for source in (*self.sources, *self.skips))

    @property
    def nests(self) -> bool:
        return all(source.nests for source in (*self.sources, *self.skips))

    @property
    def needs_all_rows(self) -> bool:
        return any(source.needs_all_rows for source in (*self.sources, *self.skips))

    @property
    def lone(self) -> Finder | None:
        """The finder, if there is only one and it reads only the text. `winners` keeps its ids."""
        first = self.sources[0]
        return first.finder if len(self.sources) == 1 and isinstance(first, _OfText) else None

    def batch(self, leaves: Leaves, tally: Tally, strict: bool = True) -> Batch:
        aim = Aim.HIDING if self.aim is Aim.HIDING else Aim.RIVALS
        labelled = self.labelled or tally.counting
        return Batch(
            leaves, Haystack(leaves.text, aim), Ruler(leaves.text), tally, aim, labelled, strict, self.kept
        )

    def run(self, batch: Batch, inputs: Sequence[pa.Array]) -> list[Finding]:
        """Everything that is found and not skipped."""
        unread = iter(inputs)
        findings = _search(self.sources, batch, unread)
        if self.skips:
            shields = _search(self.skips, batch, unread)
            spared = Matches.concatenate([each.matches for each in shields if each.status != Status.BAD])
            findings = [
                each if each.status == Status.BAD else each._replace(matches=each.matches.outside(spared))
                for each in findings
            ]
        for each in findings:
            if each.status == Status.RELOCATED:
                batch.tally.add(0, relocated=len(each.matches))
        return [each for each in findings if len(each.matches)]

    def winners(self, leaves: Leaves, inputs: Sequence[pa.Array], tally: Tally) -> Matches:
        """The matches that are left once overlaps are settled: leftmost, then longest, then first listed."""
        if (lone := self.lone) is not None and not self.skips:
            found = lone.find(leaves.text, Aim.FINAL)
            if tally.counting:
                tally.add_labels(found.labelled(_PRIVATE) if lone.private_labels else found)
            return found
        findings = self.run(self.batch(leaves, tally), inputs)
        parts = [each.matches for each in findings]
        if self.labelled and lone is None and not self.per_value:  # Of equal spans the lowest label wins.
            parts = [part.with_sorted_labels() for part in parts]
            parts = [part.take(np.argsort(part.ids)) for part in parts]
        if tally.counting:
            tally.add_labels(_settled(list(map(in_public, findings))))
        return _settled(parts)


def in_public(finding: Finding) -> Matches:
    """Its matches, with labels that a summary may show."""
    return finding.matches.labelled(_PRIVATE) if finding.private else finding.matches


def _settled(parts: Sequence[Matches]) -> Matches:
    return Matches.concatenate(parts).in_order().leftmost_longest()


def _search(sources: Sequence[Source], batch: Batch, inputs: Iterator[pa.Array]) -> list[Finding]:
    return [
        each for source in sources for each in source.search(batch, [*islice(inputs, len(source.inputs))])
    ]


def _attach(call: Call, finders: Sequence[object], aim: Aim, kept: frozenset[str]) -> list[Source]:
    sources: list[Source] = []
    for each in finders:
        if isinstance(each, RowFinder):
            sources.append(each.attach(call))
        elif isinstance(each, Finder):
            finder = each.prepared(aim)
            _add(sources, finder, aim)
            if kept and (shielded := finder.without(kept)) is not None:
                sources.append(_OfText(shielded))
        else:
            raise WrongTypeError(
                "A finder is made by keywords, pii, names, pattern, spans and the like; "
                f"this is a {type(each).__name__}. {_fix_for(each)}"
            )
    return sources


def _add(sources: list[Source], finder: Finder, aim: Aim) -> None:
    """Share an earlier finder's pass if it can. Where order settles ties, only the last one's."""
    for source in sources if aim is Aim.HIDING else sources[-1:]:
        if isinstance(source, _OfText) and (both := source.finder.joined(finder)) is not None:
            source.finder = both
            return
    sources.append(_OfText(finder))


def _fix_for(mistake: object) -> str:
    if not callable(mistake):
        return "For words, pass textmill.keywords([...])."
    if getattr(mistake, "__module__", "").startswith("textmill.") and hasattr(mistake, "__name__"):
        return f"Call it: {mistake.__name__}()."
    return "For a function of your own, pass textmill.finder(function)."
