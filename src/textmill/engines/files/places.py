"""Where a name leads in records whose shapes differ from row to row.

No schema says which keys there are, so a name is matched against each object: `m.t` reaches both
`{"m": {"t": ...}}` and `{"m.t": ...}`, and `text` reaches `Text` in an object that has no `text`.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator
from operator import getitem
from typing import Any, NamedTuple

import pyarrow as pa

from textmill.errors import RowError
from textmill.files.header import fold
from textmill.files.records import RecordChunk

#: The name that leads to every value.
EVERYTHING = "[]"
#: The parsed values of each key. Names that are rewritten together share them, or one would undo another.
Parsed = dict[str, list[Any]]
_CUTS = re.compile(r"(?=\.|\[\])|$")
_CONTAINERS = {dict, list}


class _Route(dict[str, "tuple[str, _Route | None] | None"]):
    """The rest of a name. It maps a key that it leads through to that key as typed, and the route onward."""

    def __init__(self, rest: str) -> None:
        self.takes_each = rest.startswith("[]")
        self.each = _route(rest[2:]) if self.takes_each else self
        cuts = (found.start() for found in _CUTS.finditer(rest, 1))
        self._ways = {} if self.takes_each else {fold(rest[1:cut]): (rest[1:cut], rest[cut:]) for cut in cuts}

    def __missing__(self, key: str) -> "tuple[str, _Route | None] | None":
        way = self._ways.get(fold(key))
        self[key] = (key, self.each) if self.takes_each else way and (way[0], _route(way[1]))
        return self[key]


def _route(rest: str) -> _Route | None:
    return _Route(rest) if rest else None


class _Cells(NamedTuple):
    """The parsed values of one key, the rows that have it, and the index of their first place."""

    key: str
    rows: list[int]
    cells: list[Any]
    first: int


class Places:
    """The place `i` is `holders[i][keys[i]]`, in a parsed copy of part of the row `rows[i]`.

    With `deep`, a list or an object that has items gives way to their places. With `strict`, a plain
    value where the name goes on is an error, since it could hold the text unseen.
    """

    def __init__(
        self,
        chunk: RecordChunk,
        name: str,
        parsed: Parsed | None = None,
        *,
        deep: bool = False,
        strict: bool = False,
    ) -> None:
        self._chunk, self._name, self._deep = chunk, name, deep
        self.rows: list[int] = []
        self.holders: list[Any] = []
        self.keys: list[Any] = []
        self._columns: list[_Cells] = []
        #: The key of each list or object that `deep` has entered, and a row that has it.
        self._outer_keys: dict[Any, int] = {}
        #: The nearest key above each list, by the list's id.
        self._list_keys: dict[int, str] = {}
        parsed, start = {} if parsed is None else parsed, _Route(name if name == EVERYTHING else f".{name}")
        ways = {key: way for key in chunk.names() if (way := start[key])}
        self._strict = strict and all(route is not None for _, route in ways.values())
        for key, rows in chunk.rows_with(ways).items():
            if key not in parsed:
                parsed[key] = chunk.cells((key,), exact=True, rows=rows)
            cells, (typed, route) = parsed[key], ways[key]
            self._columns.append(_Cells(key, rows, cells, len(self.rows)))
            self._list_keys[id(cells)] = key
            if key == typed and route is None and not (deep and _CONTAINERS.intersection(map(type, cells))):
                self.rows += rows
                self.holders += [cells] * len(rows)
                self.keys += range(len(rows))
                continue
            for at, self._row in enumerate(rows):
                if key == typed or typed not in chunk.records[self._row]:
                    self._follow(cells, at, route)
                    self.rows += [self._row] * (len(self.keys) - len(self.rows))

    def _follow(self, holder: Any, key: Any, route: _Route | None) -> None:
        value = holder[key]
        kind = type(value)
        if kind is list:
            self._list_keys[id(value)] = key if type(key) is str else self._list_keys[id(holder)]
        if kind not in _CONTAINERS or not value or (route is None and not self._deep):
            if route is None or (kind in _CONTAINERS and route.takes_each):
                self.holders.append(holder)
                self.keys.append(key)
            elif self._strict and value is not None and kind not in _CONTAINERS:
                problem = (
                    f"{self._name!r} meets a plain value here. Name the part before it, to search it all"
                )
                raise RowError(problem, self._row)
        elif route is None:
            self._outer_keys[key] = self._row
            for inner in value if kind is dict else range(len(value)):
                self._follow(value, inner, None)
        elif kind is list:
            for index in range(len(value)):
                self._follow(value, index, route.each)
        else:
            for inner in value:
                if (way := route[inner]) and (inner == way[0] or way[0] not in value):
                    self._follow(value, inner, way[1])

    @property
    def is_flat(self) -> bool:
        """Whether a place is a row."""
        return self.rows == list(range(len(self._chunk)))

    def values(self) -> list[Any]:
        return list(map(getitem, self.holders, self.keys))

    def nearest_keys(self) -> list[str]:
        """Each place's key, or for an item of a list, the list's."""
        above = self._list_keys
        pairs = zip(self.holders, self.keys, strict=True)
        return [key if type(key) is str else above[id(holder)] for holder, key in pairs]

    def keys_met(self) -> dict[str, int]:
        """The objects' keys that `EVERYTHING` has led through, each with a row that has it."""
        met = self._outer_keys | dict(zip(self.keys, self.rows, strict=True))
        met |= {each.key: each.rows[0] for each in self._columns}
        return {key: row for key, row in met.items() if type(key) is str}

    def by_row(self) -> list[Any]:
        """Each row's first value."""
        values = self.values()
        if self.is_flat:
            return values
        first = dict(zip(reversed(self.rows), reversed(values), strict=True))
        return list(map(first.get, range(len(self._chunk))))

    def write(self, places: list[int], values: list[Any], *, everywhere: bool = False) -> None:
        """Sets places, which are in order, in the copies and in the records.

        With `everywhere`, every list and object is written anew. One that had a key twice was parsed
        to the last value alone, and the other must not pass unsearched.
        """
        records, bounds = self._chunk.records, [each.first for each in self._columns[1:]] + [len(self.rows)]
        for (key, rows, cells, first), end in zip(self._columns, bounds, strict=False):
            own = slice(bisect_left(places, first), bisect_left(places, end))
            if places[own] and key not in self._chunk.before:
                texts = {row: cell for row, cell in zip(rows, cells, strict=True) if type(cell) is str}
                before = pa.array(list(map(texts.get, range(len(records)))), pa.string())
                self._chunk.before[key] = pa.chunked_array([before])
            for place, value in zip(places[own], values[own], strict=True):
                self.holders[place][self.keys[place]] = value
            changed = set(map(self.rows.__getitem__, places[own]))
            for row, cell in zip(rows, cells, strict=True) if changed or everywhere else ():
                if row in changed or (everywhere and type(cell) in _CONTAINERS):
                    records[row][key] = cell

    def paths(self, places: list[int]) -> list[str]:
        """As in `messages[2].content`."""
        firsts, known = [each.first for each in self._columns], {}
        for place in places:
            if (id(self.holders[place]), self.keys[place]) not in known:
                key, rows, cells, _ = self._columns[bisect_left(firsts, place + 1) - 1]
                inside = paths_in(cells, bisect_left(rows, self.rows[place]), key)
                known.update({(id(holder), inner): path for holder, inner, path in inside})
        return [known[id(self.holders[place]), self.keys[place]] for place in places]


def paths_in(holder: Any, key: Any, path: str) -> Iterator[tuple[Any, Any, str]]:
    """The holder, key and path of every plain value at or inside `holder[key]`."""
    value = holder[key]
    if type(value) not in _CONTAINERS or not value:
        yield holder, key, path
    elif isinstance(value, list):
        for index in range(len(value)):
            yield from paths_in(value, index, f"{path}[{index}]")
    else:
        for inner in value:
            yield from paths_in(value, inner, f"{path}.{inner}")
