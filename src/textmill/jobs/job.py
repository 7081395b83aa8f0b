"""What every job offers an engine."""

from collections.abc import Sequence
from copy import copy
from typing import NamedTuple, Self, TypeAlias

import pyarrow as pa

from textmill.columns import Strings, is_text
from textmill.columns.leaves import Leaves, Nested, Selection
from textmill.columns.lists import Lists
from textmill.columns.nesting import may_hold_text
from textmill.columns.paths import Path
from textmill.errors import WrongTypeError
from textmill.jobs.tally import Tally

#: In `Job.outputs`: text, in whichever layout the engine asks for. In the place of one of the job's
#: texts, it is that input rewritten, and has its shape.
TEXT = pa.string()

Result: TypeAlias = Strings | Lists | Nested | pa.Array


class Job:
    """Its first inputs hold the text to work on, one for each of `selections`."""

    name: str
    #: The type of each result.
    outputs: Sequence[pa.DataType] = (TEXT,)
    selections: Sequence[Selection] = (Selection(),)
    #: Whether its text may lie inside lists, maps and structs.
    nests: bool = True
    #: Whether the job has one input, and can be run on values that no row holds without failing.
    per_value: bool = False
    #: Whether values that are not strings, as a pandas column may hold, pass through.
    lenient: bool = False
    #: Whether `Tally.finish` has something to check, so that the job must see all rows in one run.
    needs_all_rows: bool = False
    #: Whether the text is to be hidden, so that no error may quote it.
    hides: bool = False
    #: Whether a text that was not null may come back null.
    writes_nulls: bool = False

    @property
    def texts(self) -> int:
        return len(self.selections)

    @property
    def hides_everywhere(self) -> bool:
        """Whether no column was named, so that nothing in the frame may keep the text."""
        return self.hides and not all(each.named for each in self.selections)

    def selecting(self, *selections: Selection) -> Self:
        job = copy(self)
        job.selections = selections
        return job

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        """Work on one batch. Several threads may do so at once."""
        return self.work(
            Leaves.of(columns[: self.texts], self.selections, self.hides), columns[self.texts :], tally
        )

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        """`run`, once the text is flat. `others` are the further inputs, with a value for each row.

        A job with no text has no leaves, and overrides `run` instead.
        """
        raise NotImplementedError

    def check_inputs(self, columns: Sequence[pa.Array | pa.ChunkedArray]) -> None:
        for column in columns[: self.texts]:
            if is_text(column.type):
                continue
            if not may_hold_text(column.type):
                raise WrongTypeError(f"{self.name} works on text, and this column holds {column.type}.")
            if not self.nests:
                raise WrongTypeError(
                    f"{self.name} needs one text in each row here, and this column is nested."
                )


class Step(NamedTuple):
    """A job and the columns of a frame that it reads and writes. Their paths lead through structs only."""

    job: Job
    inputs: Sequence[Path]
    outputs: Sequence[Path]
