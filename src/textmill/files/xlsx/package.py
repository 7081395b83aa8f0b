"""The zip file round one sheet."""

import re
import zipfile
from collections.abc import Iterable, Mapping
from typing import BinaryIO

from textmill.files.layout import Layout
from textmill.files.xlsx.markup import escaped, unescaped

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
_SHEET = "xl/worksheets/sheet1.xml"
_PACKAGE = "http://schemas.openxmlformats.org/package/2006"
_RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_TYPE = "application/vnd.openxmlformats-officedocument"
_TYPED = re.compile(rb"""\b(name|formatCode)=("[^"]*"|'[^']*')""")

Parts = dict[str, bytes]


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


def parts_of(name: str, sheet: bytes, others: Parts, layout: Layout, *, is_1904: bool = False) -> Parts:
    """A workbook of one sheet. `others` may have the parts `styles`, `theme` and `sharedStrings`."""
    if layout.masking:
        name = name if layout.search([name]) == set() else "Sheet1"
        others = others | {
            kind: _masked(others[kind], layout) for kind in others.keys() & {"styles", "theme"}
        }
    paths = {"worksheet": _SHEET, **{kind: f"xl/{kind}.xml" for kind in others}}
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
        _SHEET: sheet,
        **{paths[kind]: data for kind, data in others.items()},
    }


def write_zip(stream: BinaryIO, parts: Parts) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        for name, part in parts.items():  # Higher levels would take longer than all the rest.
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED, compresslevel=2)


def _masked(looks: bytes, layout: Layout) -> bytes:
    """People name their styles, and type words into number formats. A name is kept only if it is searched."""
    texts = {typed: re.sub(r'["\\]', " ", unescaped(typed[1:-1])) for _, typed in _TYPED.findall(looks)}
    hidden = layout.search(list(texts.values()))

    def kept(found: re.Match[bytes]) -> bytes:
        text = texts[found[2]]
        if found[1] == b"name":
            return found[0] if hidden is not None and text not in hidden else b'name="%d"' % found.start()
        has_words = re.search(r'"[^"]*\w{3}', unescaped(found[2][1:-1]))
        return b'formatCode="General"' if has_words and text in (hidden or ()) else found[0]

    return _TYPED.sub(kept, looks)


def _relations(paths: Mapping[str, str]) -> bytes:
    items = (
        f'<Relationship Id="rId{number}" Type="{_RELATIONS}/{kind}" Target="{path}"/>'
        for number, (kind, path) in enumerate(paths.items(), 1)
    )
    return f'<Relationships xmlns="{_PACKAGE}/relationships">{"".join(items)}</Relationships>'.encode()
