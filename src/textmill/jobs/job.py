"""What every job offers an engine."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import pyarrow as pa

from textmill.columns import Strings, is_text
from textmill.columns.lists import Lists
from textmill.columns.paths import Path
from textmill.errors import WrongTypeError
from textmill.jobs.tally import Tally

#: In `Job.outputs`: text, in whichever layout the engine asks for.
TEXT = pa.string()

Result: TypeAlias = Strings | Lists | pa.Array


class Job(ABC):
    name: str
    #: The type of each result. A text result takes after the one of `texts` in the same place.
    outputs: Sequence[pa.DataType] = (TEXT,)
    #: How many inputs, from the first, are the text to work on.
    texts: int = 1
    #: Whether the job has one input, and can be run on values that no row holds without failing.
    per_value: bool = False
    #: Whether values that are not strings, as a pandas column may hold, pass through.
    lenient: bool = False
    #: Whether `Tally.finish` has something to check, so that the job must see all rows in one run.
    needs_all_rows: bool = False

    @abstractmethod
    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        """Work on one batch. Several threads may do so at once."""

    def check_inputs(self, columns: Sequence[pa.Array | pa.ChunkedArray]) -> None:
        for column in columns[: self.texts]:
            if not is_text(column.type):
                raise WrongTypeError(f"{self.name} works on text, and this column holds {column.type}.")


class Step(NamedTuple):
    """A job and the columns of a frame that it reads and writes."""

    job: Job
    inputs: Sequence[Path]
    outputs: Sequence[Path]
