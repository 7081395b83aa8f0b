"""Reads one sheet of a workbook. A formula is read as the value that was saved with it."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

from textmill.errors import Option, TextmillError, listing, unknown
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.header import SAMPLE_ROWS, Wanted, filled, find_header, is_prose, match_name, names_for
from textmill.files.layout import Layout
from textmill.files.records import RecordChunk
from textmill.files.streams import File
from textmill.files.values import cell_text, no_rows
from textmill.files.xlsx.markup import letters
from textmill.files.xlsx.workbook import DAMAGE, UNSAVED, Row, Sheet, Workbook

_CHUNK_ROWS = 20_000
_MOST_EMPTY_CELLS = 20_000_000
_NOT_MASKED = (
    "A masked workbook keeps only its table's values and looks: no title, formulas, comments, links, charts "
    "or other sheets."
)


class Stored(NamedTuple):
    """Where a table is in its workbook: `top` is the number of its first row."""

    book: Workbook
    sheet: Sheet
    top: int
    columns: dict[str, int]


class _Table(NamedTuple):
    """`rows` begins with the header, and has the rest of the sheet still to read."""

    sheet: Sheet
    header: list[str]
    has_title: bool
    has_body: bool
    rows: Iterator[Row]


def read(file: File, format: str, wanted: Wanted) -> Iterator[Chunk]:
    """A chunk's origin is the sheet's own rows, by which its writer sees what has changed."""
    try:
        book = Workbook(b"".join(file.unpacked()))
        table = _choose(file, book, wanted)
        rows = list(table.rows)
    except TextmillError:
        raise
    except DAMAGE:
        raise file.error("it is not an xlsx workbook, or it is damaged or has a password.") from None
    used = _used_columns(rows)
    if len(used) * len(rows) - 20 * sum(len(cells) for _, cells in rows) > _MOST_EMPTY_CELLS:
        raise file.error(f"the cells of the sheet {table.sheet.name!r} are too scattered to be a table.")
    top, first = rows[0]
    has_header = wanted.is_header(table.header)
    headings = names_for([cell_text(first.get(at)) or "" for at in used], has_header)
    columns = dict(zip(headings, used, strict=True))
    notes = [f"The header of {file.name} is in row {top}; what is above it is not read."] * table.has_title
    notes += [f"Only the sheet {table.sheet.name!r} of {file.name} is read."] * (len(book.sheets) > 1)
    layout = Layout(
        "xlsx",
        headings=headings,
        has_header=has_header,
        stored=Stored(book, table.sheet, top, columns),
        opaque=_without_unsaved(rows, columns),
        notes=tuple(notes),
        masking_notes=(_NOT_MASKED,),
    )
    yield TableChunk(layout, lambda row: file.name, no_rows(columns), origin=[])
    for start in range(has_header, len(rows), _CHUNK_ROWS):
        some = rows[start : start + _CHUNK_ROWS]
        records = [dict(zip(columns, map(cells.get, used), strict=True)) for _, cells in some]
        file.done = (file.size or 0) * start // len(rows)
        yield RecordChunk(layout, partial(_place, file, table.sheet, some), records, origin=some)


def _choose(file: File, book: Workbook, wanted: Wanted) -> _Table:
    sheets = {sheet.name: sheet for sheet in book.sheets}
    if (asked := file.reading.sheet) is not None:
        if (name := match_name(asked, sheets)) is None:
            raise unknown(f"sheet in {file.name} named", asked, sheets)
        sheets = {name: sheets[name]}
    tables = [table for sheet in sheets.values() if (table := _table_on(file, book, sheet, wanted))]
    if not tables:
        raise file.error("there is no table in it, not even a header.")
    tables = [table for table in tables if wanted.is_in(table.header)] or tables
    tables = [table for table in tables if table.has_body and not is_prose(table.header)] or tables
    tables = [table for table in tables if table.sheet.is_visible] or tables
    if len(tables) > 1:
        choices = listing(table.sheet.name for table in tables)
        raise file.error(
            [f"the table could be on any of the sheets {choices}. Say which with ", Option("sheet"), "."]
        )
    return tables[0]


def _table_on(file: File, book: Workbook, sheet: Sheet, wanted: Wanted) -> _Table | None:
    skipped = file.reading.skip_lines
    rows = (row for row in book.rows(sheet) if row[0] > (skipped or 0))
    head = list(islice(rows, SAMPLE_ROWS))
    used = _used_columns(head)
    sample: list[list[str]] = []
    indexes = {}
    for index, (number, cells) in enumerate(head):
        if index and number > head[index - 1][0] + 1:  # One empty row stands for a gap of any size.
            sample.append([""] * len(used))
        indexes[len(sample)] = index
        sample.append([cell_text(cells.get(at)) or "" for at in used])
    if not any(map(filled, sample)):
        return None
    found = find_header(sample, wanted if skipped is None else Wanted(header=False))
    top = indexes[found]
    header = [cell_text(head[top][1].get(at)) or "" for at in _used_columns(head[top:])]
    return _Table(sheet, header, top > 0, top + 1 < len(head), chain(head[top:], rows))


def _used_columns(rows: list[Row]) -> list[int]:
    return sorted(set().union(*(cells for _, cells in rows)))


def _without_unsaved(rows: list[Row], columns: dict[str, int]) -> dict[str, str]:
    """Empties the cells whose values are not known, and says for each column where its first one is."""
    names = {at: name for name, at in columns.items()}
    reasons: dict[str, str] = {}
    for number, cells in (row for row in rows if UNSAVED in row[1].values()):
        for at in [at for at, cell in cells.items() if cell is UNSAVED]:
            del cells[at]
            place = f"{letters(at)}{number}"
            reasons.setdefault(
                names[at],
                f"has a formula with no saved value in {place}. Save it from a spreadsheet program first",
            )
    return reasons


def _place(file: File, sheet: Sheet, rows: list[Row], row: int) -> str:
    return f"{file.name}, sheet {sheet.name!r}, row {rows[row][0]}"
