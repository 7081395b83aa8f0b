"""Reads one sheet of a workbook. A formula is read as the value that was saved with it."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

from textmill.errors import listing, unknown
from textmill.files.chunks import Chunk, Layout, TableChunk
from textmill.files.header import SAMPLE_ROWS, Wanted, distinct_names, filled, find_header, match_name
from textmill.files.records import RecordChunk
from textmill.files.streams import File
from textmill.files.values import cell_text

_CHUNK_ROWS = 20_000


@dataclass(frozen=True)
class _Sheet:
    """`rows` begins with the header, and `numbers` holds each row's number on the sheet."""

    name: str
    header: list[str]
    rows: list[list[Any]]
    numbers: list[int]
    has_title: bool


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    try:
        with file.stored() as stored, CalamineWorkbook.from_filelike(io.BytesIO(stored.read())) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            sheet = _choose(file, book, names, wanted)
    except CalamineError:
        raise file.error("it is not an xlsx workbook, or it is damaged or has a password.") from None

    has_header = wanted.header and (not wanted.only or wanted.is_in(sheet.header))
    columns = distinct_names(sheet.header if has_header else [""] * len(sheet.header))
    notes = [
        f"The header of {file.name} is in row {sheet.numbers[0]}; what is above it is left out."
    ] * sheet.has_title
    notes += [f"Only the sheet {sheet.name!r} of {file.name} is read."] * (len(names) > 1)
    layout = Layout("xlsx", headings=columns, has_header=has_header, sheet=sheet.name, notes=tuple(notes))
    yield TableChunk(
        layout, lambda row: file.name, pa.schema((name, pa.string()) for name in columns).empty_table()
    )
    for start in range(has_header, len(sheet.rows), _CHUNK_ROWS):
        records = [dict(zip(columns, row, strict=True)) for row in sheet.rows[start : start + _CHUNK_ROWS]]
        file.done = (file.size or 0) * start // len(sheet.rows)
        yield RecordChunk(layout, partial(_row, file, sheet, start), records)


def _choose(file: File, book: CalamineWorkbook, names: list[str], wanted: Wanted) -> _Sheet:
    if (asked := file.reading.sheet) is not None:
        if (name := match_name(asked, names)) is None:
            raise unknown(f"sheet in {file.name} named", asked, names)
        names = [name]
    sheets = [sheet for name in names if (sheet := _load(file, book, name, wanted))]
    if not sheets:
        raise file.error("there is no table in it, not even a header.")
    sheets = [sheet for sheet in sheets if wanted.is_in(sheet.header)] or sheets
    if len(sheets) > 1:
        choices = listing(sheet.name for sheet in sheets)
        raise file.error(f"the table could be on any of the sheets {choices}. Say which with sheet=.")
    return sheets[0]


def _load(file: File, book: CalamineWorkbook, name: str, wanted: Wanted) -> _Sheet | None:
    skipped = file.reading.skip_lines
    cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
        skip_empty_area=False, preserve_errors=True
    )
    rows = [list(map(_plain, row)) for row in cells[skipped:]]
    used = [index for index, row in enumerate(rows) if any(cell is not None for cell in row)]
    if not used:
        return None
    columns = _used_columns(rows)
    sample = [[cell_text(row[at]) or "" for at in columns] for row in rows[used[0] : used[0] + SAMPLE_ROWS]]
    if not any(map(filled, sample)):
        return None
    top = find_header(sample, wanted if skipped is None else Wanted(header=False)) + used[0]
    body = [index for index in used if index >= top]
    columns = _used_columns(rows[top:])
    table = [[rows[index][at] for at in columns] for index in body]
    numbers = [index + (skipped or 0) + 1 for index in body]
    return _Sheet(name, [cell_text(cell) or "" for cell in table[0]], table, numbers, top > used[0])


def _used_columns(rows: list[list[Any]]) -> list[int]:
    return [at for at in range(len(rows[0])) if any(row[at] is not None for row in rows)]


def _plain(cell: object) -> object:
    """A sheet has one kind of number, and shows the whole ones with no point."""
    if isinstance(cell, float) and cell.is_integer() and abs(cell) <= 2**53:
        return int(cell)
    if isinstance(cell, CellError):
        return cell.value
    return None if cell == "" else cell


def _row(file: File, sheet: _Sheet, start: int, row: int) -> str:
    return f"{file.name}, sheet {sheet.name!r}, row {sheet.numbers[start + row]}"
