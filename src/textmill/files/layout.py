"""How a file was stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

Note = tuple[Any, ...]
"""A line for the summary, in parts as an error's message is."""


@dataclass(frozen=True)
class Layout:
    """What a file's writer should keep of the way it was stored, and what its reader passed over.

    `headings` maps each column's name to its heading as it was typed. `stored` is what the reader
    of a format leaves for the writer of the same format. `opaque` maps the columns that no other
    format can hold to their types. `has_halves` says that the text may hold half of an emoji.
    """

    format: str
    delimiter: str | None = None
    quotes: bool = True
    escape: str | None = None
    line_end: str = "\n"
    has_bom: bool = False
    headings: Mapping[str, str] = field(default_factory=dict)
    has_header: bool = True
    sheet: str | None = None
    parquet: Mapping[str, Any] = field(default_factory=dict)
    stored: Any = None
    opaque: Mapping[str, str] = field(default_factory=dict)
    has_halves: bool = False
    notes: tuple[Any, ...] = ()
