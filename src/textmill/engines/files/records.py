"""The frame for JSON objects and the rows of a sheet, whose cells each have a type of their own.

To a verb, every name that leads somewhere is a column of text, however deep it goes.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, compress, pairwise
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa
from msgspec import Raw

from textmill.columns import Flags, Ints, Strings, arrays
from textmill.columns.leaves import Leaves, Nested
from textmill.columns.paths import Path, Spelling, dotted
from textmill.engines.files.frames import ChunkFrame, differing, spans_in
from textmill.engines.files.places import EVERYTHING, Parsed, Places
from textmill.errors import RowError, unknown
from textmill.files.header import fold
from textmill.files.records import texts_of
from textmill.files.values import cell_text, cell_value
from textmill.jobs import runner
from textmill.jobs.job import TEXT, Job, Step

_PLAIN = {str, type(None)}
_IN_REPLY = ("", ".result", ".findings", ".result.findings")
_DOTTED = re.compile(r"[%{] *([\w-]+(?:\.[\w-]+)+)")


class RecordLeaves(Leaves):
    """With `numbers`, a number or a date is searched as its text, and becomes text if it is changed."""

    def __init__(self, places: Sequence[Places], names: Sequence[str], height: int, numbers: bool) -> None:
        values = list(chain.from_iterable(each.values() for each in places))
        self._places, self.names, self.height = places, names, height
        self.bounds = np.cumsum([0, *(len(each.rows) for each in places)])
        self._rows = np.fromiter(chain.from_iterable(each.rows for each in places), np.int64, len(values))
        self.is_flat = len(places) == 1 and np.array_equal(self._rows, np.arange(height))
        self._values = values
        if not _PLAIN.issuperset(map(type, values)):
            values = [
                each if type(each) is str else _scalar_text(each) if numbers else None for each in values
            ]
        self.array = pa.array(values, pa.large_string())
        self.text = Strings.from_arrow(self.array)

    @property
    def valid(self) -> Flags | None:
        valid = np.zeros(self.height, np.bool_)
        valid[self._rows[[each is not None for each in self._values]]] = True
        return valid

    def rows_of(self, leaves: Ints) -> Ints:
        return self._rows[leaves]

    def paths_of(self, leaves: Ints) -> Strings:
        owners, paths = np.searchsorted(self.bounds, leaves, "right") - 1, np.empty(len(leaves), object)
        for owner, places in enumerate(self._places):
            paths[owners == owner] = places.paths((leaves[owners == owner] - self.bounds[owner]).tolist())
        return Strings.of(paths.tolist())

    def under(self, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, Ints]]:
        keys = list(chain.from_iterable(each.nearest_keys() for each in self._places))
        wanted: dict[str, list[int]] = {key: [] for key in set(keys) if is_wanted(key.rpartition(".")[2])}
        for leaf in compress(range(len(keys)), map(wanted.__contains__, keys)):
            wanted[keys[leaf]].append(leaf)
        return ((key.rpartition(".")[2], np.array(wanted[key], np.int64)) for key in sorted(wanted))

    def reading_order(self, leaves: Ints) -> Ints:
        return np.lexsort((leaves, self._rows[leaves]))

    def put_back(self, text: Strings) -> list[Strings | Nested]:
        """Every input's result is all the leaves."""
        return [text] * len(self._places)


