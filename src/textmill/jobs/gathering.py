"""The jobs that report matches: extract, find, count and contains."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textmill.finders.keywords import Keywords
from textmill.finders.matches import Matches
from textmill.jobs.job import Job, Result
from textmill.jobs.search import Search
from textmill.jobs.tally import Tally
from textmill.strings import Ints, Strings, arrays
from textmill.strings.ruler import Ruler


class Gathering(Job):
    labelled = False

    def __init__(self, search: Search) -> None:
        self._search = search
        self.per_value = not search.reads_spans
        self.needs_all_rows = search.checks_unmatched

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text = Strings.from_arrow(columns[0])
        found = self._search.winners(text, columns[1:], tally, self.labelled)
        tally.add(len(found))
        match self._search.finders:
            case [Keywords() as keywords]:
                tally.add_uses(keywords, found)
        return [self._gather(text, found)]

    @abstractmethod
    def _gather(self, text: Strings, found: Matches) -> pa.Array: ...


class Extract(Gathering):
    name, outputs = "extract", (pa.list_(pa.string()),)

    def _gather(self, text: Strings, found: Matches) -> pa.Array:
        return arrays.to_lists(
            found.slices(text).gather().to_arrow(pa.string()), found.rows, len(text), text.valid
        )


_MATCH = pa.struct({"start": pa.int64(), "end": pa.int64(), "text": pa.string(), "label": pa.string()})


class Find(Gathering):
    name, outputs, labelled = "find", (pa.list_(_MATCH),), True

    def _gather(self, text: Strings, found: Matches) -> pa.Array:
        positions = map(arrays.from_ints, code_point_range(text, Ruler(text), found))
        texts = (
            each.to_arrow(pa.string()) for each in (found.slices(text).gather(), found.labels.take(found.ids))
        )
        matches = pa.StructArray.from_arrays([*positions, *texts], _MATCH.names)
        return arrays.to_lists(matches, found.rows, len(text), text.valid)


class Count(Gathering):
    name, outputs = "count", (pa.int64(),)

    def _gather(self, text: Strings, found: Matches) -> pa.Array:
        return arrays.from_ints(np.diff(arrays.group_bounds(found.rows, len(text))), text.valid)


class Contains(Gathering):
    name, outputs = "contains", (pa.bool_(),)

    def _gather(self, text: Strings, found: Matches) -> pa.Array:
        matched = np.zeros(len(text), np.bool_)
        matched[found.rows] = True
        return arrays.from_flags(matched, text.valid)


def code_point_range(text: Strings, ruler: Ruler, found: Matches) -> tuple[Ints, Ints]:
    floors = text.offsets[found.rows]
    return ruler.count(floors, found.starts), ruler.count(floors, found.ends)
