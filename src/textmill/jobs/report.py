"""The audit trail of `mask`: what became of each span, with none of its text."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textmill.finders.matches import Matches
from textmill.finders.spans.stated import MISSING
from textmill.jobs.gathering import code_point_range
from textmill.jobs.search import Findings
from textmill.strings import Flags, Strings, arrays
from textmill.strings.ruler import Ruler
from textmill.styles.sheet import StyleSheet

_ENTRY = pa.struct(
    {
        "column": pa.string(),
        "start": pa.int64(),
        "end": pa.int64(),
        "label": pa.string(),
        "status": pa.string(),
    }
)
TYPE = pa.list_(_ENTRY)
_STATUSES = Strings.of(["masked", "relocated", "bad", "kept"])
_MASKED, _RELOCATED, _BAD, _KEPT = range(4)


def build(
    text: Strings, ruler: Ruler, names: Sequence[str], findings: Findings, sheet: StyleSheet, spoiled: Flags
) -> pa.Array:
    """A list for each row of the frame, in order of column and position; null where all its text is."""
    parts = [
        (status, part)
        for status, group in zip((_MASKED, _RELOCATED, _BAD), findings, strict=True)
        for part in group
    ]
    statuses = np.repeat([status for status, _ in parts], [len(part) for _, part in parts])
    entries = Matches.concatenate(
        [part if status == _BAD else _in_code_points(text, ruler, part) for status, part in parts]
    )
    entries = entries.with_sorted_labels()
    statuses[sheet.keeps(entries.labels)[entries.ids] & ~spoiled[entries.rows]] = _KEPT

    count = len(text) // len(names)
    columns, rows = np.divmod(entries.rows, max(count, 1))
    places = rows * len(names) + columns
    if not ((np.diff(places) > 0) | ((np.diff(places) == 0) & (np.diff(entries.starts) > 0))).all():
        order = np.lexsort((statuses, entries.ids, entries.ends, entries.starts, places))
        entries, statuses, columns, rows = entries.take(order), statuses[order], columns[order], rows[order]

    column, label, status = (
        each.to_arrow(pa.string())
        for each in (
            Strings.of(names).take(columns),
            entries.labels.take(entries.ids),
            _STATUSES.take(statuses),
        )
    )
    start, end = (arrays.from_ints(at, at > MISSING // 2) for at in (entries.starts, entries.ends))
    valid = None if text.valid is None else text.valid.reshape(len(names), count).any(axis=0)
    return arrays.to_lists(
        pa.StructArray.from_arrays([column, start, end, label, status], _ENTRY.names), rows, count, valid
    )


def _in_code_points(text: Strings, ruler: Ruler, found: Matches) -> Matches:
    return Matches(found.rows, *code_point_range(text, ruler, found), found.ids, found.labels)
