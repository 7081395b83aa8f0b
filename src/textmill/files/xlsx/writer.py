"""Writes a table as a new workbook, unless its rows can go back into their own."""

import tempfile
from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any, BinaryIO

import pyarrow as pa

from textmill.errors import DataError
from textmill.files.chunks import Chunk, locating
from textmill.files.layout import Layout
from textmill.files.records import RecordChunk
from textmill.files.values import Shown, as_text, from_json, to_json
from textmill.files.xlsx import editor as xlsx_editor
from textmill.files.xlsx import package as xlsx_package
from textmill.files.xlsx.number_formats import EPOCH
from textmill.files.xlsx.package import MOST_COLUMNS, MOST_ROWS
from textmill.files.xlsx.workbook import letters

_FIRST_DAY = date(1900, 3, 1)
_NUMBER_FORMATS: dict[type, str] = {datetime: "yyyy-mm-dd hh:mm:ss", date: "yyyy-mm-dd"}


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    # The header goes first, and the last row may bring a new key. A sheet is small enough to hold.
    held, count = [], int(layout.has_header)
    for chunk in chunks:
        held.append(chunk)
        count += len(chunk)
        if count > MOST_ROWS:
            raise DataError(
                f"A sheet holds {MOST_ROWS - 1:,} rows, and there are more. Write CSV or Parquet."
            )
    names = list(dict.fromkeys(name for chunk in held for name in chunk.names()))
    if len(names) > MOST_COLUMNS:
        raise DataError(f"A sheet holds {MOST_COLUMNS:,} columns, and there are more. Write CSV or Parquet.")

    is_in_place = layout.stored and all(
        chunk.origin is not None and chunk.layout.stored is layout.stored for chunk in held
    )
    if layout.masking or not is_in_place:
        for chunk in held:
            chunk.layout.check_readable()
    if is_in_place:
        xlsx_editor.write(held, names, stream, layout)
        return
    styles: dict[str, int] = {}
    with tempfile.TemporaryFile() as sheet:
        sheet.write(f'<worksheet xmlns="{xlsx_package.MAIN}"><sheetData>'.encode())
        if number := int(layout.has_header):
            sheet.write(_row([layout.headings.get(name, name) or None for name in names], 1, 0, styles))
        for chunk in held:
            with locating(chunk):
                for index, cells in enumerate(zip(*_columns(chunk, names), strict=True)):
                    sheet.write(_row(cells, number := number + 1, index, styles))
        sheet.write(b"</sheetData></worksheet>")
        name = layout.stored.sheet.name if layout.stored else "Sheet1"
        xlsx_package.write_zip(
            stream, xlsx_package.package(name, sheet, {"styles": xlsx_package.styles_of(styles)})
        )


def _row(cells: Iterable[Any], number: int, index: int, styles: dict[str, int]) -> bytes:
    parts = []
    for column, cell in enumerate(cells):
        if cell is not None:
            value, format = (
                (cell.value, cell.format)
                if isinstance(cell, Shown)
                else (cell, _NUMBER_FORMATS.get(type(cell)))
            )
            style = styles.setdefault(format, len(styles) + 1) if format else 0
            content = xlsx_package.content_of(_serial(value), index)
            parts.append(xlsx_package.cell_xml(f"{letters(column)}{number}", style, *content))
    return f'<row r="{number}">{"".join(parts)}</row>'.encode()


def _serial(value: object) -> object:
    """A date or a time as a number of days, unless it is before the days that a sheet counts truly."""
    if isinstance(value, time):
        value = datetime.combine(EPOCH, value) - EPOCH
    elif isinstance(value, date) and value.toordinal() >= _FIRST_DAY.toordinal():
        value = (value if isinstance(value, datetime) else datetime.combine(value, time())) - EPOCH
    return value / timedelta(1) if isinstance(value, timedelta) else value


def _columns(chunk: Chunk, names: list[str]) -> Iterator[list[Any]]:
    for name in names:
        if isinstance(chunk, RecordChunk):
            cells = [record.get(name) for record in chunk.records]
            yield cells if chunk.layout.format == "xlsx" else from_json(to_json(cells))
            continue
        column = chunk.to_table(typed=True)[name]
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
