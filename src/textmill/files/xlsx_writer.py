"""Writes one sheet. Text is always a text cell, and so is a number that a sheet would round."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any, BinaryIO

import pyarrow as pa
import xlsxwriter
from xlsxwriter.exceptions import FileCreateError

from textmill.errors import DataError, RowError
from textmill.files.chunks import Chunk, Layout, locating
from textmill.files.records import RecordChunk
from textmill.files.values import as_text, cell_text

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_FIRST_DAY = date(1900, 3, 1)
_NUMBER_FORMATS = {
    datetime: "yyyy-mm-dd hh:mm:ss",
    date: "yyyy-mm-dd",
    time: "hh:mm:ss",
    timedelta: "[h]:mm:ss",
}


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    # The header goes first, and the last row may bring a new key. A sheet is small enough to hold.
    held, count = [], 1
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        if count > _MOST_ROWS:
            raise DataError(
                f"A sheet holds {_MOST_ROWS - 1:,} rows, and there are more. Write CSV or Parquet."
            )
    names = list(dict.fromkeys(name for chunk in held for name in chunk.names()))
    if len(names) > _MOST_COLUMNS:
        raise DataError(f"A sheet holds {_MOST_COLUMNS:,} columns, and there are more. Write CSV or Parquet.")

    with tempfile.TemporaryDirectory() as folder:
        book = xlsxwriter.Workbook(stream, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        sheet = _Sheet(book, layout.sheet)
        sheet.append([layout.headings.get(name, name) or None for name in names], 0)
        for chunk in held:
            with locating(chunk):
                for row, cells in enumerate(zip(*_columns(chunk, names), strict=True)):
                    sheet.append(cells, row)
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


def _columns(chunk: Chunk, names: list[str]) -> Iterator[list[Any]]:
    for name in names:
        if isinstance(chunk, RecordChunk):
            yield chunk.cells((name,))
            continue
        column = chunk.values((name,))
        kind = column.type
        if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
            yield column.to_pylist()
        else:
            yield [text and _parsed(text, kind) for text in as_text(column).to_pylist()]


def _parsed(text: str, kind: pa.DataType) -> object:
    """A number or a date from its text, where a cell can hold it exactly."""
    digits = len(text.strip("-0.").replace(".", ""))
    if pa.types.is_floating(kind) or (pa.types.is_decimal(kind) and digits <= 15):
        return float(text)
    is_local = (
        pa.types.is_timestamp(kind) and kind.tz is None and len(text.partition(".")[2].rstrip("0")) <= 3
    )
    try:
        if is_local or pa.types.is_date(kind):
            return (datetime if is_local else date).fromisoformat(text)
    except ValueError:
        pass
    return text


class _Sheet:
    def __init__(self, book: Any, name: str | None) -> None:
        self.sheet = book.add_worksheet(name and name[:31])
        self.formats = {kind: book.add_format({"num_format": text}) for kind, text in _NUMBER_FORMATS.items()}
        self.row = 0

    def append(self, cells: Iterable[Any], row_in_chunk: int) -> None:
        for column, cell in enumerate(cells):
            kind = type(cell)
            if cell is None:
                continue
            if kind is bool:
                self.sheet.write_boolean(self.row, column, cell)
            elif (kind is int and abs(cell) < 10**15) or (kind is float and math.isfinite(cell)):
                self.sheet.write_number(self.row, column, cell)
            elif kind in self.formats and not (
                isinstance(cell, date) and cell.toordinal() < _FIRST_DAY.toordinal()
            ):
                self.sheet.write_datetime(self.row, column, cell, self.formats[kind])
            else:
                self._write_text(column, str(cell) if kind is float else cell_text(cell) or "", row_in_chunk)
        self.row += 1

    def _write_text(self, column: int, text: str, row_in_chunk: int) -> None:
        if len(text) > _MOST_CHARACTERS // 2 and len(text.encode("utf-16-le")) // 2 > _MOST_CHARACTERS:
            raise RowError(
                f"a text is over the {_MOST_CHARACTERS:,} characters that a cell holds", row_in_chunk
            )
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it for its own markup.
            self.sheet.write_rich_string(self.row, column, text[:1], text[1:2], text[2:])
        else:
            self.sheet.write_string(self.row, column, text)
