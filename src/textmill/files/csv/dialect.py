"""How a CSV file is written: its separator, its quoting, and the line that its header is on."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from html.entities import html5
from itertools import islice

from textmill.errors import Option
from textmill.files.header import SAMPLE_ROWS, Wanted, filled, find_header
from textmill.files.streams import LONGEST_ROW_BYTES, File

_DELIMITERS = ",;\t|"
_EXCEL_HINT = re.compile(r'"?sep=([,;\t|])"?[,;\t|]*\s*', re.IGNORECASE)
_REFERENCE = re.compile(r"&(?:#x?[\da-f]+;|(\w+;))", re.IGNORECASE)
_OPENING_QUOTE = re.compile(r'(?<![^\t\r\n])"')
_QUOTED_CELL = re.compile(r'(?<![^\t\r\n])"([^"]*+(?:""[^"]*+)*+)"(?![^\t\r\n])')


@dataclass(frozen=True)
class Dialect:
    """`padded` says that a space follows every separator, and is no part of the value.

    `trailing` says that a separator ends each row but the header. `bare_quotes` says that a quote
    that does not start its cell needs no quoting.
    """

    delimiter: str
    quotes: bool
    escape: str | None = None
    padded: bool = False
    trailing: bool = False
    bare_quotes: bool = False

    @property
    def separator(self) -> str:
        return self.delimiter + " " * self.padded

    def doubled(self, text: str) -> str:
        """The text with its escaped quotes written twice instead. Outside quotes, nothing is an escape."""
        if self.escape is None or self.escape not in text:
            return text
        escape = re.escape(self.escape)
        pair = re.compile(f'{escape}(["{escape}])')
        return re.sub(
            rf'(?<![^{re.escape(self.delimiter)}\r\n])"(?:[^"{escape}]++|{escape}[\s\S]|"")*+',
            lambda cell: pair.sub(lambda found: found[1].replace('"', '""'), cell[0]),
            text,
        )

    def rows(self, text: str) -> Iterator[tuple[list[str], int, int]]:
        """Each row, with how many lines stand before it and before the next."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW_BYTES))
        reader = csv.reader(
            io.StringIO(self.doubled(text), newline=""),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
        )
        start = 0
        for row in reader:
            yield row, start, reader.line_num
            start = reader.line_num


@dataclass(frozen=True)
class Head:
    """The top of a table: its first row, which takes up the lines from `start` to `end`, counted from 0."""

    dialect: Dialect
    cells: list[str]
    start: int
    end: int
    has_title: bool


def read_head(file: File, sample: str, usual_delimiter: str, wanted: Wanted) -> Head:
    """The reading of a file's first lines that finds the wanted columns, and rows of one width."""
    reading = file.reading
    lines = io.StringIO(sample, newline="").readlines()
    skipped = reading.skip_lines or 0
    delimiters = reading.delimiter or usual_delimiter + _DELIMITERS.replace(usual_delimiter, "")
    if lines and (hint := _EXCEL_HINT.fullmatch(lines[0])):
        delimiters, skipped = reading.delimiter or hint[1], max(skipped, 1)
    text = "".join(lines[skipped:])

    readings = []
    for delimiter in delimiters:
        quotes = reading.quotes if reading.quotes is not None else delimiter != "\t" or _tabs_use_quotes(text)
        dialect = Dialect(delimiter, quotes, reading.escape if quotes else None)
        found = list(islice(dialect.rows(text), SAMPLE_ROWS))
        rows = [row for row, _, _ in found]
        if not any(map(filled, rows)):
            if delimiter == delimiters[0]:
                raise file.error("there is no table in it, not even a header.")
            continue
        index = find_header(rows, wanted if reading.skip_lines is None else Wanted(header=False))
        cells, start, end = found[index]
        if delimiter == ";" != delimiters[0] and _has_reference(lines[skipped + start]):
            continue
        body = [row for row in rows[index:] if filled(row)]
        may_be_padded = reading.delimiter is None and any(cell.startswith(" ") for cell in cells[1:])
        if may_be_padded and _is_padded("".join(lines[skipped + start :]), delimiter):
            dialect = replace(dialect, padded=True)
            body = [row for row, line, _ in islice(dialect.rows(text), SAMPLE_ROWS) if line >= start]
            cells = body[0]
        below = list(filter(filled, body[1:]))
        if len(cells) > 1 and below and all(row[len(cells) :] == [""] for row in below):
            dialect = replace(dialect, trailing=True)
        even = dialect.trailing or all(len(row) == len(cells) for row in below)
        score = (wanted.is_in(cells), len(cells) > 1 and even, len(cells) > 1, -start)
        readings.append(
            (score, Head(dialect, cells, skipped + start, skipped + end, any(map(filled, rows[:index]))))
        )

    best = max(score for score, _ in readings)
    heads = [head for score, head in readings if score == best]
    if best[1] and len(heads) > 1 and not any(head.dialect.delimiter == "\t" for head in heads):
        choices = " or ".join(repr(head.dialect.delimiter) for head in heads)
        raise file.error(
            [f"its columns could be separated by {choices}. Say which with ", Option("delimiter"), "."]
        )
    # Tabs, unlike commas, are seldom part of the text.
    return max(heads, key=lambda head: head.dialect.delimiter == "\t" and len(head.cells) > 1)


def _has_reference(line: str) -> bool:
    """The semicolon of `&amp;` separates nothing."""
    return any(found[1] is None or found[1] in html5 for found in _REFERENCE.finditer(line))


def _is_padded(text: str, delimiter: str) -> bool:
    """Whether a space follows the separators, unless a quote does or the cell is empty."""
    outside_quotes = re.sub(r'"[^"]*("|$)', '"', text)
    mark = re.escape(delimiter)
    return not re.search(rf'{mark}[^ "\r\n{mark}]', outside_quotes)


def _tabs_use_quotes(text: str) -> bool:
    """Spreadsheets quote a tab-separated cell as in CSV; databases leave a quotation as it is.

    It is the second kind if cells start with quotes, but none of them for a reason.
    """
    if not _OPENING_QUOTE.search(text):
        return True
    first_line = text.splitlines()[0]
    return all(map(_QUOTED_CELL.fullmatch, filter(None, first_line.split("\t")))) or any(
        not cell[1] or re.search(r'[\t\r\n",]', cell[1]) for cell in _QUOTED_CELL.finditer(text)
    )
