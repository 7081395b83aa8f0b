"""Writes a table as a new workbook, unless its rows can go back into their own."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from typing import Any, BinaryIO

import pyarrow as pa

from textmill.errors import DataError
from textmill.files.chunks import Chunk, locating
from textmill.files.layout import Layout
from textmill.files.records import RecordChunk
from textmill.files.values import Shown, as_text, cell_text, from_json, to_json
from textmill.files.xlsx import editor, markup, package
from textmill.files.xlsx.number_formats import EPOCH

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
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
    package.write_zip(stream, (editor.edited if is_in_place else _new_workbook)(held, names, layout))


def _new_workbook(chunks: list[Chunk], names: list[str], layout: Layout) -> package.Parts:
    styles: dict[str, int] = {}
    header = [layout.headings.get(name, name) or None for name in names]
    rows = [_row(header, 1, 0, styles)] * layout.has_header
    for chunk in chunks:
        with locating(chunk):
            for index, cells in enumerate(zip(*_columns(chunk, names), strict=True)):
                rows.append(_row(cells, len(rows) + 1, index, styles))
    sheet = b'<worksheet xmlns="%b"><sheetData>%b</sheetData></worksheet>' % (
        package.MAIN.encode(),
        b"".join(rows),
    )
    name = layout.stored.sheet.name if layout.stored else "Sheet1"
    return package.parts_of(name, sheet, {"styles": package.styles_of(styles)}, layout)


def _row(cells: Iterable[Any], number: int, index: int, styles: dict[str, int]) -> bytes:
    parts = []
    for column, cell in enumerate(cells):
        if cell is not None:
            is_shown = isinstance(cell, Shown)
            format = cell.format if is_shown else _NUMBER_FORMATS.get(type(cell))
            style = styles.setdefault(format, len(styles) + 1) if format else 0
            value = (
                cell_text(cell)
                if isinstance(cell, list | dict)
                else _serial(cell.value if is_shown else cell)
            )
            markup.check_fits(value, index)
            parts.append(markup.cell_xml(column, number, style, value))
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
