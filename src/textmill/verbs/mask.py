"""The verb `mask`. One job takes all its texts, so that they share numbers and a report."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Flags, Strings
from textmill.columns.leaves import Leaves, Selection
from textmill.columns.paths import Names, dotted
from textmill.engines.base import Column
from textmill.errors import Option, UsageError
from textmill.finders.search import Finders, Findings, Search, attach, columns_of
from textmill.jobs.job import TEXT, Job, Result, Step
from textmill.jobs.tally import Tally
from textmill.matching.matches import NO_LABEL, Aim, Matches
from textmill.matching.ruler import Ruler
from textmill.signatures import checked
from textmill.styles.sheet import StyleLike, StyleSheet
from textmill.styles.stars import Stars
from textmill.styles.style import Hidden
from textmill.verbs import arguments
from textmill.verbs import report as audit
from textmill.verbs.arguments import Data

OnBad = Literal["error", "null", "hide"]
_STARS = Stars()


class Mask(Job):
    """Always writes a new buffer: a slice of the input would keep the rest of the input alive."""

    name, hides = "mask", True

    def __init__(
        self,
        search: Search,
        sheet: StyleSheet,
        on_bad: OnBad,
        reports: bool,
        selections: Sequence[Selection] = (Selection(),),
    ) -> None:
        self._search, self._sheet, self._on_bad, self._reports = search, sheet, on_bad, reports
        self._labelled = sheet.needs_labels or reports
        self.selections, self.nests = selections, not search.reads_spans
        self.outputs = [TEXT] * self.texts + [audit.TYPE] * reports
        self.per_value = len(self.outputs) == 1 and not search.reads_spans
        self.needs_all_rows = search.checks_unmatched

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        ruler = Ruler(leaves.text)
        strict = self._on_bad == "error"
        findings = self._search.run(ruler, others, tally, Aim.HIDING, self._labelled, strict)
        spoiled = np.zeros(len(ruler.text), np.bool_)
        for bad in findings.bad:
            spoiled[bad.rows] = True
        found = self._to_hide(findings, spoiled)
        tally.add(len(found))
        hidden = _merged(ruler, found, leaves)
        masked = ruler.text.splice(hidden.rows, *self._sheet.edit(hidden))
        if findings.bad:
            tally.add(0, bad_rows=len(np.unique(leaves.rows_of(np.flatnonzero(spoiled)))))
            masked = masked.only(~spoiled) if self._on_bad == "null" else _star_rows(masked, spoiled)
        results: list[Result] = [*leaves.put_back(masked)]
        if self._reports:
            results.append(audit.build(ruler, leaves, findings, self._sheet, spoiled))
        return results

    def _to_hide(self, findings: Findings, spoiled: Flags) -> Matches:
        parts = findings.sound + findings.relocated
        if self._labelled:
            found = Matches.concatenate(parts).with_sorted_labels()
        else:
            found = Matches.concatenate([part.labelled(NO_LABEL) for part in parts])
        kept = self._sheet.keeps(found.labels)
        if findings.bad or kept.any():
            found = found.take(~(kept[found.ids] | spoiled[found.rows]))
        return found


def _merged(ruler: Ruler, found: Matches, leaves: Leaves) -> Hidden:
    labels, mixed = found.labels, np.zeros(len(found), np.bool_)
    if (found.starts[1:] < found.ends[:-1]).any():
        found = found.in_order()
        spans = found.rows, found.starts, found.ends, found.ids, ruler.count(found.starts, found.ends)
        found = Matches.record(len(found), kernels.overlaps.merge, *spans, mixed)
    return Hidden(ruler, found.rows, found.starts, found.ends, found.ids, labels, mixed[: len(found)], leaves)


def _star_rows(text: Strings, chosen: Flags) -> Strings:
    rows = np.flatnonzero(chosen)
    _, starts, ends = text.slices(rows)
    return text.splice(rows, starts, ends, Stars().repeated(Ruler(text).count(starts, ends)))


@checked
def mask(
    data: Data,
    finder: Finders,
    *,
    style: StyleLike = _STARS,
    on_bad: OnBad = "error",
    report: str | None = None,
    column: Names = None,
    into: Names = None,
) -> Data:
    """Hide what a finder finds.

    Args:
        finder: A finder, or a list of them.
        style: One of `textmill.styles`, a constant text, or a mapping from label to either.
        on_bad: What becomes of a row with a bad span.
        report: A new column that lists what was masked, without its text.
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.

    >>> tm.mask(pa.array(["ask @zork"]), tm.mentions()).to_pylist()
    ['ask *****']
    """
    target, sheet = arguments.adapt("mask", data), StyleSheet(style)
    result: Data
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into, report=report)
        finders, inputs = attach(target, finder, [], sheet.needs_labels)
        result = target.apply(Mask(Search(finders), sheet, on_bad, reports=False), list(map(dotted, inputs)))
        return result
    texts = arguments.texts_to_rewrite("mask", target, column, into, hides=True)
    paths = [text.path for text in texts]
    outputs = arguments.destinations(target, texts, into) + (
        [] if report is None else [arguments.destination(target, report)]
    )
    arguments.check_distinct(target, outputs)
    if report is not None and target.search(report, target.spelling):
        raise UsageError(Option("report"), f" adds a column, and the frame already has {report!r}.")
    finders, inputs = attach(target, finder, paths, sheet.needs_labels or report is not None)
    search = Search(finders, columns_of(target, paths))
    if search.reads_spans:
        arguments.check_plain("mask with spans", target, column, texts)
    job = Mask(search, sheet, on_bad, report is not None, [text.selection for text in texts])
    result = target.apply([Step(job, [*paths, *inputs], outputs)])
    return result
