"""How a file was stored."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from textmill.errors import DataError, Part


@dataclass(frozen=True)
class Layout:
    """What a file's writer should keep of the way it was stored, and what its reader passed over.

    `headings` maps each column's name to its heading as it was typed. `stored` is what the reader
    of a format leaves for the writer of the same format. `opaque` maps the columns that no other
    format can hold to the reason. `has_halves` says that the text may hold half of an emoji.
    `masking` tells a writer to carry over nothing that was not searched. `notes` are lines for the summary.
    `file` is the file's name, and `absent` the columns that only other files of its folder have.
    """

    format: str
    delimiter: str | None = None
    line_end: str = "\n"
    has_bom: bool = False
    headings: Mapping[str, str] = field(default_factory=dict)
    has_header: bool = True
    stored: Any = None
    opaque: Mapping[str, str] = field(default_factory=dict)
    has_halves: bool = False
    masking: bool = False
    notes: tuple[Part, ...] = ()
    file: str = ""
    absent: frozenset[str] = frozenset()

    def check_readable(self) -> None:
        for name, reason in self.opaque.items():
            raise DataError(f"{self.file}: the column {name!r} {reason}.")
