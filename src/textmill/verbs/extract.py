"""The verb `extract`."""

import pyarrow as pa

from textmill.columns.leaves import Leaves
from textmill.columns.lists import Lists
from textmill.columns.paths import Names
from textmill.finders.search import Finders
from textmill.jobs.job import Result
from textmill.matching.matches import Matches
from textmill.signatures import checked
from textmill.verbs.arguments import Data
from textmill.verbs.gathering import Gathering, gather


class Extract(Gathering):
    name, outputs = "extract", (pa.list_(pa.string()),)

    def gather(self, leaves: Leaves, found: Matches) -> Result:
        return Lists(
            found.slices(leaves.text).gather(), leaves.rows_of(found.rows), leaves.height, leaves.valid
        )


@checked
def extract(
    data: Data, finder: Finders, *, skip: Finders | None = None, column: Names = None, into: Names = None
) -> Data:
    """List the texts that a finder finds.

    Args:
        finder: A finder, or a list of them.
        skip: Pass over a match that lies wholly inside a match of these finders.
        column: The text to search. Nested text gives one list for the row.
        into: A new column for each result.

    >>> tm.extract(pa.array(["ask @zork or @blip", "nobody"]), tm.mentions()).to_pylist()
    [['@zork', '@blip'], []]
    """
    return gather(Extract, data, finder, skip, column, into)
