"""The verb `replace`."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np
import pyarrow as pa

from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names, dotted
from textmill.engines.base import Column
from textmill.errors import Option, UsageError, WrongTypeError
from textmill.finders.keywords import Keywords
from textmill.finders.keywords import keywords as make_keywords
from textmill.finders.search import Finders, Search
from textmill.finders.source import RowFinder
from textmill.jobs.job import Job, Result, Step
from textmill.jobs.tally import Tally
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked
from textmill.verbs import arguments
from textmill.verbs.arguments import Data
from textmill.verbs.rewriting import rewrite


class Replace(Job):
    """`skip` searches for what shields a key."""

    name = "replace"
    per_value = lenient = True

    def __init__(self, keywords: Keywords, skip: Search | None = None) -> None:
        self._keywords, self._skip = keywords, skip
        if skip is not None:
            self.per_value = self.lenient = skip.per_value
            self.nests, self.needs_all_rows = skip.nests, skip.needs_all_rows

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text, keywords = leaves.text, self._keywords
        found = keywords.find(text, Aim.FINAL)
        if self._skip is not None:
            found = found.outside(_shields(self._skip, found, leaves, others, tally))
        if len(found):
            tally.add(len(found))
            tally.add_uses(keywords, found)
            text = text.splice(found.rows, found.starts, found.ends, keywords.replacements(text, found))
        return [*leaves.put_back(text)]


def _shields(
    skip: Search, found: Matches, leaves: Leaves, others: Sequence[pa.Array], tally: Tally
) -> Matches:
    """Where keys are few, and the finders read only the text, only the rows with a key are searched."""
    if not skip.per_value or 2 * len(found) > len(leaves.text):
        return Matches.concatenate([each.matches for each in skip.run(skip.batch(leaves, tally), others)])
    rows = found.rows[np.diff(found.rows, prepend=-1) != 0]
    some = leaves.text.take(rows)
    shields = Matches.concatenate([each.matches for each in skip.run(skip.batch(Leaves(some), tally), ())])
    shifts = (leaves.text.offsets[rows] - some.offsets[:-1])[shields.rows]
    return Matches(rows[shields.rows], shields.starts + shifts, shields.ends + shifts, shields.ids)


@checked
def replace(
    data: Data,
    keywords: Any,
    *,
    skip: Finders | None = None,
    column: Names = None,
    into: Names = None,
    **options: Any,
) -> Data:
    """Replace keywords from a dictionary, as whole words.

    Args:
        keywords: A `textmill.keywords(...)`, or any source of one.
        skip: Leave a key alone where it lies wholly inside a match of these finders.
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.
        options: Beside a source, any option of `textmill.keywords`.

    >>> tm.replace(pa.array(["Teh AS is FAST"]), {"teh": "the", "AS": "Alan Sir"}, keep_case=True).to_pylist()
    ['The Alan Sir is FAST']
    """
    finder = _finder(keywords, options)
    if skip is None:
        return rewrite(data, Replace(finder), column, into)
    target = arguments.adapt("replace", data)
    texts = (
        []
        if isinstance(target, Column)
        else arguments.texts_to_rewrite("replace", target, column, into, lenient=True)
    )
    search, inputs = Search.attach(target, skip, None, [text.path for text in texts], Aim.FINAL, False)
    job = Replace(finder, search)
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into)
        return cast(Data, target.apply(job, list(map(dotted, inputs))))
    if not inputs:
        return cast(Data, rewrite(target, job, column, into))
    steps = [
        Step(job.selecting(text.selection), [text.path, *inputs], [output])
        for text, output in zip(texts, arguments.destinations(target, texts, into), strict=True)
    ]
    return cast(Data, target.apply(steps))


def _finder(source: Any, options: dict[str, Any]) -> Keywords:
    if isinstance(source, Keywords):
        if options:
            raise UsageError(
                "This finder is made already, so pass ", Option(next(iter(options))), " to keywords()."
            )
    elif isinstance(source, Finder | RowFinder):
        raise WrongTypeError(
            "replace takes a dictionary. To put a text in place of other matches, use mask with ",
            (Option("style", "text"), "."),
        )
    finder = source if isinstance(source, Keywords) else make_keywords(source, **options)
    finder.prepared(Aim.FINAL)
    if not finder.has_values:
        raise UsageError(
            'replace needs a value for each key, as in {"key": "value"}. To hide bare keys, use mask.'
        )
    return finder
