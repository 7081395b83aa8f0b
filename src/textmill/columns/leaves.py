"""Nested text, flattened to one column of leaves and put back, so that no job knows about nesting."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns.arrays import Flags, Ints
from textmill.columns.paths import Path
from textmill.columns.strings import Strings


class Selection(NamedTuple):
    """The texts that a job works on in one of its inputs."""

    #: The input's name, as a message or a report gives it.
    name: str = ""
    #: Every text at or under these paths. The empty one is the input itself.
    paths: tuple[Path, ...] = ((),)


@dataclass(frozen=True, repr=False)
class Nested:
    """A nested column with new texts in it."""

    to_arrow: Callable[[pa.DataType], pa.Array]


class Leaves:
    """All the texts that a job works on in one batch. A leaf is a row of `text`."""

    def __init__(self, text: Strings, names: Sequence[str] = ("",)) -> None:
        """Of plain columns with these names, stacked in `text`."""
        self.text, self.names = text, names
        #: How many rows the frame has.
        self.height = len(text) // len(names)
        #: Whether the input is one plain column, so that a leaf is the frame's row.
        self.is_flat = len(names) == 1

    @staticmethod
    def of(columns: Sequence[pa.Array], selections: Sequence[Selection]) -> Leaves:
        text = Strings.stack([Strings.from_arrow(column) for column in columns])
        return Leaves(text, [each.name for each in selections])

    @property
    def valid(self) -> Flags | None:
        """The frame's rows in which some input is not null; None if all are such."""
        if self.is_flat or self.text.valid is None:
            return self.text.valid
        valid: Flags = np.logical_or.reduce(self.text.valid.reshape(len(self.names), self.height))
        return valid

    def rows_of(self, leaves: Ints) -> Ints:
        """Each leaf's row of the frame."""
        return leaves if self.is_flat else leaves % max(self.height, 1)

    def paths_of(self, leaves: Ints) -> Strings:
        """Where each leaf is in its row, as in `messages[2].content`."""
        return Strings.of(self.names).take(leaves // max(self.height, 1))

    def reading_order(self, leaves: Ints) -> Ints:
        """The stable order that sorts leaves by row, then by input, then as they stand inside it."""
        return np.lexsort((leaves, self.rows_of(leaves)))

    def put_back(self, text: Strings) -> list[Strings | Nested]:
        """Each input, with a row of `text` in place of each leaf."""
        return [*text.unstack(len(self.names))]
