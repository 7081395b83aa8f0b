"""The verb `count`."""

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names
from textmill.finders.search import Finders
from textmill.jobs.job import Result
from textmill.matching.matches import Matches
from textmill.signatures import checked
from textmill.verbs.arguments import Data
from textmill.verbs.gathering import Gathering, gather


class Count(Gathering):
    name, outputs = "count", (pa.int64(),)

    def gather(self, leaves: Leaves, found: Matches) -> Result:
        bounds = arrays.group_bounds(leaves.rows_of(found.rows), leaves.height)
        return arrays.from_ints(np.diff(bounds), leaves.valid)


@checked
def count(
    data: Data, finder: Finders, *, skip: Finders | None = None, column: Names = None, into: Names = None
) -> Data:
    """Count the matches of a finder.

    Args:
        finder: A finder, or a list of them.
        skip: Pass over a match that lies wholly inside a match of these finders.
        column: The text to search. Nested text gives the row's total.
        into: A new column for each result.

    >>> tm.count(pa.array(["ask @zork or @blip", "nobody"]), tm.mentions()).to_pylist()
    [2, 0]
    """
    return gather(Count, data, finder, skip, column, into)
