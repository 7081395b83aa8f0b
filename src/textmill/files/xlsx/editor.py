"""Writes a workbook back with only the changed cells changed.

Under `mask`, it keeps one sheet's table and its looks, and nothing else: any other part can hold a copy
of the text, from the shared strings to a chart's cache or a filter's list.
"""

import re
from typing import Any

from textmill.files.chunks import Chunk, locating
from textmill.files.layout import Layout
from textmill.files.records import RecordChunk
from textmill.files.xlsx import markup, package
from textmill.files.xlsx.number_formats import EPOCH_1904
from textmill.files.xlsx.reader import Stored
from textmill.files.xlsx.workbook import Workbook

_LOOKS_ABOVE = (b"sheetViews", b"sheetFormatPr", b"cols")
_LOOKS_BELOW = (b"sheetProtection", b"mergeCells", b"pageMargins")
#: A row that holds nothing but the values that were read from it.
_BARE_ROW = re.compile(
    rb'(?:<c r="\w+"(?: [st]="\w+")*+(?:/>|><v>[^<]*+</v></c>'
    rb'|><is><t(?: xml:space="preserve")?>[^<]*+</t></is></c>))*+(?:</row>)?'
)
_CALCULATION_CHAIN = re.compile(rb"<(?:\w+:)?(?:Override|Relationship)\b[^>]*calcChain[^>]*/>")

Changes = dict[int, dict[int, Any]]
"""What to put into which cells, by row and column."""


def edited(chunks: list[Chunk], names: list[str], layout: Layout) -> package.Parts:
    stored: Stored = layout.stored
    book, records = stored.book, [chunk for chunk in chunks if isinstance(chunk, RecordChunk)]
    editor = _Editor(stored, _changes(records, names, layout), layout.masking)
    above, rows, below = editor.sheet()
    if not layout.masking:
        if len(names) > len(stored.columns):
            above = re.sub(_element(b"dimension"), b"", above)
        return editor.other_parts() | {stored.sheet.part: above + rows + below}
    above = re.findall(rb"<worksheet\b[^>]*>", above)[0] + _only(_LOOKS_ABOVE, above)
    sheet = b"%b<sheetData>%b</sheetData>%b</worksheet>" % (above, rows, _only(_LOOKS_BELOW, below))
    others: package.Parts = {
        kind: book.xml(book.parts[kind]) for kind in ("styles", "theme") if kind in book.parts
    }
    if b"r:embed" in others.get("theme", b""):  # Its pictures stay behind.
        del others["theme"]
    texts = {
        value for chunk in records for row in chunk.records for value in row.values() if type(value) is str
    }
    others["sharedStrings"] = _shared_strings(book, texts.union(layout.headings.values()))
    return package.parts_of(stored.sheet.name, sheet, others, layout, is_1904=book.epoch == EPOCH_1904)


def _changes(chunks: list[RecordChunk], names: list[str], layout: Layout) -> Changes:
    """New columns go to the right of the table."""
    stored: Stored = layout.stored
    added = dict(
        enumerate((name for name in names if name not in stored.columns), max(stored.columns.values()) + 1)
    )
    columns = stored.columns | {name: at for at, name in added.items()}
    changes: Changes = {stored.top: added} if layout.has_header and added else {}
    for chunk in chunks:
        with locating(chunk):
            for index, (record, (number, cells)) in enumerate(zip(chunk.records, chunk.origin, strict=True)):
                for name, value in record.items():
                    if value != cells.get(columns[name]):
                        markup.check_fits(value, index)
                        changes.setdefault(number, {})[columns[name]] = value
    return changes


def _element(name: bytes) -> bytes:
    return rb"(?s)<%b\b[^>]*?(?:/>|>.*?</%b>)" % (name, name)


def _only(names: tuple[bytes, ...], xml: bytes) -> bytes:
    return b"".join(found for name in names for found in re.findall(_element(name), xml)[-1:])


def _shared_strings(book: Workbook, texts: set[str]) -> bytes:
    """Each keeps its number, but is empty unless a cell still has that text."""
    items = (
        f'<si><t xml:space="preserve">{markup.escaped(each) * (each in texts)}</t></si>'
        for each in book.strings
    )
    return f'<sst xmlns="{package.MAIN}">{"".join(items)}</sst>'.encode()


class _Editor:
    def __init__(self, stored: Stored, changes: Changes, masking: bool) -> None:
        self.stored, self.changes, self.masking = stored, changes, masking
        #: For each formula that is gone, the number by which other cells share it.
        self.dropped: set[bytes | None] = set()

    def sheet(self) -> tuple[bytes, bytes, bytes]:
        """What stands above the rows, the rows, and what stands below them."""
        xml, rows, first, end = self.stored.book.xml(self.stored.sheet.part), [], 0, 0
        for number, tag, end in markup.rows_in(xml):
            first, row = first or tag.start(), xml[tag.start() : end]
            if self.masking and number < self.stored.top:
                row = b'<row r="%d"/>' % number
            elif number in self.changes or (
                not _BARE_ROW.fullmatch(xml, tag.end(), end) and (self.masking or self.dropped)
            ):
                start = re.sub(rb"""\sspans=["'][^"']*.""", b"", tag[1])
                row = b"<row%b>%b</row>" % (start, self._cells(number, row))
            rows.append(row)
        return xml[:first], b"".join(rows), xml[end:]

    def other_parts(self) -> package.Parts:
        """Formulas may read the changed cells, so the workbook asks to be calculated when it is opened."""
        book = self.stored.book
        parts = {name: book.zip.read(name) for name in book.zip.namelist()}
        if self.changes:
            settings = re.sub(rb'\sfullCalcOnLoad="\w+"', b"", parts[book.part])
            parts[book.part] = re.sub(rb"<(?:\w+:)?calcPr\b", rb'\g<0> fullCalcOnLoad="1"', settings)
        if self.dropped and "calcChain" in book.parts:  # Excel makes it again, but calls a stale one damage.
            del parts[book.parts["calcChain"]]
            for name in [name for name in parts if name.endswith((".rels", "[Content_Types].xml"))]:
                parts[name] = _CALCULATION_CHAIN.sub(b"", parts[name])
        return parts

    def _cells(self, number: int, row: bytes) -> bytes:
        changes, cells, styles, column = self.changes.get(number, {}), {}, {}, -1
        for cell in markup.CELL.finditer(row):
            name, others, formula, saved, rest = cell.groups(b"")
            column, attributes = markup.column_after(column, name, others), markup.attributes(others)
            styles[column], cells[column] = int(attributes.get(b"s", 0)), cell[0]
            shared = markup.attributes(formula.partition(b">")[0]).get(b"si")
            if column in changes or self.masking or (shared and shared in self.dropped):
                if formula:  # The cells that share a formula lose it with the first, which spells it out.
                    self.dropped.add(shared if b"ref=" in formula else None)
                place = f"{markup.letters(column)}{number}".encode()
                kind, saved = attributes.get(b"t", b"n"), saved or markup.text_in(rest)
                value = (
                    b'<is><t xml:space="preserve">%b</t></is>'
                    if kind in (b"str", b"inlineStr")
                    else b"<v>%b</v>"
                )
                kind = (b"inlineStr" if kind == b"str" else kind) if saved else b"n"
                cells[column] = b'<c r="%b" s="%d" t="%b">%b</c>' % (
                    place,
                    styles[column],
                    kind,
                    saved and value % saved,
                )
        for column, new in changes.items():
            cells[column] = markup.cell_xml(column, number, styles.get(column, 0), new).encode()
        return b"".join(cell for _, cell in sorted(cells.items()))
