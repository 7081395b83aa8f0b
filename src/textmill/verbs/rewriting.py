"""What the verbs share that rewrite each text by itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import cast

import pyarrow as pa

from textmill.columns import Strings
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names
from textmill.engines.base import Column
from textmill.jobs.job import Job, Result, Step
from textmill.jobs.tally import Tally
from textmill.verbs import arguments
from textmill.verbs.arguments import Data


class Rewriting(Job, ABC):
    per_value = lenient = True

    @abstractmethod
    def rewrite(self, text: Strings, tally: Tally) -> Strings:
        """`text` itself, if nothing changes."""

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        return [*leaves.put_back(self.rewrite(leaves.text, tally))]


def rewrite(data: Data, job: Job, column: Names, into: Names) -> Data:
    """Apply a job with one text and one result to a column, or to each chosen column of a frame."""
    target = arguments.adapt(job.name, data)
    if isinstance(target, Column):
        arguments.check_frame_only(column=column, into=into)
        return cast(Data, target.apply(job, []))
    texts = arguments.texts_to_rewrite(job.name, target, column, into, lenient=job.lenient)
    steps = [
        Step(job if text.is_whole else job.selecting(text.selection), [text.path], [output])
        for text, output in zip(texts, arguments.destinations(target, texts, into), strict=True)
    ]
    return cast(Data, target.apply(steps))
