"""An xlsx file as what it is: a zip file of XML parts."""

import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import datetime
from functools import cache, partial
from typing import Any, NamedTuple
from xml.etree import ElementTree
from xml.parsers.expat import ExpatError

from textmill.files.values import Shown
from textmill.files.xlsx import markup
from textmill.files.xlsx.number_formats import BUILT_IN, EPOCH, EPOCH_1904, GENERAL, shown

DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ExpatError,
    SyntaxError,
    EOFError,
    LookupError,
    ValueError,
    RuntimeError,
)
UNSAVED = Shown("a formula with no saved value", lambda saved: (None, ""))
_STRING = re.compile(rb"<si\b[^>]*?(?:/>|>(?:<t>([^<]*+)</t></si>|(.*?)</si\s*>))", re.S)

Row = tuple[int, dict[int, Any]]
"""A row's number, and its cells that are not empty, by their columns."""


class Sheet(NamedTuple):
    name: str
    part: str
    is_visible: bool


class Workbook:
    """`parts` names the workbook's own parts by their kinds, such as `styles`."""

    def __init__(self, data: bytes) -> None:
        self.zip = zipfile.ZipFile(io.BytesIO(data))
        self._names = {name.replace("\\", "/").lower(): name for name in self.zip.namelist()}
        self.part = dict(self._relations("").values())["officeDocument"]
        root, relations = self._tree(self.part), self._relations(self.part)
        self.parts = dict(relations.values())
        self.sheets = [
            Sheet(sheet.attrib["name"], relations[value][1], sheet.get("state", "visible") == "visible")
            for sheet in root.iterfind("{*}sheets/*")
            for key, value in sheet.items()
            if key.endswith("}id") and relations.get(value, ("",))[0] == "worksheet"
        ]
        is_1904 = any(each.get("date1904") in ("1", "true") for each in root.iterfind("{*}workbookPr"))
        self.epoch = EPOCH_1904 if is_1904 else EPOCH
        self.xml = cache(lambda part: markup.normalised(self.zip.read(part)))
        strings = self.zip.read(self.parts["sharedStrings"]) if "sharedStrings" in self.parts else b"<sst/>"
        self.strings = [
            markup.unescaped(plain or markup.text_in(runs))
            for plain, runs in _STRING.findall(markup.normalised(strings))
        ]
        self._formats = self._read_formats() if "styles" in self.parts else {}

    def rows(self, sheet: Sheet) -> Iterator[Row]:
        """The rows that are not empty. This loop is most of the time that reading takes."""
        xml, reader_for, column_of = self.xml(sheet.part), cache(self._reader_for), markup.column_of
        for number, tag, end in markup.rows_in(xml):
            cells, column = {}, -1
            for name, others, formula, saved, rest in markup.CELL.findall(xml, tag.end(), end):
                previous, column = (
                    column,
                    column_of(name) if name else markup.column_after(column, name, others),
                )
                if column <= previous:
                    raise ValueError("the cells are out of order")
                if saved := saved or (rest and markup.text_in(rest)):
                    if value := reader_for(others)(saved):
                        cells[column] = value
                elif formula and markup.attributes(others).get(b"t") not in (b"str", b"inlineStr"):
                    cells[column] = UNSAVED
            if cells:
                yield number, cells

    def _reader_for(self, attributes: bytes) -> Callable[[bytes], str | Shown]:
        found = markup.attributes(attributes)
        kind, code = found.get(b"t", b"n"), self._formats.get(int(found.get(b"s", 0)), GENERAL)
        show = cache(partial(shown, code=code, epoch=self.epoch))
        readers: dict[bytes, Callable[[bytes], str | Shown]] = {
            b"s": lambda saved: self.strings[int(saved)],
            b"n": lambda saved: Shown(float(saved), show, code),
            b"d": lambda saved: Shown(self._serial(saved.decode()), show, code),
            b"b": lambda saved: Shown(saved in (b"1", b"true"), lambda truth: (truth, str(truth).upper())),
            b"e": lambda saved: Shown(saved.decode(), lambda error: (error, error)),
        }
        return readers.get(kind, markup.unescaped)

    def _serial(self, iso: str) -> float:
        moment = datetime.fromisoformat(iso if "-" in iso else f"{self.epoch.date()}T{iso}")
        return (moment.replace(tzinfo=None) - self.epoch).total_seconds() / 86_400

    def _tree(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self.zip.read(part))

    def _relations(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that this one refers to, by its id."""
        folder, name = posixpath.split(part.replace("\\", "/"))
        relations = {}
        for each in self._tree(self._names[posixpath.join(folder, "_rels", f"{name}.rels").lower()]):
            path = posixpath.normpath(posixpath.join(folder, each.attrib["Target"].replace("\\", "/")))
            kind = each.attrib["Type"].rpartition("/")[2]
            if (stored := self._names.get(path.lstrip("/").lower())) or kind == "worksheet":
                relations[each.attrib["Id"]] = (kind, stored or path)
        return relations

    def _read_formats(self) -> dict[int, str]:
        """The format code of each style."""
        root = self._tree(self.parts["styles"])
        own = root.iterfind("{*}numFmts/*")
        codes = BUILT_IN | {int(each.attrib["numFmtId"]): each.get("formatCode", GENERAL) for each in own}
        styles = root.iterfind("{*}cellXfs/*")
        return dict(enumerate(codes.get(int(style.get("numFmtId", 0)), GENERAL) for style in styles))
