"""The mask job. Its text columns are stacked into one batch, so that they share numbers and a report."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Flags, Strings
from textmill.jobs import report
from textmill.jobs.job import TEXT, Job, Result
from textmill.jobs.search import Findings, Search
from textmill.jobs.tally import Tally
from textmill.matching.matches import NO_LABEL, Aim, Matches
from textmill.matching.ruler import Ruler
from textmill.styles.kinds import Hidden, Stars
from textmill.styles.sheet import StyleSheet

ON_BAD = ("error", "null", "hide")


class Mask(Job):
    """Always writes a new buffer: a slice of the input would keep the rest of the input alive."""

    name = "mask"

    def __init__(self, search: Search, sheet: StyleSheet, on_bad: str, reports: bool) -> None:
        self._search, self._sheet, self._on_bad, self._reports = search, sheet, on_bad, reports
        self._labelled = sheet.needs_labels or reports
        self.texts = len(search.columns.searched)
        self.outputs = [TEXT] * self.texts + [report.TYPE] * reports
        self.per_value = len(self.outputs) == 1 and not search.reads_spans
        self.needs_all_rows = search.checks_unmatched

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        ruler = Ruler(Strings.stack([Strings.from_arrow(column) for column in columns[: self.texts]]))
        strict = self._on_bad == "error"
        findings = self._search.run(ruler, columns[self.texts :], tally, Aim.HIDING, self._labelled, strict)
        spoiled = np.zeros(len(ruler.text), np.bool_)
        for bad in findings.bad:
            spoiled[bad.rows] = True
        found = self._to_hide(findings, spoiled)
        tally.add(len(found))
        hidden = _merged(ruler, found, len(columns[0]))
        masked = ruler.text.splice(hidden.rows, *self._sheet.edit(hidden))
        if findings.bad:
            tally.add(0, bad_rows=int(spoiled.reshape(self.texts, -1).any(axis=0).sum()))
            masked = masked.only(~spoiled) if self._on_bad == "null" else _star_rows(masked, spoiled)
        results: list[Result] = [*masked.unstack(self.texts)]
        if self._reports:
            results.append(report.build(ruler, self._search.columns.searched, findings, self._sheet, spoiled))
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


def _merged(ruler: Ruler, found: Matches, height: int) -> Hidden:
    labels, mixed = found.labels, np.zeros(len(found), np.bool_)
    if (found.starts[1:] < found.ends[:-1]).any():
        found = found.in_order()
        spans = found.rows, found.starts, found.ends, found.ids, ruler.count(found.starts, found.ends)
        found = Matches.record(len(found), kernels.overlaps.merge, *spans, mixed)
    return Hidden(ruler, found.rows, found.starts, found.ends, found.ids, labels, mixed[: len(found)], height)


def _star_rows(text: Strings, chosen: Flags) -> Strings:
    rows = np.flatnonzero(chosen)
    _, starts, ends = text.slices(rows)
    return text.splice(rows, starts, ends, Stars().repeated(Ruler(text).count(starts, ends)))
