"""Names of columns and of the fields inside them. A path is a column's name, then field names."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import arrays
from textmill.columns.chunks import chunks_of
from textmill.errors import UsageError, unknown

Path = tuple[str, ...]
#: Turns a name into what is compared when no name is spelt exactly like it.
Spelling = Callable[[str], str]
#: What `column=`, `into=` and the like take.
Names = str | Sequence[str] | None


def as_list(names: Any) -> list[Any]:
    return list(names) if isinstance(names, list | tuple) else [names]


def dotted(path: Path) -> str:
    return ".".join(path)


class Scope(ABC):
    """Named things with types: a frame's columns, or a struct's fields."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = list(names)

    @abstractmethod
    def type_of(self, name: str) -> pa.DataType: ...

    @staticmethod
    def of(kind: pa.DataType) -> "Scope":
        """The fields of a struct. Any other type has none."""
        return _Fields(list(kind) if pa.types.is_struct(kind) else [])

    def type_at(self, path: Path) -> pa.DataType:
        kind = self.type_of(path[0])
        for name in path[1:]:
            kind = _entry_type(kind) or kind.field(name).type
        return kind

    def match(self, name: str, spelling: Spelling = str) -> str | None:
        """The one name here that this one means."""
        found = [each for each in self.names if each == name]
        found = found or [each for each in self.names if spelling(each) == spelling(name)]
        if len(found) > 1:
            raise UsageError(
                f"The name {name!r} is ambiguous: {len(found)} columns or fields have it. Rename one."
            )
        return found[0] if found else None

    def search(self, name: str, spelling: Spelling = str, *, maps: bool = False) -> Path | None:
        """`a.b` is a struct's field (with `maps`, or a map's entry) unless something has that very name."""
        if (own := self.match(name, spelling)) is not None:
            return (own,)
        for dot in (at for at, character in enumerate(name) if character == "."):
            if (head := self.match(name[:dot], spelling)) is not None:
                kind, rest = self.type_of(head), name[dot + 1 :]
                if maps and _entry_type(kind):
                    return head, rest
                if tail := Scope.of(kind).search(rest, spelling, maps=maps):
                    return head, *tail
        return None

    def find(
        self, what: str, name: str, spelling: Spelling = str, *, maps: bool = False, private: bool = False
    ) -> Path:
        if not isinstance(name, str):
            raise UsageError(f"The name of a {what} must be a str, not {type(name).__name__}.")
        if path := self.search(name, spelling, maps=maps):
            return path
        head = self.match(name.partition(".")[0], spelling)
        fields = [] if head is None else [f"{head}.{field}" for field in Scope.of(self.type_of(head)).names]
        raise unknown(what, name, fields + self.names, private=private)


class _Fields(Scope):
    def __init__(self, fields: Sequence[pa.Field]) -> None:
        super().__init__([field.name for field in fields])
        self._fields = fields

    def type_of(self, name: str) -> pa.DataType:
        return self._fields[self.names.index(name)].type


def _entry_type(kind: pa.DataType) -> pa.DataType | None:
    """The type of a map's values. Some engines give a map as a list of entries, or of pairs."""
    if pa.types.is_map(kind):
        return kind.item_type
    if arrays.is_list(kind) and Scope.of(kind.value_type).names == ["key", "value"]:
        return kind.value_type.field("value").type
    if arrays.is_list(kind) and arrays.is_list(kind.value_type):
        return kind.value_type.value_type
    return None


def _entry(maps: pa.Array, key: str) -> pa.Array:
    """Each map's first value under this key."""
    entries, rows = arrays.from_lists(maps)
    keys, values = arrays.from_pairs(entries) if arrays.is_list(entries.type) else entries.flatten()
    hits = np.flatnonzero(arrays.to_flags(pc.equal(keys.cast(pa.large_string()), key).fill_null(False)))
    owners, firsts = np.unique(rows[hits], return_index=True)
    picks = np.full(len(maps), -1)
    picks[owners] = hits[firsts]
    return arrays.take(values, arrays.from_ints(picks, picks >= 0))


def field_at(array: pa.Array, names: Path) -> pa.Array:
    """A field, which is null wherever a struct above it is."""
    for name in names:
        if _entry_type(array.type):
            array = _entry(array, name)
        else:
            array = pc.struct_field(array, [array.type.get_field_index(name)])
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
    return field.with_type(values.type).with_nullable(field.nullable or values.null_count > 0)