class RecordFrame(ChunkFrame):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.names = list(dict.fromkeys([*self.setting.keys, *self.names]))
        self.has_private_names = True  # An object may be keyed by e-mail address.
        # A service's whole reply may be named, or the list inside it.
        self._spans = [name + inner for name in self.setting.spans for inner in _IN_REPLY]
        self._spans += [name.removesuffix(".findings") for name in self.setting.spans]

    def check(self) -> None:
        if self.is_sheet:
            super().check()
            return
        for name in self.setting.needed if self.setting.survey else ():
            if not any(Places(chunk, name).rows for chunk in self._whole_file()):
                first = Places(self.chunk.take(pa.array([0])), EVERYTHING, deep=True)
                inner = (re.sub(r"\[\d+]", "[]", path) for path in first.paths(list(range(len(first.rows)))))
                raise unknown("column", name, dict.fromkeys([*self.names, *inner]), private=True)
        if self.setting.template is not None:
            self._learn_fields(self.setting.template)

    def _whole_file(self) -> Iterator[Any]:
        return chain([self.chunk], self.setting.survey() if self.setting.survey else ())

    def _learn_fields(self, template: str) -> None:
        """Templates can name every key of the file, and a field that they name is a column to them."""
        keys, named = self.setting.keys, set(_DOTTED.findall(template))
        for chunk in self._whole_file():
            keys |= dict.fromkeys(chunk.names(), False)
            for name in self.setting.columns:
                texts = {
                    each for each in Places(chunk, name).values() if isinstance(each, str) and "." in each
                }
                named.update(_DOTTED.findall("\n".join(texts)))
        names = {each for name in named for each in accumulate(name.split("."), "{}.{}".format)}
        names = {name for name in names if name.partition(".")[0] in keys}
        for chunk in self._whole_file() if names else ():
            for name in names:
                if values := Places(chunk, name).values():
                    keys[name] = keys.get(name, False) or any(map(_has_fields, values))

    def match(self, name: str, spelling: Spelling = str) -> str | None:
        if self.is_sheet:
            return super().match(name, spelling)
        is_known = name in self.setting.needed or name in self.names
        return name if is_known or Places(self.chunk, name).rows else None

    def is_text_column(self, name: str) -> bool:
        """With no column named, one stands for all, so that a verb runs once however many keys there are."""
        return name == self.names[0]

    def type_of(self, name: str) -> pa.DataType:
        is_list = _is_among(name, [*self._spans, *self.setting.lists])
        return self._read(name).type if is_list or self.setting.keys.get(name) else pa.string()

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return [self._read(dotted(path)) for path in paths]

    def _read(self, name: str) -> pa.ChunkedArray:
        """Values as their text, which for a list or an object is JSON."""
        if _is_among(name, self.setting.lists):
            places = Places(self.chunk, name, deep=True)
            cells: list[Any] = [[] for _ in range(len(self.chunk))]
            for row, value in zip(places.rows, places.values(), strict=True):
                if _is_scalar(value):
                    cells[row].append(cell_text(value))
            return pa.chunked_array([pa.array(cells, pa.list_(pa.string()))])
        cells = Places(self.chunk, name).by_row()
        if _is_among(name, self._spans):
            return spans_in(list(map(cell_text, cells)), name)
        if _is_among(name, self.setting.formatted):
            cells = list(map(cell_value, cells))
        texts = texts_of(cells)
        if self.setting.keys.get(name):  # With no field that has a name, an unknown one prints nothing of it.
            texts = pa.StructArray.from_arrays([texts], [""], mask=texts.is_null())
        return pa.chunked_array([texts])

    def apply(self, steps: Sequence[Step]) -> Any:
        is_named = bool(self.setting.columns)
        for job, inputs, outputs in steps:
            names = [dotted(path) for path in inputs]
            texts, others = names[: job.texts], [self._read(name) for name in names[job.texts :]]
            rewrites = bool(texts) and job.outputs[0] == TEXT
            is_copy = rewrites and outputs[0] != inputs[0]
            chunk = self.chunk.take(pa.array(range(len(self.chunk)), pa.int64())) if is_copy else self.chunk
            parsed: Parsed = {}
            places = [
                Places(
                    chunk, name if is_named else EVERYTHING, parsed, deep=job.nests, strict=not job.lenient
                )
                for name in texts
            ]
            results = self._run(job, places, texts, others, rewrites)
            if is_named:
                for name, own in zip(texts, places, strict=True):
                    self.outcome.lacking[name] = len(chunk) - len(set(own.rows))
            elif job.hides and not self.is_sheet:
                met = places[0].keys_met()
                self.note_keys(job, pa.array(met, pa.string()), np.fromiter(met.values(), np.int64), others)
            if is_copy:
                for name, path in zip(texts, outputs, strict=False):
                    self._put(dotted(path), dict(enumerate(Places(chunk, name.partition("[]")[0]).by_row())))
            placed = job.texts if rewrites else 0
            for result, path in zip(results[placed:], outputs[placed:], strict=True):
                if not job.hides:
                    self.note_matches(result)
                self._put(dotted(path), dict(enumerate(result.to_pylist())))
        return self

    def _run(
        self, job: Job, places: list[Places], names: list[str], others: list[pa.ChunkedArray], rewrites: bool
    ) -> list[pa.ChunkedArray]:
        """The job's results. Texts that it rewrites are put in their places."""
        if job.nests and places:
            leaves = RecordLeaves(places, names, len(self.chunk), numbers=not job.lenient)
            made = job.work(leaves, list(map(arrays.whole, others)), self.tally)
            results = [pa.chunked_array([runner.to_arrow(each, pa.large_string())]) for each in made]
            bounds = pairwise(leaves.bounds.tolist())
            pairs = ((leaves.array[start:end], results[0][start:end]) for start, end in bounds)
        else:
            texts = [_plain(own, name) for own, name in zip(places, names, strict=True)]
            results = runner.run(job, [*texts, *others], [pa.string()] * len(job.outputs), tally=self.tally)
            rows = (pa.array(own.rows, pa.int64()) for own in places)
            pairs = ((old.take(at), new.take(at)) for old, new, at in zip(texts, results, rows, strict=False))
        if not rewrites:
            return results
        for own, (old, new) in zip(places, pairs, strict=True):
            changed = np.flatnonzero(differing(old, new))
            own.write(changed.tolist(), new.take(changed).to_pylist(), everywhere=job.hides)
            self.outcome.changed[np.array(own.rows, np.int64)[changed]] = True
        return results

    def _put(self, name: str, values: dict[int, Any]) -> None:
        """Sets a value in some rows. `a.b` is a new field, if `a` is an object in the file's first rows."""
        places = Places(self.chunk, name)
        taken = [place for place, row in enumerate(places.rows) if row in values]
        places.write(taken, [values.get(places.rows[place]) for place in taken])
        if places.rows:
            values = {row: values[row] for row in values.keys() - places.rows if values[row] is not None}
        parent, _, last = name.rpartition(".")
        objects = Places(self.chunk, parent).by_row() if parent else []
        if not self.setting.is_field.setdefault(name, dict in map(type, objects)):
            self.chunk.before.setdefault(name, None)
            for row, value in values.items():
                self.chunk.records[row][name] = value
            return
        for row in values:
            if not isinstance(objects[row], dict | None):
                raise RowError(f"the value of {parent!r} is not an object, so it cannot take {last!r}", row)
        kept = (row for row in values if values[row] is not None or objects[row] is not None)
        self._put(parent, {row: {**(objects[row] or {}), last: values[row]} for row in kept})


def _plain(places: Places, name: str) -> pa.Array:
    """For a job that needs one text in each row."""
    for row, previous, value in zip(places.rows, [-1, *places.rows], places.values(), strict=False):
        if isinstance(value, dict | list) or row == previous:
            raise RowError(f"this step needs one text in each row, and the value of {name!r} is nested", row)
    return texts_of(places.by_row())


def _scalar_text(value: Any) -> str | None:
    """JSON's numbers are by far the commonest, and `cell_text` is slower for them."""
    if type(value) is int:
        return str(value)
    if type(value) is Raw:
        return str(value, "ascii")
    return cell_text(value) if _is_scalar(value) else None


def _is_scalar(value: object) -> bool:
    return not isinstance(value, (dict, list, NoneType))


def _has_fields(value: object) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and not all(map(_is_scalar, value)))


def _is_among(name: str, names: Sequence[str]) -> bool:
    return fold(name) in map(fold, names)
