"""What the verbs share that report matches."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import cast

import pyarrow as pa

from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names, dotted
from textmill.engines.base import Column
from textmill.errors import Option, UsageError
from textmill.finders.keywords import Keywords
from textmill.finders.search import Finders, Search
from textmill.jobs.job import Job, Result, Step
from textmill.jobs.tally import Tally
from textmill.matching.matches import Aim, Matches
from textmill.verbs import arguments
from textmill.verbs.arguments import Data


class Gathering(Job, ABC):
    #: Whether the result shows labels.
    labelled = False

    def __init__(self, search: Search) -> None:
        self._search = search
        self.per_value = search.per_value
        self.nests = self.nests and search.nests
        self.needs_all_rows = search.needs_all_rows

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        found = self._search.winners(leaves, others, tally)
        tally.add(len(found))
        if isinstance(lone := self._search.lone, Keywords):
            tally.add_uses(lone, found)
        return [
            self.gather(leaves, found if leaves.is_flat else found.take(leaves.reading_order(found.rows)))
        ]

    @abstractmethod
    def gather(self, leaves: Leaves, found: Matches) -> Result:
        """The result for each row of the frame, from matches that are in reading order."""


def gather(
    job: type[Gathering], data: Data, finder: Finders, skip: Finders | None, column: Names, into: Names
) -> Data:
    target = arguments.adapt(job.name, data)
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into)
        search, inputs = Search.attach(target, finder, skip, [], Aim.FINAL, job.labelled)
        return cast(Data, target.apply(job(search), list(map(dotted, inputs))))
    texts = arguments.texts_to_read(job.name, target, column)
    if into is None:
        raise UsageError(
            f"{job.name} on a frame needs ", Option("into"), ", the name of the column for its result."
        )
    paths = [text.path for text in texts]
    search, inputs = Search.attach(target, finder, skip, paths, Aim.FINAL, job.labelled)
    steps = []
    for text, output in zip(texts, arguments.destinations(target, texts, into), strict=True):
        own = job(search).selecting(text.selection)
        if not own.nests:
            arguments.check_plain(job.name, target, column, [text])
        steps.append(Step(own, [text.path, *inputs], [output]))
    return cast(Data, target.apply(steps))
