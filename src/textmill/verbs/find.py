"""The verb `find`."""

import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.leaves import Leaves
from textmill.columns.lists import Lists
from textmill.columns.paths import Names
from textmill.finders.search import Finders
from textmill.jobs.job import Result
from textmill.matching.matches import Matches
from textmill.matching.ruler import Ruler
from textmill.signatures import checked
from textmill.verbs.arguments import Data
from textmill.verbs.gathering import Gathering, gather

_FIELDS = {"start": pa.int64(), "end": pa.int64(), "text": pa.string(), "label": pa.string()}


class Find(Gathering):
    name, outputs = "find", (pa.list_(pa.struct(list(_FIELDS.items()))),)
    labelled, nests = True, False

    def gather(self, leaves: Leaves, found: Matches) -> Result:
        text, ruler = leaves.text, Ruler(leaves.text)
        start, end = (arrays.from_ints(ruler.to_units(found.rows, at)) for at in (found.starts, found.ends))
        fields = start, end, found.slices(text).gather(), found.labels.take(found.ids)
        return Lists(dict(zip(_FIELDS, fields, strict=True)), found.rows, len(text), text.valid)


@checked
def find(
    data: Data, finder: Finders, *, skip: Finders | None = None, column: Names = None, into: Names = None
) -> Data:
    """List each match's start, end, text and label.

    Positions are in code points, and the end is exclusive.

    Args:
        finder: A finder, or a list of them.
        skip: Pass over a match that lies wholly inside a match of these finders.
        column: The text to search.
        into: A new column for each result.

    >>> tm.find(pa.array(["ask @zork or @blip", "nobody"]), tm.mentions()).to_pylist()[0][0]
    {'start': 4, 'end': 9, 'text': '@zork', 'label': 'MENTION'}
    """
    return gather(Find, data, finder, skip, column, into)
