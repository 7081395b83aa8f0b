"""Writes the XML of cells, and the zip file round one sheet."""

import math
import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from typing import IO, Any, BinaryIO

from textmill.errors import RowError
from textmill.files.values import cell_text

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
SHEET = "xl/worksheets/sheet1.xml"
_MOST_CHARACTERS = 32_767
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"
# What XML cannot hold, and an underscore that would be taken for the escape of such a character.
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_MARKUP = re.compile('[&<>"\t\r\n]')

Parts = Mapping[str, bytes | IO[bytes]]


def content_of(value: Any, row: int) -> tuple[str, str]:
    """A cell's type and its text in XML. Text is always text, and so is a number that a sheet would round."""
    if isinstance(value, bool):
        return "b", str(int(value))
    if (type(value) is int and abs(value) < 10**15) or (type(value) is float and math.isfinite(value)):
        return "n", repr(value)
    text = str(value) if isinstance(value, float) else cell_text(value) or ""
    if len(text) > _MOST_CHARACTERS // 2 and len(text.encode("utf-16-le")) // 2 > _MOST_CHARACTERS:
        raise RowError(f"a text is over the {_MOST_CHARACTERS:,} characters that a cell holds", row)
    return "inlineStr", _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)


def escaped(text: str) -> str:
    """For an element's text or an attribute's value."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)


def cell_xml(place: str, style: int, kind: str, content: str) -> str:
    if kind == "inlineStr":
        return f'<c r="{place}" t="inlineStr"><is><t xml:space="preserve">{escaped(content)}</t></is></c>'
    return f'<c r="{place}" s="{style}" t="{kind}"><v>{content}</v></c>'


def styles_of(formats: Iterable[str]) -> bytes:
    """A style for each number format, counted from 1."""
    codes = list(enumerate(formats, 164))  # The lower numbers are built in.
    listed = "".join(f'<numFmt numFmtId="{number}" formatCode="{escaped(code)}"/>' for number, code in codes)
    styles = "".join(f'<xf numFmtId="{number}" xfId="0" applyNumberFormat="1"/>' for number, _ in codes)
    return (
        f'<styleSheet xmlns="{MAIN}">{listed and f"<numFmts>{listed}</numFmts>"}'
        '<fonts><font><sz val="11"/><name val="Calibri"/></font></fonts><fills>'
        '<fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
        "</fills><borders><border/></borders>"
        f'<cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf numFmtId="0" xfId="0"/>{styles}</cellXfs>'
        '<cellStyles><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
    ).encode()


def package(name: str, sheet: IO[bytes], others: Mapping[str, bytes], *, is_1904: bool = False) -> Parts:
    """A workbook of one sheet. `others` may have the parts `styles` and `theme`."""
    paths = {"worksheet": SHEET, **{kind: f"xl/{kind}.xml" for kind in others}}
    types = {path: f"spreadsheetml.{kind}" if kind != "theme" else kind for kind, path in paths.items()}
    types["xl/workbook.xml"] = "spreadsheetml.sheet.main"
    overrides = "".join(
        f'<Override PartName="/{path}" ContentType="{_TYPE}.{kind}+xml"/>' for path, kind in types.items()
    )
    return {
        "[Content_Types].xml": (
            f'<Types xmlns="{_PACKAGE}/content-types">'
            '<Default Extension="xml" ContentType="application/xml"/><Default Extension="rels" '
            'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
            f"{overrides}</Types>"
        ).encode(),
        "_rels/.rels": _relations({"officeDocument": "xl/workbook.xml"}),
        "xl/_rels/workbook.xml.rels": _relations(
            {kind: path.removeprefix("xl/") for kind, path in paths.items()}
        ),
        "xl/workbook.xml": (
            f'<workbook xmlns="{MAIN}" xmlns:r="{_RELATIONS}"><workbookPr date1904="{is_1904:d}"/>'
            "<bookViews><workbookView/></bookViews>"
            f'<sheets><sheet name="{escaped(name)}" sheetId="1" r:id="rId1"/></sheets></workbook>'
        ).encode(),
        SHEET: sheet,
        **{paths[kind]: data for kind, data in others.items()},
    }


def write_zip(stream: BinaryIO, parts: Parts) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, part in parts.items():
            entry = zipfile.ZipInfo(name)
            entry.compress_type = zipfile.ZIP_DEFLATED
            if isinstance(part, bytes):
                archive.writestr(entry, part)
                continue
            entry.file_size = part.tell()
            part.seek(0)
            with archive.open(entry, "w") as packed:
                shutil.copyfileobj(part, packed)


def _relations(paths: Mapping[str, str]) -> bytes:
    items = (
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(paths.items(), 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{"".join(items)}</Relationships>'.encode()
