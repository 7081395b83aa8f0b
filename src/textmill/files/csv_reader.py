"""Reads CSV and TSV as text, a block of whole rows at a time.

Arrow parses each block. It accepts an unclosed quote, drops stray ones, knows no line numbers and
quotes the row in its errors, so the quoting is checked here and faults are located here.
"""

import io
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from textmill.errors import DataError
from textmill.files.chunks import Chunk, Layout, TableChunk
from textmill.files.dialect import Dialect, read_head
from textmill.files.header import Wanted, distinct_names
from textmill.files.streams import CR, LF, File, count_lines, last_line_end, whole_rows

_SAMPLE_BYTES = 256 << 10
_QUOTE = ord('"')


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
    has_header = wanted.header and (not wanted.only or wanted.is_in(head.cells))
    names = distinct_names(head.cells if has_header else [""] * len(head.cells))
    notes = []
    if head.has_title:
        notes.append(f"The header of {file.name} is on line {head.start + 1}; what is above it is left out.")
    if head.dialect.padded:
        notes.append(f"The spaces after the separators of {file.name} are left out; delimiter= keeps them.")
    layout = Layout(
        format, head.dialect.delimiter, head.dialect.quotes, names, has_header, notes=tuple(notes)
    )
    parser = _Parser(file, head.dialect, list(names))

    lines = io.StringIO(text, newline="").readlines()
    parser.last_row_end("".join(lines[head.start : head.end]).encode(), head.start + 1, True)
    yield TableChunk(layout, lambda row: file.name, parser.schema.empty_table())
    above = head.end if has_header else head.start
    body = first[len("".join(lines[:above]).encode()) :]
    for data, line in whole_rows(file, chain([body], more, blocks), above + 1, parser.last_row_end):
        yield TableChunk(layout, partial(parser.where, data, line), parser.parse(data, line))


class _Parser:
    def __init__(self, file: File, dialect: Dialect, names: list[str]) -> None:
        self.file = file
        self.dialect = dialect
        self.schema = pa.schema([(name, pa.string()) for name in names])
        self.ends_cell = np.zeros(256, np.bool_)
        self.ends_cell[[ord(dialect.delimiter), CR, LF]] = True

    def last_row_end(self, data: bytes, line: int, is_last: bool) -> int:
        """Where the last whole row ends. Raises if a quoted cell is malformed."""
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
        openings = starts[at_start & ~was_inside]
        closings = ends[(was_inside | at_start) & ~inside]

        followed = closings[closings < len(data)]
        stray = np.flatnonzero(~self.ends_cell[codes[followed]])
        if stray.size or (is_last and inside[-1]):
            fault = "has text after its closing quote" if stray.size else "is never closed"
            raise self.file.error(
                f"a quoted cell {fault}. Write a quote inside a cell twice, or pass quotes=False "
                "if quotes are ordinary text in this file.",
                line + count_lines(data[: openings[stray[0] if stray.size else -1]]),
            )
        end = last_line_end(data)
        while (cell := np.searchsorted(openings, end) - 1) >= 0 and (
            cell == len(closings) or closings[cell] > end
        ):
            end = last_line_end(data, int(openings[cell]))
        return end

    def parse(self, data: bytes, line: int) -> pa.Table:
        if self.dialect.padded:
            return self._parse_slowly(data, line)
        try:
            return self._parse_with_arrow(data)
        except pa.ArrowInvalid:
            return self._parse_with_arrow(self._without_blank_rows(data, line))

    def _parse_with_arrow(self, data: bytes) -> pa.Table:
        return arrow_csv.read_csv(
            # Arrow would drop a byte-order mark from the start of every block.
            pa.py_buffer(b"\n" + data if data[:1] in (b"\xef", b"") else data),
            arrow_csv.ReadOptions(
                column_names=self.schema.names, use_threads=False, block_size=len(data) + 2
            ),
            arrow_csv.ParseOptions(
                delimiter=self.dialect.delimiter,
                quote_char=self.dialect.quotes and '"',
                newlines_in_values=True,
            ),
            arrow_csv.ConvertOptions(
                column_types=self.schema,
                null_values=[""],
                strings_can_be_null=True,
                quoted_strings_can_be_null=False,
            ),
        )

    def _without_blank_rows(self, data: bytes, line: int) -> bytes:
        lines = data.splitlines(keepends=True)
        return b"".join(b"".join(lines[start:end]) for _, start, end in self._rows(data, line))

    def _parse_slowly(self, data: bytes, line: int) -> pa.Table:
        rows = [row for row, _, _ in self._rows(data, line)]
        columns = [[row[index] or None for row in rows] for index in range(len(self.schema))]
        return pa.table(columns, schema=self.schema)

    def _rows(self, data: bytes, line: int) -> Iterator[tuple[list[str], int, int]]:
        """The rows that are not blank lines. Raises at the first one of the wrong width."""
        for row, start, end in self.dialect.rows(self.file.decode(data, line)):
            if len(row) == len(self.schema):
                yield row, start, end
            elif "".join(row).strip():
                raise self._wrong_width(len(row), line + start)

    def _wrong_width(self, cells: int, line: int) -> DataError:
        return self.file.error(
            f"this row has {cells} cell{'s' * (cells != 1)}, but the first has {len(self.schema)}. "
            f"A cell that holds {self.dialect.delimiter!r} or a line break must be in quotes. "
            "If the row is right, set delimiter=, quotes=True, or skip_lines= for lines above the header.",
            line,
        )

    def where(self, data: bytes, line: int, row: int) -> str:
        _, start, _ = next(islice(self._rows(data, line), row, None))
        return self.file.place(line + start)
