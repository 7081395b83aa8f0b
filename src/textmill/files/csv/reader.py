"""Reads CSV and TSV as text, a block of whole rows at a time.

Arrow parses each block. It accepts an unclosed quote, drops stray ones, knows no line numbers and
quotes the row in its errors, so the quoting is checked here and faults are located here.
"""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from textmill.errors import DataError, Option, Part
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.csv.dialect import Dialect, read_head
from textmill.files.header import Wanted, names_for
from textmill.files.layout import Layout
from textmill.files.streams import CR, LF, File, count_lines, last_line_end, whole_rows
from textmill.files.values import no_rows

_SAMPLE_BYTES = 256 << 10
_VERY_MANY_COLUMNS = 10_000
_QUOTE = ord('"')
_QUOTING_ADVICE: Part = (
    (
        "Write a quote inside a cell twice. Pass ",
        Option("escape", "\\"),
        " if a backslash stands before it, ",
    ),
    ("as Spark writes it, or ", Option("quotes", False), " if quotes are ordinary text in this file."),
)


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    blocks = file.blocks()
    first, *more = islice(blocks, 2)
    is_whole = not any(more) and len(first) <= _SAMPLE_BYTES
    sample = (
        first if is_whole else first[: last_line_end(first, _SAMPLE_BYTES) or last_line_end(first) or None]
    )
    text = file.decode(sample)
    head = read_head(file, text, "\t" if format == "tsv" else ",", wanted)
    if "\0" in "".join(head.cells):
        raise file.wrong_encoding(head.start + 1)
    has_header = wanted.is_header(head.cells)
    names = names_for(head.cells, has_header)
    lines = io.StringIO(text, newline="").readlines()
    title = f"The header of {file.name} is on line {head.start + 1}; what is above it is left out."
    layout = Layout(
        format,
        head.dialect.delimiter,
        line_end="\r\n" if lines[head.end - 1].endswith("\r\n") else "\n",
        has_bom=file.has_bom and file.encoding == "utf-8",
        headings=names,
        has_header=has_header,
        stored=head.dialect,
        notes=(title,) * head.has_title,
    )
    empty = no_rows(names)
    parser = _Parser(file, head.dialect, empty.schema)
    parser.last_row_end("".join(lines[head.start : head.end]).encode(), head.start + 1, True)
    yield TableChunk(layout, lambda row: file.name, empty)
    above = head.end if has_header else head.start
    body = first[len("".join(lines[:above]).encode()) :]
    for data, line in whole_rows(file, chain([body], more, blocks), above + 1, parser.last_row_end):
        if head.dialect.delimiter == "\t":  # Databases write a quote as it is, and dataframes do not.
            is_bare = parser.has_bare_quotes or not parser.has_quoted_cells
            layout = replace(layout, stored=replace(head.dialect, bare_quotes=is_bare))
        yield TableChunk(layout, partial(parser.where, data, line), parser.parse(data, line))


