"""Names of columns and of the fields inside them. A path is a column's name, then field names."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.arrays import chunks_of
from textmill.errors import UsageError, unknown

Path = tuple[str, ...]
#: Turns a name into what is compared when no name is spelt exactly like it.
Spelling = Callable[[str], str]
#: What `column=`, `into=` and the like take.
Names = str | Sequence[str] | None


class Each(str):
    """The step of a path that stands for each item of a list, or each value of a map."""

    def __new__(cls, written: str = "[]") -> "Each":
        return super().__new__(cls, written)


def as_list(names: Any) -> list[Any]:
    return list(names) if isinstance(names, list | tuple) else [names]


def dotted(path: Path) -> str:
    """The path as users write it: `messages[].content`."""
    return "".join(step if isinstance(step, Each) or not at else f".{step}" for at, step in enumerate(path))


def outer_part(path: Path) -> Path:
    """As far as it leads through structs alone, and so to one value in each row."""
    return tuple(takewhile(lambda step: not isinstance(step, Each), path))


class Scope(ABC):
    """Named things with types: a frame's columns, or a struct's fields."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)
        #: The places of the names, by how each spelling sees them.
        self._places: dict[Spelling, dict[str, list[int]]] = {}

    @abstractmethod
    def type_of(self, name: str) -> pa.DataType: ...

    @staticmethod
    def of(kind: pa.DataType) -> "Scope":
        """The fields of a struct. Any other type has none."""
        kind = arrays.value_type(kind)
        return _Fields(list(kind) if pa.types.is_struct(kind) else [])

    def type_at(self, path: Path) -> pa.DataType:
        kind = self.type_of(path[0])
        for name in path[1:]:
            inner = arrays.item_type(kind) if isinstance(name, Each) else entry_type(kind)
            kind = arrays.value_type(kind).field(name).type if inner is None else inner
        return kind

    def place_of(self, name: str) -> int:
        return self._places_of(name, str)[0]

    def _places_of(self, name: str, spelling: Spelling) -> list[int]:
        if spelling not in self._places:
            places: dict[str, list[int]] = {}
            for place, each in enumerate(self.names):
                places.setdefault(spelling(each), []).append(place)
            self._places[spelling] = places
        return self._places[spelling].get(spelling(name), [])

    def match(self, name: str, spelling: Spelling = str) -> str | None:
        """The one name here that this one means."""
        found = self._places_of(name, str) or self._places_of(name, spelling)
        if len(found) > 1:
            raise UsageError(
                f"The name {name!r} is ambiguous: {len(found)} columns or fields have it. Rename one."
            )
        return self.names[found[0]] if found else None

    def search(self, name: str, spelling: Spelling = str, *, maps: bool = False) -> Path | None:
        """The path that a name means, unless something has that very name.

        `a.b` is a struct's field (with `maps`, or a map's entry), and `a[]` each item of a list or a map.
        """
        if (own := self.match(name, spelling)) is not None:
            return (own,)
        for cut in (at for at, character in enumerate(name) if character in ".["):
            head = self.match(name[:cut], spelling)
            if head is not None and (tail := _search_inside(self.type_of(head), name[cut:], spelling, maps)):
                return head, *tail
        return None

    def find(
        self, what: str, name: str, spelling: Spelling = str, *, maps: bool = False, private: bool = False
    ) -> Path:
        if not isinstance(name, str):
            raise UsageError(f"The name of a {what} must be a str, not {type(name).__name__}.")
        if path := self.search(name, spelling, maps=maps):
            return path
        cuts = (at for at in range(len(name), 0, -1) if name[at : at + 1] in (".", "["))
        nearest = next(filter(None, (self.search(name[:cut], spelling) for cut in cuts)), None)
        inside = (
            [] if nearest is None else [dotted((*nearest, *path)) for path in _ways_in(self.type_at(nearest))]
        )
        raise unknown(what, name, inside + self.names, private=private)


