"""The XML of a sheet, read and written as bytes.

No library gives a cell's number format at speed, and a tree of elements costs five times as much as these
patterns. They can be simple because `normalised` has an XML parser deal with all the rarer spellings.
"""

import math
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any
from xml.etree.ElementTree import canonicalize
from xml.parsers import expat

from textmill.errors import RowError
from textmill.files.values import cell_text

#: A cell's column letters, its other attributes, its formula, and then its value or else what else it holds.
CELL = re.compile(
    rb'<c\b(?: r="([A-Z]+)\d+")?([^>/]*+)(?:/>|>\s*+(<f\b[^>]*?(?:/>|>[^<]*+</f>))?'
    rb"(?:<v>([^<]*+)</v></c>|(.*?)</c\s*>))",
    re.S,
)
_ROW = re.compile(rb'<(?:row\b((?: r="(\d+)")?[^>/]*+)/?|/sheetData\s*)>')
_ROOT = re.compile(rb"<(\w+:)?\w+")
_ATTRIBUTE = re.compile(rb"""([\w:]+)\s*=\s*["']([^"']*)""")
_TEXT = re.compile(rb"<rPh\b.*?</rPh>|<[tv]\b[^>]*+>([^<]*+)", re.S)  # A phonetic guide is not shown.
_NOT_UTF8 = re.compile(rb"""\xff\xfe|\xfe\xff|<\?xml[^>]*encoding=["'](?!utf-8)""", re.I)
_REFERENCE = re.compile(r"&(?:#x(\w+)|#(\d+)|(\w+));|_x(?![dD][89a-fA-F])([0-9a-fA-F]{4})_")
_ENTITIES = {"amp": "&", "lt": "<", "gt": ">", "quot": '"', "apos": "'"}
# What XML cannot hold, and an underscore that would be taken for the escape of such a character.
_NEEDS_ESCAPE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4}_)")
_MARKUP = re.compile('[&<>"\t\r\n]')
_MOST_CHARACTERS = 32_767


def normalised(xml: bytes) -> bytes:
    """The same document in UTF-8, with no comments, no CDATA, and no prefix on its own tags."""
    if _NOT_UTF8.match(xml) or b"<!" in xml:
        xml = canonicalize(xml).encode()
    else:
        expat.ParserCreate().Parse(xml, True)
        xml = xml.replace(b"\r\n", b"\n") if b"\r" in xml else xml
    if (root := _ROOT.search(xml)) and (prefix := root[1]):
        xml = xml.replace(b"<" + prefix, b"<").replace(b"</" + prefix, b"</")
        if b"xmlns=" not in xml[: xml.index(b">", root.start())]:
            xml = re.sub(rb"xmlns:%b(=\S+?[\"'])" % prefix[:-1], rb"\g<0> xmlns\1", xml, count=1)
    return xml


def rows_in(sheet: bytes) -> Iterator[tuple[int, re.Match[bytes], int]]:
    """Each row's number, its opening tag, and where the row ends."""
    number, tags = 0, _ROW.finditer(sheet)
    tag = next(tags, None)
    for following in tags:
        assert tag is not None
        if tag[1] is None:
            return
        previous, number = number, int(tag[2] or attributes(tag[1]).get(b"r", number + 1))
        if number <= previous:
            raise ValueError("the rows are out of order")
        yield number, tag, following.start()
        tag = following


def attributes(xml: bytes) -> dict[bytes, bytes]:
    return dict(_ATTRIBUTE.findall(xml))


def column_after(previous: int, name: bytes, others: bytes) -> int:
    """A cell's column, counted from 0. It need not say, or may say so among its other attributes."""
    name = name or attributes(others).get(b"r", b"").rstrip(b"0123456789").upper()
    return column_of(name) if name else previous + 1


@lru_cache(1 << 14)
def column_of(name: bytes) -> int:
    return sum((letter - ord("A") + 1) * int(26**at) for at, letter in enumerate(reversed(name))) - 1


@cache
def letters(column: int) -> str:
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def text_in(xml: bytes) -> bytes:
    """What a value holds, or all the runs of a text."""
    return b"".join(_TEXT.findall(xml))


def unescaped(xml: bytes) -> str:
    text = xml.decode()
    return _REFERENCE.sub(_character, text) if "&" in text or "_x" in text else text


def _character(found: re.Match[str]) -> str:
    hexadecimal, decimal, name, escape = found.groups()
    return _ENTITIES[name] if name else chr(int(decimal) if decimal else int(hexadecimal or escape, 16))


def escaped(text: str) -> str:
    """For an element's text or an attribute's value."""
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", text)


def cell_xml(column: int, row: int, style: int, value: Any) -> str:
    """Text is always text, and so is a number that a sheet would round."""
    start = f'<c r="{letters(column)}{row}" s="{style}"'
    if value is None:
        return f"{start}/>"
    if isinstance(value, bool):
        return f'{start} t="b"><v>{value:d}</v></c>'
    if (type(value) is int and abs(value) < 10**15) or (type(value) is float and math.isfinite(value)):
        return f"{start}><v>{value!r}</v></c>"
    text = str(value) if isinstance(value, float) else cell_text(value) or ""
    return f'{start} t="inlineStr"><is><t xml:space="preserve">{escaped(text)}</t></is></c>'


def check_fits(value: object, row: int) -> None:
    is_long = isinstance(value, str) and len(value) > _MOST_CHARACTERS // 2
    if is_long and len(str(value).encode("utf-16-le")) // 2 > _MOST_CHARACTERS:
        raise RowError(f"a text is over the {_MOST_CHARACTERS:,} characters that a cell holds", row)
