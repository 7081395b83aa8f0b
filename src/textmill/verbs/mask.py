"""The verb `mask`. One job takes all its texts, so that they share numbers and a report."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, cast

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Flags, Strings
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names, Path, as_list, dotted
from textmill.engines.base import Column
from textmill.errors import Option, UsageError
from textmill.finders.search import Finders, Search, in_public
from textmill.finders.source import Batch, Finding, Source, Status
from textmill.jobs.job import TEXT, Job, Result, Step
from textmill.jobs.tally import Tally
from textmill.matching.matches import NO_LABEL, Aim, Matches
from textmill.matching.ruler import Ruler
from textmill.signatures import checked
from textmill.styles.quoting import with_quotes
from textmill.styles.sheet import StyleLike, StyleSheet
from textmill.styles.stars import Stars
from textmill.styles.style import Hidden
from textmill.verbs import arguments
from textmill.verbs import report as audit
from textmill.verbs.arguments import Data

OnBad = Literal["error", "null", "hide"]
_STARS = Stars()
_STARRING = StyleSheet(_STARS)


class Echo(NamedTuple):
    """A column that repeats the hidden text, and the sources that read it."""

    kind: pa.DataType
    sources: list[Source]


class Mask(Job):
    """Always writes a new buffer: a slice of the input would keep the rest of the input alive.

    After the texts, both its inputs and its outputs have the columns that repeat them, the `echoes`. Then
    come the search's inputs, and the report.
    """

    name, hides = "mask", True

    def __init__(
        self,
        search: Search,
        sheet: StyleSheet,
        on_bad: OnBad,
        texts: int = 1,
        echoes: Sequence[Echo] = (),
        reports: bool = False,
    ) -> None:
        self._search, self._sheet, self._on_bad = search, sheet, on_bad
        self._echoes, self._reports = echoes, reports
        self.outputs = [TEXT] * texts + [echo.kind for echo in echoes] + [audit.TYPE] * reports
        self.per_value = len(self.outputs) == 1 and search.per_value
        self.writes_nulls = on_bad == "null"
        self.nests, self.needs_all_rows = search.nests, search.needs_all_rows

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        batch = self._search.batch(leaves, tally, strict=self._on_bad == "error")
        findings = self._search.run(batch, others[len(self._echoes) :])
        spoiled = _spoiled(leaves, findings)
        doomed = [_to_hide(batch, each, spoiled) for each in findings if each.status != Status.BAD]
        labelled = self._sheet.needs_labels
        hidden = _merged(
            batch, [each.matches if labelled else each.matches.labelled(NO_LABEL) for each in doomed]
        )
        tally.add(len(hidden.spans))
        if tally.counting:
            tally.add_labels(_merged(batch, list(map(in_public, doomed))).spans)
        rows, edits = hidden.spans.rows, self._sheet.edit(hidden)
        if not self._sheet.earlier:  # `unmask` could not tell an added quote from one of the text's own.
            rows, edits = with_quotes(leaves.text, rows, edits)
        masked = leaves.text.splice(rows, *edits)
        if spoiled is not None:
            tally.add(0, bad_rows=len(np.unique(leaves.rows_of(np.flatnonzero(spoiled)))))
            masked = masked.only(~spoiled) if self._on_bad == "null" else _star_rows(masked, spoiled)
        results: list[Result] = [*leaves.put_back(masked)]
        for echo, column in zip(self._echoes, others, strict=False):
            for source in echo.sources:
                column = source.without_text(column, leaves)
            results.append(column)
        if self._reports:
            results.append(audit.build(batch, findings, spoiled))
        return results


def _spoiled(leaves: Leaves, findings: Sequence[Finding]) -> Flags | None:
    """The texts that have a bad span; None if none has."""
    if not (bad := [each.matches.rows for each in findings if each.status == Status.BAD]):
        return None
    spoiled = np.zeros(len(leaves.text), np.bool_)
    spoiled[np.concatenate(bad)] = True
    return spoiled


def _to_hide(batch: Batch, finding: Finding, spoiled: Flags | None) -> Finding:
    found = finding.matches
    if batch.kept:
        found = found.take(~batch.kept.among(found))
    return finding._replace(matches=found if spoiled is None else found.take(~spoiled[found.rows]))


def _merged(batch: Batch, parts: Sequence[Matches]) -> Hidden:
    found = Matches.concatenate(parts).with_sorted_labels()
    labels, mixed = found.labels, np.zeros(len(found), np.bool_)
    if (found.starts[1:] < found.ends[:-1]).any():
        found = found.in_order()
        spans = found.rows, found.starts, found.ends, found.ids, batch.ruler.count(found.starts, found.ends)
        found = Matches.record(len(found), kernels.overlaps.merge, *spans, mixed)
        found.labels = labels
    return Hidden(found, mixed[: len(found)], batch.ruler, batch.leaves, batch.haystack)


def _star_rows(text: Strings, chosen: Flags) -> Strings:
    rows = np.flatnonzero(chosen)
    _, starts, ends = text.slices(rows)
    return text.splice(rows, starts, ends, _STARS.repeated(Ruler(text).count(starts, ends)))


def _echoes(search: Search) -> Mapping[Path, Echo]:
    echoes: dict[Path, Echo] = {}
    for source in search.sources:
        if source.echo is not None:
            path, kind = source.echo
            echoes.setdefault(path, Echo(kind, [])).sources.append(source)
    return echoes


@checked
def mask(
    data: Data,
    finder: Finders,
    *,
    style: StyleLike = _STARS,
    skip: Finders | None = None,
    on_bad: OnBad = "error",
    report: str | None = None,
    column: Names = None,
    into: Names = None,
) -> Data:
    """Hide what a finder finds.

    Args:
        finder: A finder, or a list of them.
        style: What to write instead: a style, a constant text, or one of those for each label.
        skip: Leave a match alone if it lies wholly inside a match of these finders.
        on_bad: What becomes of a text with a bad span: it stops the job, becomes null, or is hidden whole.
        report: A new column that lists what was masked, without its text.
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.

    >>> tm.mask(pa.array(["ask @zork"]), tm.mentions()).to_pylist()
    ['ask *****']
    """
    target, sheet = arguments.adapt("mask", data), _STARRING if style is _STARS else StyleSheet(style)
    labelled = sheet.needs_labels or report is not None
    skip = [*([] if skip is None else as_list(skip)), *sheet.earlier]
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into, report=report)
        search, inputs = Search.attach(target, finder, skip, [], Aim.HIDING, labelled, sheet.kept)
        return cast(Data, target.apply(Mask(search, sheet, on_bad), list(map(dotted, inputs))))
    texts = arguments.texts_to_rewrite("mask", target, column, into, hides=True)
    paths, outputs = [text.path for text in texts], arguments.destinations(target, texts, into)
    reports = [] if report is None else [arguments.destination(target, report)]
    arguments.check_distinct(target, outputs + reports)
    if report is not None and target.search(report, target.spelling):
        raise UsageError(Option("report"), f" adds a column, and the frame already has {report!r}.")
    search, inputs = Search.attach(target, finder, skip, paths, Aim.HIDING, labelled, sheet.kept)
    for source in search.sources:
        if column is None and source.needs_column:
            raise arguments.needs_column(f"mask with {source.needs_column}", target)
    if not search.nests:
        arguments.check_plain("mask with spans", target, column, texts)
    if not texts and report is not None:
        raise UsageError("The frame has no text to report on.")
    if not texts:
        return cast(Data, target.apply([]))
    echoes = _echoes(search) if set(paths) & set(outputs) else {}
    outputs += [*echoes, *reports]
    arguments.check_distinct(target, outputs)
    job = Mask(search, sheet, on_bad, len(texts), list(echoes.values()), report is not None)
    step = Step(job.selecting(*(text.selection for text in texts)), [*paths, *echoes, *inputs], outputs)
    return cast(Data, target.apply([step]))
