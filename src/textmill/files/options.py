"""How files are read and written. The command's flags are derived from these classes, so Arrow stays out."""

from dataclasses import dataclass
from typing import Literal, get_args

from textmill.errors import Option, UsageError, check_choice

Format = Literal["csv", "tsv", "json", "jsonl", "parquet", "xlsx", "text"]
FORMATS: tuple[Format, ...] = get_args(Format)


@dataclass(frozen=True)
class Reading:
    """What a file cannot always say about itself. None leaves it to the file.

    Args:
        format: The file's format, or which files of a folder to read. By default, the extension says.
        encoding: The text's codec, such as gb18030, utf-16 or cp1252.
        delimiter: The character between cells, or "tab". By default, the header shows it.
        quotes: Whether quotes enclose cells, or are ordinary text.
        escape: The character that stands before a quote inside a quoted cell. Spark writes a backslash.
        header: Whether the first row names the columns. With no header, they are 1, 2 and so on.
        pad_rows: Give a short row empty cells at its end.
        skip_lines: How many lines or sheet rows stand above the header.
        sheet: The sheet to read. By default, the one that has the columns.
    """

    format: Format | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    quotes: bool | None = None
    escape: str | None = None
    header: bool | None = None
    pad_rows: bool = False
    skip_lines: int | None = None
    sheet: str | None = None

    def __post_init__(self) -> None:
        _check_encoding(self.encoding)
        if self.format == "txt":  # type: ignore[comparison-overlap]
            object.__setattr__(self, "format", "text")
        check_choice("format", self.format or FORMATS[0], FORMATS)
        if self.delimiter in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        for name, mark in (("delimiter", self.delimiter), ("escape", self.escape)):
            if mark is not None and (len(mark) != 1 or not mark.isascii() or mark in '"\r\n'):
                raise UsageError(
                    Option(name), " takes one ASCII character, other than a quote or a line end."
                )
        if (self.skip_lines or 0) < 0:
            raise UsageError(Option("skip_lines"), " cannot be negative.")


@dataclass(frozen=True)
class Writing:
    """What the output's name does not say.

    Args:
        format: The output's format. By default, the extension says, or else it is the input's.
        encoding: The output's codec; utf-8-sig suits Excel. By default, UTF-8, but plain text keeps its own.
        guard_formulas: In CSV, put an apostrophe before a cell that a step has turned into a formula.
    """

    format: Format | None = None
    encoding: str | None = None
    guard_formulas: bool = True

    def __post_init__(self) -> None:
        _check_encoding(self.encoding or "utf-8")
        check_choice("output_format", self.format or FORMATS[0], FORMATS)


def _check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise UsageError(
            f"There is no encoding {encoding!r}. Usual ones are utf-8, utf-16, gb18030 and cp1252."
        ) from None
