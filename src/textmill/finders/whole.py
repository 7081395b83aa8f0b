"""The finder `whole`."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.finders.source import Batch, Call, Finding, RowFinder, Source
from textmill.matching.matches import Matches, one_label
from textmill.signatures import checked


class Whole(RowFinder, Source):
    per_value, needs_column = True, "whole"

    def __init__(self, label: str) -> None:
        self._label = one_label(label)

    def __repr__(self) -> str:
        return "whole()"

    def attach(self, call: Call) -> Source:
        return self

    def search(self, batch: Batch, inputs: Sequence[pa.Array]) -> list[Finding]:
        text = batch.leaves.text
        rows = np.flatnonzero(text.sizes())
        _, starts, ends = text.slices(rows)
        return [Finding(Matches(rows, starts, ends, arrays.zeros(len(rows)), self._label))]


@checked
def whole(label: str = "REDACTED") -> RowFinder:
    """The whole cell, for a column that holds nothing but a name or an id.

    Args:
        label: The label of every match.

    >>> tm.mask(pa.array(["C-0017"]), tm.whole("CUSTOMER"), style=tm.styles.label()).to_pylist()
    ['<CUSTOMER>']
    """
    return Whole(label)
