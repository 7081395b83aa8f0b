"""What the verbs ask of an engine."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import pyarrow as pa

from textmill.columns import is_text
from textmill.columns.nesting import holds_text, may_hold_text
from textmill.columns.paths import Path, Scope, Spelling, outer_part
from textmill.errors import WrongTypeError
from textmill.jobs.job import Job, Step


class Column(ABC):
    #: Whether this is an expression, which can name other columns of the frame that it will meet.
    has_neighbours = False
    #: The zone in which the engine shows instants, if their columns do not say.
    timezone: str | None = None

    @abstractmethod
    def apply(self, job: Job, neighbours: Sequence[str]) -> Any:
        """The job's one result as a column of the user's kind. The neighbours are its further inputs."""

    def collect(self) -> pa.ChunkedArray:
        raise WrongTypeError("An expression holds no values. Pass a frame.")


class Frame(Scope):
    is_streaming = False
    #: Whether reading rows would run a query.
    is_lazy = False
    #: The zone in which the engine shows instants, if their columns do not say.
    timezone: str | None = None
    #: Whether the names may be data, as the first row of a file with no header is.
    has_private_names = False
    #: Whether every value came as text, as from a CSV file, so that a format must read numbers and dates.
    is_untyped = False
    #: Whether this is a CSV file or a sheet, where an empty cell is not a null.
    is_sheet = False

    def __init__(self, names: Sequence[str], spelling: Spelling = str) -> None:
        super().__init__(names)
        self.spelling = spelling

    @abstractmethod
    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]: ...

    @abstractmethod
    def apply(self, steps: Sequence[Step]) -> Any:
        """A frame of the user's kind. Every step reads the columns as they were before any."""

    def column(self, name: str) -> Path:
        return self.find("column", name, self.spelling, private=self.has_private_names)

    def holds_text(self, path: Path, lenient: bool) -> bool:
        return may_hold_text(self.type_at(path))

    def is_nested(self, path: Path) -> bool:
        """Whether a row may hold several texts there."""
        return outer_part(path) != path or not is_text(self.type_at(path))

    def is_text_column(self, name: str) -> bool:
        """Whether a verb that is given no column should take this one."""
        return holds_text(self.type_of(name))

    def reads_slowly(self) -> bool:
        """Whether some columns cost so much to read that it pays to see first if they are needed."""
        return False

    def join_spans(
        self,
        table: "Frame",
        keys: Sequence[tuple[Path, Path]],
        fields: Mapping[str, Path],
        unmatched: Sequence[str | None] | None,
    ) -> Path | None:
        """Add a hidden column of each row's spans, as structs with a field for each role.

        `keys` pairs this frame's with the table's. `unmatched` names them for the error that a span
        with no row raises, and is None to ignore such spans. An engine that has no join of its own
        returns None, and the job looks the spans up.
        """
        return None