class _Parser:
    def __init__(self, file: File, dialect: Dialect, schema: pa.Schema) -> None:
        self.file = file
        self.dialect = dialect
        self.delimiter = dialect.delimiter.encode()
        self.schema = schema
        self.has_bare_quotes = self.has_quoted_cells = False
        self.ends_cell = np.zeros(256, np.bool_)
        self.ends_cell[[ord(dialect.delimiter), CR, LF]] = True

    def last_row_end(self, data: bytes, line: int, is_last: bool) -> int:
        """Where the last whole row ends. Raises if a quoted cell is malformed."""
        if escape := (self.dialect.escape or "").encode():
            data = data.replace(escape * 2, b"__").replace(escape + b'"', b"__")
        if not self.dialect.quotes or b'"' not in data:
            return last_line_end(data)
        # Follow runs of quotes. An odd run at a cell's start opens or closes a quoted cell. Any other odd
        # run closes one or is plain text (5" disk): either way, what follows it is outside quotes.
        codes = np.frombuffer(data, np.uint8)
        quotes = np.flatnonzero(codes == _QUOTE)
        apart = np.diff(quotes) > 1
        starts, ends = quotes[np.append(True, apart)], quotes[np.append(apart, True)] + 1
        odd = (ends - starts) & 1 == 1
        at_start = self.ends_cell[codes[starts - 1]] | (starts == 0)
        if self.dialect.padded:
            at_start |= (codes[starts - 1] == ord(" ")) & self.ends_cell[codes[np.maximum(starts - 2, 0)]]
        flips = np.cumsum(odd & at_start)
        inside = (flips - np.maximum.accumulate(np.where(odd & ~at_start, flips, 0))) & 1 == 1
        was_inside = np.append(False, inside[:-1])
        self.has_bare_quotes |= bool(np.any(~at_start & ~was_inside))
        self.has_quoted_cells |= bool(at_start.any())
        openings = starts[at_start & ~was_inside]
        closings = ends[(was_inside | at_start) & ~inside]

        followed = closings[closings < len(data)]
        stray = np.flatnonzero(~self.ends_cell[codes[followed]])
        if stray.size or (is_last and inside[-1]):
            fault = "has text after its closing quote" if stray.size else "is never closed"
            raise self.file.error(
                [f"a quoted cell {fault}. ", _QUOTING_ADVICE],
                line + count_lines(data[: openings[stray[0] if stray.size else -1]]),
            )
        end = last_line_end(data)
        while (cell := np.searchsorted(openings, end) - 1) >= 0 and (
            cell == len(closings) or closings[cell] > end
        ):
            end = last_line_end(data, int(openings[cell]))
        return end

    def parse(self, data: bytes, line: int) -> pa.Table:
        # Only Arrow tells an empty text from a null, but it spends 10 KB on each column.
        if self.dialect.padded or (len(self.schema) >= _VERY_MANY_COLUMNS and b'""' not in data):
            return self._parse_with_python(data, line)
        try:
            return self._parse_with_arrow(data)
        except pa.ArrowInvalid:
            return self._parse_with_arrow(self._mended(data, line))

    def _parse_with_arrow(self, data: bytes) -> pa.Table:
        if self.dialect.escape:
            data = self.dialect.doubled(data.decode("latin-1")).encode("latin-1")
        skip = data[:1] in (b"\xef", b"")  # Arrow would drop a byte-order mark from every block.
        return arrow_csv.read_csv(
            pa.py_buffer(b"\n" + data if skip else data),
            arrow_csv.ReadOptions(
                column_names=self.schema.names, use_threads=False, block_size=len(data) + 2
            ),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.delimiter,
                quote_char=self.dialect.quotes and '"',
                newlines_in_values=True,
                ignore_empty_lines=len(self.schema) > 1,
            ),
            arrow_csv.ConvertOptions(
                column_types=self.schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        ).slice(int(skip and len(self.schema) == 1))

    def _mended(self, data: bytes, line: int) -> bytes:
        """The rows with no blank lines among them, each with as many cells as the header."""
        lines = data.splitlines(keepends=True)
        mended = []
        for row, start, end in self._rows(data, line):
            text = b"".join(lines[start:end]).rstrip(b"\r\n")
            missing = len(self.schema) - max(len(row), 1)
            if missing < 0:
                text = text[: text.rindex(self.delimiter)]
            mended.append(text + self.delimiter * missing + b"\n")
        return b"".join(mended)

    def _parse_with_python(self, data: bytes, line: int) -> pa.Table:
        width = len(self.schema)
        rows = [(row + [""] * width)[:width] for row, _, _ in self._rows(data, line)]
        cells = pa.array([cell or None for column in zip(*rows, strict=True) for cell in column], pa.string())
        return pa.Table.from_arrays(
            [cells.slice(at * len(rows), len(rows)) for at in range(width)], self.schema.names
        )

    def _rows(self, data: bytes, line: int) -> Iterator[tuple[list[str], int, int]]:
        """Raises at the first row of a wrong width. A blank line is a row only in a table of one column."""
        width = len(self.schema)
        for row, start, end in self.dialect.rows(self.file.decode(data, line)):
            if max(len(row), 1) == width or (self.dialect.trailing and row[width:] == [""]):
                yield row, start, end
            elif "".join(row).strip():
                if len(row) > width or not self.file.reading.pad_rows:
                    raise self._wrong_width(len(row), line + start)
                yield row, start, end

    def _wrong_width(self, cells: int, line: int) -> DataError:
        problem: Part = (
            f"this row has {cells} cell{'s' * (cells != 1)}, but the first has {len(self.schema)}. ",
            f"A cell that holds {self.dialect.delimiter!r} or a line break must be in quotes. ",
        )
        if cells < len(self.schema):
            advice: Part = ("If the row's last cells are just empty, pass ", Option("pad_rows", True), ".")
        else:
            advice = (
                ("If the row is right, set ", Option("delimiter"), ", ", Option("quotes", True), ", "),
                (Option("skip_lines"), " for lines above the header, or ", Option("format", "text"), "."),
            )
        return self.file.error([problem, advice], line)

    def where(self, data: bytes, line: int, row: int) -> str:
        _, start, _ = next(islice(self._rows(data, line), row, None))
        return self.file.place(line + start)
