"""How a file was stored."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from textmill.errors import DataError, Option, Part, UsageError

Search = Callable[[list[str]], set[str] | None]
"""Gives those of some texts that the steps would change, or None if the steps work only on whole rows."""


def cannot_search(texts: list[str]) -> None:
    return None


@dataclass(frozen=True)
class Layout:
    """What a file's writer should keep of the way it was stored, and what its reader passed over."""

    format: str
    delimiter: str | None = None
    line_end: str = "\n"
    has_bom: bool = False
    #: Each column's heading as it was typed, by its name.
    headings: Mapping[str, str] = field(default_factory=dict)
    has_header: bool = True
    #: What the reader of a format leaves for the writer of the same format.
    stored: Any = None
    #: The columns that no other format can hold, each with the reason.
    opaque: Mapping[str, str] = field(default_factory=dict)
    #: The columns that hold Parquet's variants, at any depth.
    variants: frozenset[str] = frozenset()
    #: Whether the text may hold half of an emoji.
    has_halves: bool = False
    #: Lines for the summary, and those that it gets too if the file is masked into its own format.
    notes: tuple[Part, ...] = ()
    masking_notes: tuple[Part, ...] = ()
    #: The file's name, and the columns that only other files of its folder have.
    file: str = ""
    absent: frozenset[str] = frozenset()
    #: For a writer: that it must carry over no text that was not searched, and how to search some.
    masking: bool = False
    search: Search = cannot_search

    def check_searchable(self, names: Iterable[str]) -> None:
        """A variant's texts lie end to end with their lengths between them, where a search could miss one."""
        for name in self.variants.intersection(names):
            problem = f"The column {name!r} holds variants, whose text cannot all be searched. "
            raise UsageError(problem, "Name the other columns with ", Option("column"), ".")

    def check_readable(self) -> None:
        for name, reason in self.opaque.items():
            raise DataError(f"{self.file}: the column {name!r} {reason}.")
