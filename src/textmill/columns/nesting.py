"""A nested array as a tree with its texts at the tips, which can be built again round new texts.

Whatever is not selected is handed back as it came. Text that lies under a null is no leaf's text, and
is not written back.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa

from textmill.columns import arrays, containers
from textmill.columns.arrays import Flags, Ints
from textmill.columns.paths import Each, Path, retyped
from textmill.columns.strings import Strings, is_text, writable


class Field(NamedTuple):
    place: int
    name: str


@dataclass(repr=False)
class Items:
    """The items of row `r` are those from `bounds[r]` up to `bounds[r + 1]`."""

    bounds: Ints
    #: Each item's path inside its row, where that is not its index.
    paths: pa.Array | None = None
    #: What each item is called, if it is a map's value or has a path.
    keys: pa.Array | None = None

    def rows_of(self, items: Ints) -> Ints:
        return np.searchsorted(self.bounds, items, "right") - 1


#: The way from a column down to some of its texts.
Route: TypeAlias = tuple[Field | Items, ...]


@dataclass(repr=False)
class Tip:
    array: pa.Array
    route: Route
    #: Which rows have no null above them; None if all.
    present: Flags | None
    #: False for text of an extension type that was not named.
    is_writable: bool

    def text(self) -> Strings:
        return Strings.from_arrow(self.array).only(self.present)

    def names(self, column: str, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, Ints]]:
        """The wanted ones among the nearest names above the texts, each with its rows."""
        passed: list[Items] = []
        for step in (*reversed(self.route), Field(0, column)):
            if isinstance(step, Field):
                yield from [(step.name, np.arange(len(self.array)))] if is_wanted(step.name) else []
                return
            if step.keys is not None:
                keys, rows = Strings.from_arrow(step.keys), np.arange(len(self.array))
                for items in passed:
                    rows = items.rows_of(rows)
                groups = keys.index()[1][rows]
                order, bounds = arrays.sort_by_group(groups, len(keys))
                distinct = np.flatnonzero(np.diff(bounds))
                for group, key in zip(distinct.tolist(), keys.take(distinct).to_list(), strict=True):
                    if is_wanted(key or column):
                        yield key or column, order[bounds[group] : bounds[group + 1]]
                return
            passed.append(step)

    def tips(self) -> Iterator[Tip]:
        yield self

    def rebuilt(self, texts: Iterator[Strings], text_type: pa.DataType | None) -> pa.Array:
        text, kind = next(texts), self.array.type
        if not self.is_writable:
            return self.array
        if self.present is not None and text.valid is not None:
            # A null above is no reason for one here, where none may be allowed.
            own = arrays.valid_rows(self.array)
            valid = np.where(self.present, text.valid, True if own is None else own)
            text = Strings(text.data, text.offsets, None if valid.all() else valid)
        if isinstance(kind, pa.BaseExtensionType):
            return kind.wrap_array(text.to_arrow(writable(kind.storage_type)).cast(kind.storage_type))
        return text.to_arrow(text_type or writable(kind))


@dataclass(repr=False)
class _Struct:
    array: pa.StructArray
    children: dict[int, Tree]

    def tips(self) -> Iterator[Tip]:
        return (tip for child in self.children.values() for tip in child.tips())

    def rebuilt(self, texts: Iterator[Strings], text_type: pa.DataType | None) -> pa.Array:
        array, fields = self.array, list(self.array.type)
        children = [array.field(place) for place in range(len(fields))]
        for place, child in self.children.items():
            children[place] = child.rebuilt(texts, text_type)
            fields[place] = retyped(fields[place], children[place])
        nulls = array.is_null() if array.null_count else None
        return pa.StructArray.from_arrays(children, fields=fields, mask=nulls)


@dataclass(repr=False)
class _List:
    """A list of any layout, or a map."""

    array: pa.Array
    bounds: Ints
    child: Tree

    def tips(self) -> Iterator[Tip]:
        return self.child.tips()

    def rebuilt(self, texts: Iterator[Strings], text_type: pa.DataType | None) -> pa.Array:
        items = self.child.rebuilt(texts, text_type)
        return arrays.lists_like(self.array, self.bounds, retyped(self.array.type.field(0), items), items)


@dataclass(repr=False)
class _Extension:
    kind: pa.BaseExtensionType
    child: Tree

    def tips(self) -> Iterator[Tip]:
        return self.child.tips()

    def rebuilt(self, texts: Iterator[Strings], text_type: pa.DataType | None) -> pa.Array:
        return self.kind.wrap_array(self.child.rebuilt(texts, None).cast(self.kind.storage_type))


Tree: TypeAlias = Tip | _Struct | _List | _Extension


def tree_of(array: pa.Array, paths: Sequence[Path], named: bool) -> Tree | None:
    """The texts at or under `paths`; None if there are none. `named` is false if nobody chose the column."""
    if containers.is_stand_in(array.type):
        items, bounds = arrays.items_of(array)
        route = (Items(bounds, items.field(0), items.field(2)),)
        return _List(array, bounds, _Struct(items, {1: Tip(items.field(1), route, None, True)}))
    return _tree(array, paths, (), None, named, True)


def _tree(
    array: pa.Array,
    paths: Sequence[Path],
    route: Route,
    present: Flags | None,
    named: bool,
    is_writable: bool,
) -> Tree | None:
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        is_writable = is_writable and named
    if is_text(kind):
        return Tip(array, route, present, is_writable) if () in paths and not pa.types.is_null(kind) else None
    if isinstance(kind, pa.BaseExtensionType):
        inside = _tree(array.storage, paths, route, present, named, is_writable)
        return inside and _Extension(kind, inside)
    if not pa.types.is_nested(arrays.value_type(kind)):
        return None

    array = arrays.decoded(array)
    present = arrays.all_valid(present, arrays.valid_rows(array))

    def below(step: str | Each) -> tuple[list[Path], bool]:
        """The paths that go on through this step, and whether what they lead to there was named."""
        onward = [path[1:] for path in paths if path[:1] == (step,)]
        return onward + [()] * (() in paths), bool(onward)

    if pa.types.is_struct(array.type):
        children = {}
        for place, field in enumerate(array.type):
            onward, is_named = below(field.name)
            longer = (*route, Field(place, field.name))
            if onward and (
                child := _tree(array.field(place), onward, longer, present, is_named, is_writable)
            ):
                children[place] = child
        return _Struct(array, children) if children else None

    if not (pa.types.is_map(array.type) or arrays.is_list(array.type)):
        return None
    items, bounds = arrays.items_of(array)
    if present is not None:
        sizes = np.diff(bounds)
        present = np.repeat(present, sizes) if sizes[~present].any() else None
    onward, is_named = below(Each())
    is_map = pa.types.is_map(array.type)
    keys = items.field(0) if is_map and is_text(array.type.key_type) else None
    child = _tree(
        items.field(1) if is_map else items,
        onward,
        (*route, Items(bounds, keys=keys)),
        present,
        is_named,
        is_writable,
    )
    return child and _List(array, bounds, _Struct(items, {1: child}) if is_map else child)


def holds_text(kind: pa.DataType) -> bool:
    """Whether there is text in this type, at any depth. A map's keys do not count."""
    kind = arrays.value_type(kind)
    if pa.types.is_struct(kind) or pa.types.is_union(kind):
        return any(holds_text(field.type) for field in kind)
    if (item := arrays.item_type(kind)) is not None:
        return holds_text(item)
    return is_text(kind) and not pa.types.is_null(kind)


def has_text_in_a_union(kind: pa.DataType) -> bool:
    """Such text is in no tree."""
    kind = arrays.value_type(kind)
    if pa.types.is_union(kind):
        return holds_text(kind)
    return any(has_text_in_a_union(kind.field(place).type) for place in range(kind.num_fields))


def may_hold_text(kind: pa.DataType) -> bool:
    """Lists that are all empty or null do not say what they would hold."""
    while (item := arrays.item_type(kind)) is not None:
        kind = item
    return pa.types.is_null(kind) or holds_text(kind)