def _search_inside(kind: pa.DataType, rest: str, spelling: Spelling, maps: bool) -> Path | None:
    steps: list[str] = []
    while rest.startswith("[]") and (item := arrays.item_type(kind)) is not None:
        steps, kind, rest = [*steps, Each()], item, rest[2:]
    if not rest.startswith("."):
        return None if rest else tuple(steps)
    tail = (
        (rest[1:],)
        if maps and entry_type(kind) is not None
        else Scope.of(kind).search(rest[1:], spelling, maps=maps)
    )
    return tail and (*steps, *tail)


def _ways_in(kind: pa.DataType) -> list[Path]:
    if (item := arrays.item_type(kind)) is not None:
        return [(Each(), *path) for path in _ways_in(item) or [()]]
    return [(name,) for name in Scope.of(kind).names]


class _Fields(Scope):
    def __init__(self, fields: Sequence[pa.Field]) -> None:
        super().__init__([field.name for field in fields])
        self._fields = fields

    def type_of(self, name: str) -> pa.DataType:
        return self._fields[self.place_of(name)].type


def entry_type(kind: pa.DataType) -> pa.DataType | None:
    """The type of a map's values. Some engines give a map as a list of entries, or of pairs."""
    if pa.types.is_map(kind):
        return kind.item_type
    if arrays.is_list(kind) and Scope.of(kind.value_type).names == ["key", "value"]:
        return kind.value_type.field("value").type
    if arrays.is_list(kind) and arrays.is_list(kind.value_type):
        return kind.value_type.value_type
    return None


def entries_of(maps: pa.Array) -> tuple[pa.Array, pa.Array, arrays.Ints]:
    """The key, the value and the row of each entry."""
    entries, rows = arrays.from_lists(maps)
    keys, values = arrays.from_pairs(entries) if arrays.is_list(entries.type) else entries.flatten()
    return keys, values, rows


def _entry(maps: pa.Array, key: str) -> pa.Array:
    """Each map's first value under this key."""
    import pyarrow.compute as pc

    keys, values, rows = entries_of(maps)
    hits = np.flatnonzero(arrays.to_flags(pc.equal(keys.cast(pa.large_string()), key).fill_null(False)))
    owners, firsts = np.unique(rows[hits], return_index=True)
    picks = np.full(len(maps), -1)
    picks[owners] = hits[firsts]
    return arrays.take(values, arrays.from_ints(picks, picks >= 0))


def field_at(array: pa.Array, names: Path) -> pa.Array:
    """A field, which is null wherever a struct above it is."""
    for name in names:
        if entry_type(array.type) is not None:
            array = _entry(array, name)
        else:
            array = arrays.decoded(array).flatten()[arrays.value_type(array.type).get_field_index(name)]
    return array


def column_at(column: pa.ChunkedArray, names: Path) -> pa.ChunkedArray:
    if not names:
        return column
    return pa.chunked_array([field_at(chunk, names) for chunk in chunks_of(column)])


def with_field(struct: pa.StructArray, names: Path, values: pa.Array) -> pa.StructArray:
    """The struct with one field, at any depth, replaced or added."""
    fields, children = list(struct.type), struct.flatten()
    index = struct.type.get_field_index(names[0])
    child = with_field(children[index], names[1:], values) if names[1:] else values
    if index < 0:
        fields, children = [*fields, pa.field(names[0], child.type)], [*children, child]
    else:
        fields[index], children[index] = retyped(fields[index], child), child
    return pa.StructArray.from_arrays(children, fields=fields, mask=struct.is_null())


def retyped(field: pa.Field, values: pa.Array | pa.ChunkedArray) -> pa.Field:
    """The field for new values. Polars' note of the old categories goes: it holds their text."""
    kept = {key: value for key, value in (field.metadata or {}).items() if not key.startswith(b"_PL_")}
    return pa.field(field.name, values.type, field.nullable or values.null_count > 0, kept or None)
