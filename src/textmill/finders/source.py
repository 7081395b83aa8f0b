"""Finders that need more than the text: other columns of the row, or a way to say that a row is bad."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import pyarrow as pa

from textmill.columns.leaves import Leaves
from textmill.columns.paths import Path
from textmill.engines.base import Column, Frame
from textmill.errors import Option, UsageError
from textmill.jobs.tally import Tally
from textmill.matching.haystack import Haystack
from textmill.matching.matches import Aim, Kept, Matches
from textmill.matching.ruler import Ruler


class Status(IntEnum):
    SOUND = 0
    RELOCATED = 1
    #: Its starts and ends are as the span stated them.
    BAD = 2


class Finding(NamedTuple):
    """Matches that are alike in where they came from. They need not be in order."""

    matches: Matches
    status: Status = Status.SOUND
    #: Whether their labels are cells of the caller's data.
    private: bool = False


@dataclass(repr=False)
class Batch:
    """The text of one batch, what it is searched for, and what its finders share."""

    leaves: Leaves
    haystack: Haystack
    ruler: Ruler
    tally: Tally
    aim: Aim
    #: Whether anything reads the labels.
    labelled: bool
    #: Whether a bad span raises.
    strict: bool
    kept: Kept


class Call(NamedTuple):
    """What a verb was called on."""

    data: Frame | Column
    #: The frame's columns that are searched.
    texts: Sequence[Path]
    labelled: bool

    def neighbour(self, name: str) -> Path:
        """Another column of the row."""
        if isinstance(self.data, Frame):
            return self.data.column(name)
        if not self.data.has_neighbours:
            raise UsageError(
                f"The finder reads the column {name!r}, so pass the frame, with ", Option("column"), "."
            )
        return (name,)


class Source(ABC):
    """A finder as a job gets it."""

    #: The further columns that it reads.
    inputs: Sequence[Path] = ()
    #: The one of them that repeats the text that it finds, if any does, and its type without that.
    echo: tuple[Path, pa.DataType] | None = None
    #: As for `Job`.
    per_value, nests, needs_all_rows = False, True, False
    #: Its name, if it would be a mistake to run it on every text of a frame.
    needs_column: str | None = None

    @abstractmethod
    def search(self, batch: Batch, inputs: Sequence[pa.Array]) -> list[Finding]: ...

    def without_text(self, echo: pa.Array, leaves: Leaves) -> pa.Array:
        """The `echo` column, less what it repeats of these texts."""
        raise NotImplementedError


class RowFinder(ABC):
    @abstractmethod
    def attach(self, call: Call) -> Source: ...
