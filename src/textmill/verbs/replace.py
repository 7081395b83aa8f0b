"""The verb `replace`."""

from typing import Any

from textmill.columns import Strings
from textmill.columns.paths import Names
from textmill.errors import UsageError, WrongTypeError
from textmill.finders.keywords import Keywords
from textmill.finders.keywords import keywords as make_keywords
from textmill.finders.spans import Spans
from textmill.jobs.tally import Tally
from textmill.matching.matches import Aim, Finder
from textmill.signatures import checked
from textmill.verbs.arguments import Data
from textmill.verbs.rewriting import Rewriting, rewrite


class Replace(Rewriting):
    name = "replace"

    def __init__(self, keywords: Keywords) -> None:
        self._keywords = keywords

    def rewrite(self, text: Strings, tally: Tally) -> Strings:
        found = self._keywords.find(text, Aim.FINAL)
        if not len(found):
            return text
        tally.add(len(found))
        tally.add_uses(self._keywords, found)
        return text.splice(found.rows, found.starts, found.ends, found.labels.slices(found.ids))


@checked
def replace(data: Data, keywords: Any, *, column: Names = None, into: Names = None) -> Data:
    """Replace keywords from a dictionary, as whole words.

    Args:
        keywords: A `textmill.keywords(...)`, or any source of one.
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.

    >>> tm.replace(pa.array(["AS is FAST"]), {"AS": "Alan Sir"}).to_pylist()
    ['Alan Sir is FAST']
    """
    if isinstance(keywords, Finder | Spans) and not isinstance(keywords, Keywords):
        raise WrongTypeError(
            "replace takes a dictionary. "
            'To put a text in place of other matches, use mask(..., style="text").'
        )
    finder = keywords if isinstance(keywords, Keywords) else make_keywords(keywords)
    if finder.values is None:
        raise UsageError(
            'replace needs a value for each key, as in {"key": "value"}. To hide bare keys, use mask.'
        )
    return rewrite(data, Replace(finder), column, into)
