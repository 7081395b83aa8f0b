"""The parts of a Parquet footer that stitching a file together needs, by their numbers in parquet.thrift."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa

from textmill.files.parquet import thrift
from textmill.files.parquet.thrift import Struct

MAGIC = b"PAR1"


class Footer:
    VERSION, SCHEMA, ROWS, GROUPS, METADATA, CREATOR, ORDERS = range(1, 8)


class Element:
    TYPE, LENGTH, REPETITION, NAME, CHILDREN, CONVERTED, SCALE, PRECISION, ID, LOGICAL = range(1, 11)


class Group:
    COLUMNS, PLAIN_BYTES, ROWS, SORTING, OFFSET, BYTES = range(1, 7)


class Column:
    FILE, OFFSET, PAGES = range(1, 4)


class Pages:
    """ColumnMetaData: one leaf's pages in one row group."""

    ENCODINGS, PATH, CODEC, VALUES, PLAIN_BYTES, BYTES, NOTES = range(2, 9)
    DATA_AT, INDEX_AT, DICTIONARY_AT, STATISTICS, ENCODING_COUNTS, BLOOM_AT, BLOOM_BYTES, SIZES = range(9, 17)
    GEOMETRY = 17


class Logical:
    STRING, MAP, LIST, ENUM, TIME, VARIANT, GEOMETRY, GEOGRAPHY = 1, 2, 3, 4, 7, 16, 17, 18


_CONTAINERS, _INTERVAL = (1, 2, 3), 21
_ANNOTATIONS = (Element.CONVERTED, Element.SCALE, Element.PRECISION, Element.LOGICAL)
_OPAQUE = {Logical.VARIANT: "variants", Logical.GEOMETRY: "geometry", Logical.GEOGRAPHY: "geography"}


class Node(NamedTuple):
    """A field of the schema, with the fields inside it."""

    element: Struct
    children: tuple["Node", ...]

    @property
    def name(self) -> str:
        return str(self.element[Element.NAME], "utf-8")

    @property
    def converted(self) -> int | None:
        return number(self.element, Element.CONVERTED)

    @property
    def logical(self) -> int | None:
        return next(iter(self.element.get(Element.LOGICAL, ())), None)

    def walk(self) -> Iterator["Node"]:
        yield self
        for child in self.children:
            yield from child.walk()

    def leaf_count(self) -> int:
        return sum(not node.children for node in self.walk())

    def opaque_kind(self) -> str | None:
        """What it holds that Arrow reads as mere bytes."""
        kinds = (
            "intervals" if node.converted == _INTERVAL else _OPAQUE.get(node.logical or 0)
            for node in self.walk()
        )
        return next(filter(None, kinds), None)

    def annotated_as(self, old: "Node") -> "Node":
        """This field as Arrow has written it, with the meanings that Arrow dropped when it read `old`."""
        by_name = {child.name: child for child in old.children}
        if len(self.children) == len(old.children) == 1:  # Writers name the inside of a list as they like.
            by_name = {self.children[0].name: old.children[0]}
        children = tuple(
            each.annotated_as(by_name[each.name]) if each.name in by_name else each for each in self.children
        )
        element = self.element
        is_alike = all(
            element.get(key) == old.element.get(key)
            for key in (Element.TYPE, Element.LENGTH)
            if key in element or key == Element.TYPE
        )
        is_plain = self.logical in (None, Logical.STRING, Logical.TIME) and self.converted not in _CONTAINERS
        if (
            is_alike
            and is_plain
            and old.converted not in _CONTAINERS
            and old.logical not in (Logical.MAP, Logical.LIST)
        ):
            element = {key: value for key, value in element.items() if key not in _ANNOTATIONS}
            element |= {key: old.element[key] for key in _ANNOTATIONS if key in old.element}
        return Node(element, children)


@dataclass(frozen=True)
class Stored:
    """A file's footer less its row groups. `schema` is what its reader gives, and `arrow` what Arrow did."""

    columns: dict[str, Node]
    footer: Struct = field(compare=False)
    schema: pa.Schema = field(compare=False)
    arrow: pa.Schema = field(compare=False)
    compression: str = field(compare=False)


class Origin(NamedTuple):
    """The row group that a chunk's rows are from, and the open file that holds it."""

    file: pa.NativeFile
    group: Struct


def number(struct: Struct, key: int) -> int | None:
    return int(struct[key].value) if key in struct else None


def long(value: int) -> thrift.Number:
    return thrift.Number(thrift.I64, value)


def structs(values: list[Struct]) -> thrift.Items:
    return thrift.Items(thrift.STRUCT, values)


def read_footer(file: pa.NativeFile) -> Struct:
    end = file.size() - 4 - len(MAGIC)
    size = int.from_bytes(file.read_at(4, end), "little")
    return thrift.decode(file.read_at(size, end - size))


def columns_of(footer: Struct) -> dict[str, Node]:
    elements = iter(footer[Footer.SCHEMA].values)

    def node() -> Node:
        element = next(elements)
        return Node(element, tuple(node() for _ in range(number(element, Element.CHILDREN) or 0)))

    return {child.name: child for child in node().children}


def by_column(columns: dict[str, Node], leaves: list[Struct]) -> dict[str, list[Struct]]:
    """A list that has an item for each leaf, shared out among the columns."""
    rest = iter(leaves)
    return {name: [next(rest) for _ in range(node.leaf_count())] for name, node in columns.items()}


def start_of(pages: Struct) -> int:
    """Some writers give 0 for a page that does not exist."""
    return min(filter(None, (number(pages, Pages.DATA_AT), number(pages, Pages.DICTIONARY_AT))), default=0)
