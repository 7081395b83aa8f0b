"""The verb `contains`."""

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


class Contains(Gathering):
    name, outputs = "contains", (pa.bool_(),)

    def gather(self, leaves: Leaves, found: Matches) -> Result:
        matched = np.zeros(leaves.height, np.bool_)
        matched[leaves.rows_of(found.rows)] = True
        return arrays.from_flags(matched, leaves.valid)


@checked
def contains(
    data: Data, finder: Finders, *, skip: Finders | None = None, column: Names = None, into: Names = None
) -> Data:
    """Say whether a finder finds anything.

    Args:
        finder: A finder, or a list of them.
        skip: Pass over a match that lies wholly inside a match of these finders.
        column: The text to search. Nested text gives one answer for the row.
        into: A new column for each result.

    >>> tm.contains(pa.array(["ask @zork or @blip", "nobody"]), tm.mentions()).to_pylist()
    [True, False]
    """
    return gather(Contains, data, finder, skip, column, into)
