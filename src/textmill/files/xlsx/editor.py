"""Writes a workbook back with only the changed cells changed.

Under `mask`, it keeps one sheet's table and its looks, and nothing else: any other part can hold a copy
of the text, from the shared strings to a chart's cache or a filter's list.
"""

import re
import shutil
import tempfile
from typing import IO, Any, BinaryIO
from xml.etree.ElementTree import Element, SubElement

from textmill.files.chunks import Chunk, locating
from textmill.files.layout import Layout
from textmill.files.records import RecordChunk
from textmill.files.xlsx import package as xlsx_package
from textmill.files.xlsx.number_formats import EPOCH_1904
from textmill.files.xlsx.package import escaped
from textmill.files.xlsx.reader import Stored
from textmill.files.xlsx.workbook import cells_of, letters, local, named

_LOOKS = {"sheetViews", "sheetFormatPr", "cols", "sheetData", "sheetProtection", "mergeCells", "pageMargins"}
_CALCULATION_CHAIN = re.compile(rb"<(?:\w+:)?(?:Override|Relationship)\b[^>]*calcChain[^>]*/>")
_ROWS = "\0"

Content = tuple[str, str] | None
Changes = dict[int, dict[int, Content]]


def write(chunks: list[Chunk], names: list[str], stream: BinaryIO, layout: Layout) -> None:
    stored: Stored = layout.stored
    book = stored.book
    with tempfile.TemporaryFile() as sheet:
        editor = _Editor(stored, _changes(chunks, names, layout), layout.masking)
        editor.write(sheet, is_wider=len(names) > len(stored.columns))
        if layout.masking:
            looks = {
                kind: book.zip.read(book.name_of(part))
                for kind, part in book.parts.items()
                if kind in ("styles", "theme")
            }
            if b"r:embed" in looks.get("theme", b""):  # Its pictures stay behind.
                del looks["theme"]
            parts = xlsx_package.package(stored.sheet.name, sheet, looks, is_1904=book.epoch == EPOCH_1904)
        else:
            parts = {**editor.other_parts(), book.name_of(stored.sheet.part): sheet}
        xlsx_package.write_zip(stream, parts)


def _changes(chunks: list[Chunk], names: list[str], layout: Layout) -> Changes:
    """What to put into which cells, by row and column. New columns go to the right of the table."""
    stored: Stored = layout.stored
    added = {
        name: at
        for at, name in enumerate(
            (name for name in names if name not in stored.columns), max(stored.columns.values()) + 1
        )
    }
    columns = stored.columns | added
    changes: Changes = {}
    if layout.has_header:
        changes[stored.top] = {at: xlsx_package.content_of(name, 0) for name, at in added.items()}
    for chunk in chunks:
        if not isinstance(chunk, RecordChunk):
            continue
        rows: Any = chunk.origin
        with locating(chunk):
            for index, (record, (number, cells)) in enumerate(zip(chunk.records, rows, strict=True)):
                for name, value in record.items():
                    if value != cells.get(columns[name]):
                        content = None if value is None else xlsx_package.content_of(value, index)
                        changes.setdefault(number, {})[columns[name]] = content
    return changes


class _Editor:
    def __init__(self, stored: Stored, changes: Changes, masking: bool) -> None:
        self.book, self.sheet, self.top = stored.book, stored.sheet, stored.top
        self.changes = changes
        self.masking = masking
        self.dropped_formulas: set[str | None] = set()

    def write(self, sheet: IO[bytes], *, is_wider: bool) -> None:
        document = Element("")
        with tempfile.TemporaryFile() as rows:
            for number, row in self.book.rows(self.sheet, document):
                if not self.masking or number >= self.top:
                    self._edit(number, row)
                    rows.write(_xml(row).encode())
            (root,) = document
            root[:] = [each for each in root if local(each.tag) in _LOOKS or not self.masking]
            root[:] = [each for each in root if local(each.tag) != "dimension" or not is_wider]
            named(root, "sheetData")[0].text = _ROWS
            start, end = _xml(root).encode().split(_ROWS.encode())
            sheet.write(start)
            rows.seek(0)
            shutil.copyfileobj(rows, sheet)
            sheet.write(end)

    def other_parts(self) -> dict[str, bytes]:
        """Formulas may read the changed cells, so the workbook asks to be calculated when it is opened."""
        book = self.book
        parts = {
            name: book.zip.read(name) for name in book.zip.namelist() if name != book.name_of(self.sheet.part)
        }
        root = book.tree(book.part)
        for settings in named(root, "calcPr") if any(self.changes.values()) else ():
            settings.set("fullCalcOnLoad", "1")
            parts[book.name_of(book.part)] = _xml(root).encode()
        if (
            self.dropped_formulas and "calcChain" in book.parts
        ):  # Excel makes it again, but calls a stale one damage.
            del parts[book.name_of(book.parts["calcChain"])]
            for name in [name for name in parts if name.endswith((".rels", "[Content_Types].xml"))]:
                parts[name] = _CALCULATION_CHAIN.sub(b"", parts[name])
        return parts

    def _edit(self, number: int, row: Element) -> None:
        changes = self.changes.get(number, {})
        if not (changes or self.masking or self.dropped_formulas):
            return
        prefix = row.tag.removesuffix("row")
        cells = cells_of(row)
        for at in changes.keys() - cells.keys():
            cells[at] = Element(f"{prefix}c")
        for at, cell in cells.items():
            cell.set("r", f"{letters(at)}{number}")
            for formula in named(cell, "f"):
                # The cells that share a formula lose it with the first, which spells it out.
                if at in changes or self.masking or formula.get("si", "") in self.dropped_formulas:
                    self.dropped_formulas.add(formula.get("si") if formula.text else None)
                    cell.remove(formula)
                    cell.attrib.pop("cm", None)
            if at in changes:
                _fill(cell, prefix, changes[at])
            elif self.masking and cell.get("t") in ("s", "str", "inlineStr"):
                _fill(
                    cell,
                    prefix,
                    ((text := self.book.value(cell)) and xlsx_package.content_of(text, number)) or None,
                )
            elif self.masking:
                cell.attrib.pop("vm", None)
                cell[:] = named(cell, "v")
        row.set("r", str(number))
        row.attrib.pop("spans", None)
        row[:] = [cell for _, cell in sorted(cells.items())]


def _fill(cell: Element, prefix: str, content: Content) -> None:
    cell.attrib = {key: value for key, value in cell.items() if key in ("r", "s")}
    cell[:] = []
    if content is not None:
        kind, text = content
        cell.set("t", kind)
        if kind == "inlineStr":
            SubElement(SubElement(cell, f"{prefix}is"), f"{prefix}t", {"xml:space": "preserve"}).text = text
        else:
            SubElement(cell, f"{prefix}v").text = text


def _xml(element: Element) -> str:
    """Several times as fast as ElementTree's own, which also loses a carriage return."""
    attributes = "".join([f' {key}="{escaped(value)}"' for key, value in element.items()])
    inside = escaped(element.text or "") + "".join(map(_xml, element))
    return f"<{element.tag}{attributes}>{inside}</{element.tag}>"
