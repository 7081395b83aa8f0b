"""The jobs that report matches: extract, find, count and contains."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from textmill.columns import Strings, arrays
from textmill.columns.lists import Lists
from textmill.finders.keywords import Keywords
from textmill.jobs.job import Job, Result
from textmill.jobs.search import Search
from textmill.jobs.tally import Tally
from textmill.matching.matches import Matches
from textmill.matching.ruler import Ruler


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
    def _gather(self, text: Strings, found: Matches) -> Result: ...


class Extract(Gathering):
    name, outputs = "extract", (pa.list_(pa.string()),)

    def _gather(self, text: Strings, found: Matches) -> Result:
        return Lists(found.slices(text).gather(), found.rows, len(text), text.valid)


_MATCH = pa.struct({"start": pa.int64(), "end": pa.int64(), "text": pa.string(), "label": pa.string()})


class Find(Gathering):
    name, outputs, labelled = "find", (pa.list_(_MATCH),), True

    def _gather(self, text: Strings, found: Matches) -> Result:
        ruler = Ruler(text)
        start, end = (arrays.from_ints(ruler.to_units(found.rows, at)) for at in (found.starts, found.ends))
        fields = start, end, found.slices(text).gather(), found.labels.take(found.ids)
        return Lists(dict(zip(_MATCH.names, fields, strict=True)), found.rows, len(text), text.valid)


class Count(Gathering):
    name, outputs = "count", (pa.int64(),)

    def _gather(self, text: Strings, found: Matches) -> Result:
        return arrays.from_ints(np.diff(arrays.group_bounds(found.rows, len(text))), text.valid)


class Contains(Gathering):
    name, outputs = "contains", (pa.bool_(),)

    def _gather(self, text: Strings, found: Matches) -> Result:
        matched = np.zeros(len(text), np.bool_)
        matched[found.rows] = True
        return arrays.from_flags(matched, text.valid)
