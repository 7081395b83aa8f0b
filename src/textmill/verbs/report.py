"""The audit trail of `mask`: what became of each span, with none of its text."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints, Strings, arrays
from textmill.columns.lists import Lists
from textmill.finders.source import Batch, Finding, Status
from textmill.finders.spans.stated import MISSING
from textmill.matching.matches import Matches

_FIELDS = {
    "column": pa.string(),
    "start": pa.int64(),
    "end": pa.int64(),
    "label": pa.string(),
    "status": pa.string(),
}
TYPE = pa.list_(pa.struct(list(_FIELDS.items())))
#: A word for each `Status`, and then one more.
_STATUSES = Strings.of(["masked", "relocated", "bad", "kept"])
_KEPT = len(Status)


def build(batch: Batch, findings: Sequence[Finding], spoiled: Flags | None) -> Lists:
    """A list for each row of the frame, in order of column and position; null where all its text is."""
    leaves = batch.leaves
    entries = Matches.concatenate([_as_reported(batch, each) for each in findings]).with_sorted_labels()
    statuses = np.repeat(
        np.array([each.status for each in findings], np.int64), [len(each.matches) for each in findings]
    )
    if batch.kept:
        kept = batch.kept.among(entries)
        statuses[kept if spoiled is None else kept & ~spoiled[entries.rows]] = _KEPT

    steps = np.diff(entries.rows)
    if not ((steps > 0) | ((steps == 0) & (np.diff(entries.starts) > 0))).all():
        order = _distinct(entries, statuses)
        entries, statuses = entries.take(order), statuses[order]
    if not leaves.is_flat:
        order = leaves.reading_order(entries.rows)
        entries, statuses = entries.take(order), statuses[order]

    start, end = (arrays.from_ints(at, at > MISSING // 2) for at in (entries.starts, entries.ends))
    labels = entries.labels.take(entries.ids)
    fields = leaves.paths_of(entries.rows), start, end, labels, _STATUSES.take(statuses)
    rows = leaves.rows_of(entries.rows)
    return Lists(dict(zip(_FIELDS, fields, strict=True)), rows, leaves.height, leaves.valid)


def _as_reported(batch: Batch, finding: Finding) -> Matches:
    found, ruler = finding.matches, batch.ruler
    if finding.status == Status.BAD:
        return found
    return replace(
        found, starts=ruler.to_units(found.rows, found.starts), ends=ruler.to_units(found.rows, found.ends)
    )


def _distinct(entries: Matches, statuses: Ints) -> Ints:
    """In order, one entry for each range and label. A bad span's numbers are no range of the text."""
    keys = np.stack([statuses == Status.BAD, entries.ids, entries.ends, entries.starts, entries.rows])
    order = np.lexsort((statuses, *keys))
    firsts: Ints = order[np.concatenate([[True], np.diff(keys[:, order]).any(axis=0)])]
    return firsts
