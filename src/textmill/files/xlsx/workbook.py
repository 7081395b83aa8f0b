"""An xlsx file as what it is: a zip file of XML parts."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from textmill.files.values import Shown
from textmill.files.xlsx.number_formats import BUILT_IN, EPOCH, EPOCH_1904, GENERAL, shown

DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    expat.ExpatError,
    EOFError,
    LookupError,
    ValueError,
    NotImplementedError,
)
UNSAVED = Shown(None, "", "a formula with no saved value")
_BLOCK_BYTES = 64 << 10
_ESCAPE = re.compile(r"_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")


class Sheet(NamedTuple):
    name: str
    part: str
    is_visible: bool


class Workbook:
    """Tags keep their prefixes as they were typed, so that a part can be written back unharmed."""

    def __init__(self, data: bytes) -> None:
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self._names = {name.replace("\\", "/").lower(): name for name in self.zip.namelist()}
        (self.part,) = (part for kind, part in self._relations("").values() if kind == "officeDocument")
        root, relations = self.tree(self.part), self._relations(self.part)
        self.parts = {kind: part for kind, part in relations.values() if part.lower() in self._names}
        self.sheets = []
        for sheet in (each for sheets in named(root, "sheets") for each in sheets):
            kind, part = relations.get(
                next((value for key, value in sheet.items() if key.endswith(":id")), ""), ("", "")
            )
            if kind == "worksheet":
                self.sheets.append(
                    Sheet(sheet.attrib["name"], part, sheet.get("state", "visible") == "visible")
                )
        is_1904 = any(each.get("date1904") in ("1", "true") for each in named(root, "workbookPr"))
        self.epoch = EPOCH_1904 if is_1904 else EPOCH
        self.strings = (
            [_text(item) for item in self._stream(self.parts["sharedStrings"], None)]
            if "sharedStrings" in self.parts
            else []
        )
        self.formats = self._formats()

    def name_of(self, part: str) -> str:
        return self._names[part.lower()]

    def tree(self, part: str) -> Element:
        document = Element("")
        list(self._stream(part, "", document))
        return document[0]

    def rows(self, sheet: Sheet, document: Element | None = None) -> Iterator[tuple[int, Element]]:
        """Each row with its number. At the end, the rest of the sheet is put into `document`."""
        number = 0
        for row in self._stream(sheet.part, "sheetData", document):
            number = int(row.get("r", number + 1))
            yield number, row

    def value(self, cell: Element) -> str | Shown | None:
        kind, saved, has_formula = cell.get("t", "n"), None, False
        for child in cell:
            if (tag := local(child.tag)) == "v":
                saved = saved or child.text
            elif tag == "is":
                saved = _text(child)
            elif tag == "f":
                has_formula = True
        if not saved:
            return UNSAVED if has_formula and kind not in ("str", "inlineStr") else None
        if kind == "s":
            return self.strings[int(saved)] or None
        if kind == "b":
            return Shown(saved in ("1", "true"), "TRUE" if saved in ("1", "true") else "FALSE")
        if kind == "e":
            return Shown(saved, saved)
        if kind not in ("n", "d"):
            return _unescaped(saved) if kind == "str" else saved
        number = float(saved) if kind == "n" else self._serial(saved)
        return shown(number, self.formats.get(cell.get("s", "0"), GENERAL), self.epoch)

    def _serial(self, iso: str) -> float:
        moment = datetime.fromisoformat(iso if "-" in iso else f"{self.epoch.date()}T{iso}")
        return (moment.replace(tzinfo=None) - self.epoch).total_seconds() / 86_400

    def _stream(self, part: str, parent: str | None, document: Element | None = None) -> Iterator[Element]:
        """Takes each child out of `parent`, or out of the root, as soon as it is whole."""
        builder, parser = TreeBuilder(), expat.ParserCreate()
        top = builder.start("", {})
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.CharacterDataHandler = builder.data
        with self.zip.open(self.name_of(part)) as stream:
            is_last = False
            while not is_last:
                block = stream.read(_BLOCK_BYTES)
                parser.Parse(block, is_last := not block)
                for holder in (
                    top if parent is None else (each for root in top for each in named(root, parent))
                ):
                    whole = slice(None if is_last else -1)
                    yield from holder[whole]
                    del holder[whole]
        if document is not None:
            document.extend(top)

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        folder, name = posixpath.split(part)
        return {
            each.attrib["Id"]: (
                each.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, each.attrib["Target"].replace("\\", "/"))).lstrip(
                    "/"
                ),
            )
            for each in self.tree(posixpath.join(folder, "_rels", f"{name}.rels"))
        }

    def _formats(self) -> dict[str, str]:
        """The format code of each style."""
        if "styles" not in self.parts:
            return {}
        root = self.tree(self.parts["styles"])
        own = {
            int(each.attrib["numFmtId"]): each.get("formatCode", GENERAL)
            for group in named(root, "numFmts")
            for each in group
        }
        codes = BUILT_IN | own
        styles = (each for group in named(root, "cellXfs") for each in group)
        return {str(at): codes.get(int(style.get("numFmtId", 0)), GENERAL) for at, style in enumerate(styles)}


@lru_cache(1024)
def local(tag: str) -> str:
    return tag.rpartition(":")[2]


def named(parent: Element, name: str) -> list[Element]:
    return [child for child in parent if local(child.tag) == name]


def cells_of(row: Element) -> dict[int, Element]:
    """By their columns, counted from 0."""
    cells, column = {}, -1
    for cell in row.iter(row.tag.removesuffix("row") + "c"):
        column = _column(place.rstrip("0123456789")) if (place := cell.get("r")) else column + 1
        cells[column] = cell
    return cells


@lru_cache(None)
def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


@lru_cache(1 << 14)
def _column(name: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**at for at, letter in enumerate(reversed(name.upper()))) - 1


def _text(item: Element) -> str:
    """The text of its runs, without their phonetic guides."""
    if len(item) == 1 and local(item[0].tag) == "t":
        return _unescaped(item[0].text or "")
    runs = [item, *named(item, "r")]
    return _unescaped("".join(text.text or "" for run in runs for text in named(run, "t")))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
