"""What the verbs share that rewrite each text by itself."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import cast

import pyarrow as pa

from textmill.columns import Ints, Strings, views
from textmill.columns.arrays import FOR_VIEWS, STRING_VIEW
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names
from textmill.engines.base import Column
from textmill.jobs.job import Job, Result, Step
from textmill.jobs.tally import Tally
from textmill.verbs import arguments
from textmill.verbs.arguments import Data

_SMALL = 1 << 16


class Rewriting(Job, ABC):
    per_value = lenient = True

    @abstractmethod
    def rewrite(self, text: Strings, tally: Tally) -> Strings:
        """`text` itself, if nothing changes."""

    def few_suspects(self, text: Strings) -> Ints | None:
        """The only rows that may change, if they are few. The result then shares the input's other rows.

        It also keeps the input's buffers, so this is not for a verb that may be used to remove a secret.
        """
        return None

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text = leaves.text
        if leaves.is_flat and _can_share_rows(text) and (rows := self.few_suspects(text)) is not None:
            new = self.rewrite(text.take(rows), tally)
            return [
                views.patched(text.origin, text.valid, rows, new.data, new.offsets) if len(rows) else text
            ]
        return [*leaves.put_back(self.rewrite(text, tally))]


def _can_share_rows(text: Strings) -> bool:
    is_views = text.origin is not None and text.origin.type == STRING_VIEW == FOR_VIEWS
    return is_views and len(text.data) > _SMALL and views.has_few_buffers(text.origin)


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
