"""The jobs that splice in what a finder gives them: replace and unescape_html."""

from collections.abc import Sequence

import pyarrow as pa

from textmill.columns import Strings
from textmill.finders.keywords import Keywords
from textmill.jobs.job import Job, Result
from textmill.jobs.tally import Tally
from textmill.matching.entities import find_references
from textmill.matching.matches import Aim

_MOST_PASSES = 16


class Replace(Job):
    name, per_value, lenient = "replace", True, True

    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text = Strings.from_arrow(columns[0])
        found = self._keywords.find(text, Aim.FINAL)
        if not len(found):
            return [text]
        tally.add(len(found))
        tally.add_uses(self._keywords, found)
        return [text.splice(found.rows, found.starts, found.ends, found.labels.slices(found.ids))]


class Unescape(Job):
    name, per_value, lenient = "unescape_html", True, True

    def __init__(self, mode: str, repeat: bool) -> None:
        self._mode = mode
        self._passes = _MOST_PASSES if repeat else 1

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text = Strings.from_arrow(columns[0])
        for _ in range(self._passes):
            found, decoded = find_references(text, self._mode)
            if not len(found):
                break
            tally.add(len(found))
            text = text.splice(found.rows, found.starts, found.ends, decoded)
        return [text]
