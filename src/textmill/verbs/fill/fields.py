"""What each placeholder stands for: a column, a struct's field or a map's key, perhaps with a format."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Strings, arrays
from textmill.columns.formatting import OWN_FORMS, extension_name
from textmill.columns.paths import Path, Spelling, dotted, entry_type
from textmill.matching.matches import Aim, Matches
from textmill.matching.placeholders import Placeholders
from textmill.verbs.fill import formats
from textmill.verbs.fill.formats import Format


class Rules(NamedTuple):
    """The options of one call."""

    #: The columns that templates may name.
    names: Sequence[str]
    syntax: str
    formats: Mapping[str, str]
    on_missing: str
    #: By column or field; the key "" is for all others.
    nulls: Mapping[str, str]
    timezone: str | None
    reads_text: bool
    #: None if a placeholder must spell its column's name exactly.
    spelling: Spelling | None

    def null_for(self, path: Path) -> str | None:
        names = (dotted(path[:depth]) for depth in range(len(path), -1, -1))
        return next((self.nulls[name] for name in names if name in self.nulls), None)

    def format(self, specification: str, name: str) -> Format:
        return Format(specification, name, self.timezone, self.reads_text)


class Field(NamedTuple):
    """What a placeholder reads."""

    #: One of the rules' names, then fields and keys.
    path: Path
    kind: pa.DataType
    format: Format | None
    #: The placeholder, if it is one that `Placeholders` does not know by heart.
    written: str = ""


class Fields:
    """All that templates can name, given the types of the columns. One with no type has no fields."""

    def __init__(self, rules: Rules, types: Mapping[str, pa.DataType]) -> None:
        self._rules = rules
        found = [each for name in rules.names for each in _paths((name,), types.get(name, pa.null()))]
        # Of equal names, that with the shortest path is last, and wins.
        self._known = {
            dotted(path): self._field(path, kind, "")
            for path, kind in sorted(found, key=lambda each: -len(each[0]))
        }
        self._spelling = rules.spelling or str
        self._by_spelling = {self._spelling(name): field for name, field in self._known.items()}
        self._longest = max(map(len, self._known), default=0)
        self._placeholders = self._finder_of(self._known)

    def _field(self, path: Path, kind: pa.DataType, specification: str, written: str = "") -> Field:
        name = dotted(path)
        specification = specification or self._rules.formats.get(name, "")
        return Field(path, kind, self._rules.format(specification, name) if specification else None, written)

    def _finder_of(self, known: Mapping[str, Field]) -> Placeholders:
        return Placeholders(
            list(known), [_has_parts(each.kind) for each in known.values()], self._rules.syntax
        )

    def find(self, text: Strings) -> tuple[Matches, list[Field]]:
        """The placeholders, and what their ids stand for. Ids may also be UNKNOWN and ESCAPE."""
        known, placeholders = self._known, self._placeholders
        if spellings := self._other_spellings(text):
            known = known | spellings
            placeholders = self._finder_of(known)
        found, fields = placeholders.find(text), list(known.values())
        if len(found) and (is_other := found.ids == kernels.placeholders.UNKNOWN).any():
            self._resolve(text, found, np.flatnonzero(is_other), fields)
        return found, fields

    def _other_spellings(self, text: Strings) -> dict[str, Field]:
        """Those after a bare `%`, where only the name itself says where a placeholder ends."""
        if self._rules.spelling is None or self._rules.syntax != "%name" or not self._known:
            return {}
        from textmill.finders.keywords import keywords

        names = {"%" + name.strip() for name in self._known if name.strip()}
        found = keywords(sorted(names), ignore_case=True, whole_words=False).find(text, Aim.FINAL)
        spelt = (each[1:] for each in _distinct(found.slices(text).gather())[0])
        return {each: field for each in spelt if each not in self._known and (field := self._named(each))}

    def _resolve(self, text: Strings, found: Matches, others: arrays.Ints, fields: list[Field]) -> None:
        """Read each distinct placeholder that the kernel did not know, and add its field if it has one."""
        written, choices = _distinct(found.take(others).slices(text).gather())
        ids, unused = np.full(len(written), kernels.placeholders.UNKNOWN), arrays.zeros(len(written))
        for index, placeholder in enumerate(written):
            if field := self._read(placeholder):
                ids[index], unused[index] = len(fields), len(placeholder[len(field.written) :].encode())
                fields.append(field)
        found.ids[others] = ids[choices]
        found.ends[others] -= unused[choices]

    def _read(self, placeholder: str) -> Field | None:
        if not placeholder.endswith("}"):
            place = self._locate(placeholder[1:], is_bare=True)
            return place and self._field(place[0], place[1], "", placeholder[: len(placeholder) - place[2]])
        inside = placeholder.lstrip("%$").strip("{}").strip(" ")
        if field := self._named(inside):
            return field._replace(written=placeholder)
        colons = [at for at in range(min(len(inside), self._longest + 1)) if inside[at] == ":"]
        for colon in [*reversed(colons), len(inside.partition(":")[0])]:
            name, specification = inside[:colon].rstrip(" "), inside[colon + 1 :]
            if (not specification or formats.is_format(specification)) and (place := self._locate(name)):
                return self._field(place[0], place[1], specification, placeholder)
        return None

    def _named(self, name: str) -> Field | None:
        return self._known.get(name) or self._by_spelling.get(self._spelling(name))

    def _locate(self, name: str, is_bare: bool = False) -> tuple[Path, pa.DataType, int] | None:
        """The path and type that a dotted name leads to, and how many of its characters are left over.

        After a bare `%`, a dot that follows a plain value ends the sentence. In braces, it is in the key.
        """
        cuts = [len(name), *(at for at in range(min(len(name) - 1, self._longest), 0, -1) if name[at] == ".")]
        cut, field = next(((at, each) for at in cuts if (each := self._named(name[:at]))), (0, None))
        if field is None:
            return None
        path, kind, rest = field.path, field.kind, name[cut:]
        if pa.types.is_null(kind) and not is_bare:  # Its values are all null, or their type is not known yet.
            return path, kind, 0
        while rest and _has_parts(kind):
            step = rest[1:].partition(".")[0]
            if (inner := entry_type(arrays.value_type(kind))) is not None:
                step = step if is_bare or _has_parts(inner) else rest[1:]
            elif (inner := dict(_members(kind)).get(step)) is None:
                return None
            path, kind, rest = (*path, step), inner, rest[1 + len(step) :]
        return (path, kind, len(rest)) if is_bare or not rest else None


def _members(kind: pa.DataType) -> list[tuple[str, pa.DataType]]:
    """A struct's fields; of several with one name, none."""
    if not (_has_parts(kind) and pa.types.is_struct(plain := arrays.value_type(kind))):
        return []
    return [
        (field.name, field.type) for field in plain if field.name and plain.get_field_index(field.name) >= 0
    ]


def _paths(path: Path, kind: pa.DataType) -> Iterator[tuple[Path, pa.DataType]]:
    yield path, kind
    for name, inner in _members(kind):
        yield from _paths((*path, name), inner)


def _has_parts(kind: pa.DataType) -> bool:
    """Whether a dot after such a value is an attempt to read a part of it."""
    plain = arrays.value_type(kind)
    if not plain.num_fields:
        return bool(pa.types.is_struct(plain))
    is_nested = pa.types.is_nested(plain.value_type if arrays.is_list(plain) else plain)
    return is_nested and extension_name(kind) not in OWN_FORMS


def _distinct(texts: Strings) -> tuple[list[str], arrays.Ints]:
    """Each text once, and every row's place among those."""
    firsts = texts.index()[1]
    is_first = firsts == np.arange(len(texts))
    cells = texts.take(np.flatnonzero(is_first)).to_arrow(pa.large_binary()).to_pylist()
    return [cell.decode(errors="replace") for cell in cells], (is_first.cumsum() - 1)[firsts]
