"""The audit trail of `mask`: what became of each span, with none of its text."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Strings, arrays
from textmill.columns.leaves import Leaves
from textmill.columns.lists import Lists
from textmill.finders.search import Findings
from textmill.finders.spans.stated import MISSING
from textmill.matching.matches import Matches
from textmill.matching.ruler import Ruler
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


def build(ruler: Ruler, leaves: Leaves, findings: Findings, sheet: StyleSheet, spoiled: Flags) -> Lists:
    """A list for each row of the frame, in order of column and position; null where all its text is."""
    parts = [(_MASKED, _in_code_points(ruler, part)) for part in findings.sound]
    parts += [(_RELOCATED, _in_code_points(ruler, part)) for part in findings.relocated]
    parts += [(_BAD, part) for part in findings.bad]
    statuses = np.repeat([status for status, _ in parts], [len(part) for _, part in parts])
    entries = Matches.concatenate([part for _, part in parts]).with_sorted_labels()
    statuses[sheet.keeps(entries.labels)[entries.ids] & ~spoiled[entries.rows]] = _KEPT

    steps = np.diff(entries.rows)
    if not (leaves.is_flat and ((steps > 0) | ((steps == 0) & (np.diff(entries.starts) > 0))).all()):
        order = np.lexsort((statuses, entries.ids, entries.ends, entries.starts))
        order = order[leaves.reading_order(entries.rows[order])]
        entries, statuses = entries.take(order), statuses[order]

    start, end = (arrays.from_ints(at, at > MISSING // 2) for at in (entries.starts, entries.ends))
    fields = (
        leaves.paths_of(entries.rows),
        start,
        end,
        entries.labels.take(entries.ids),
        _STATUSES.take(statuses),
    )
    return Lists(
        dict(zip(_ENTRY.names, fields, strict=True)),
        leaves.rows_of(entries.rows),
        leaves.height,
        leaves.valid,
    )


def _in_code_points(ruler: Ruler, found: Matches) -> Matches:
    return replace(
        found, starts=ruler.to_units(found.rows, found.starts), ends=ruler.to_units(found.rows, found.ends)
    )
