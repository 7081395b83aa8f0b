"""The style `numbered`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from textmill import kernels
from textmill.columns import Strings, arrays
from textmill.columns.formatting import to_strings
from textmill.signatures import checked
from textmill.styles.spelling import one_spelling
from textmill.styles.style import Edits, Hidden, Style


@dataclass(frozen=True)
class Numbered(Style):
    def edit(self, hidden: Hidden) -> Edits:
        frame_rows = hidden.leaves.rows_of(hidden.spans.rows)
        order = np.argsort(frame_rows, kind="stable")
        spans, rows = hidden.spans.take(order), frame_rows[order]
        owners = Strings.of_fixed_size(rows * len(spans.labels) + spans.ids)
        firsts = Strings.join(
            [owners, one_spelling(spans.slices(hidden.leaves.text).gather())], len(order)
        ).index()[1]
        numbers, in_place = arrays.empty(len(order)), arrays.empty(len(order))
        last_rows, counters = np.full(len(spans.labels), -1), arrays.zeros(len(spans.labels))
        kernels.grouping.number_spans(rows, spans.ids, firsts, last_rows, counters, numbers)
        in_place[order] = numbers
        return hidden.tagged(to_strings(arrays.from_ints(in_place)))


@checked
def numbered() -> Style:
    """The label and a number, as in <PERSON_1>. Within a row, spellings of one text share their number.

    >>> plain.mask("@zork, @blip, @ZORK", tm.mentions(), style=tm.styles.numbered())
    '<MENTION_1>, <MENTION_2>, <MENTION_1>'
    """
    return Numbered()
