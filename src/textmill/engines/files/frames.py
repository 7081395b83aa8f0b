"""What all chunks share as frames, and the frame for those whose columns each have one type."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import Flags, Ints, Strings, arrays, is_text
from textmill.columns.leaves import Leaves, Selection
from textmill.columns.objects import records
from textmill.columns.paths import Path, Spelling, column_at, entries_of
from textmill.engines import arrow, eager
from textmill.engines.base import Frame
from textmill.errors import RowError, UsageError
from textmill.files.chunks import Chunk
from textmill.files.header import fold
from textmill.files.values import as_text, from_json, typed_array
from textmill.jobs import runner
from textmill.jobs.job import TEXT, Job, Step
from textmill.jobs.tally import Tally


@dataclass
class Setting:
    """What a verb's frames must know, for all the chunks of one file, that the chunks do not say."""

    #: The columns to work on, and all the names that the file must have.
    columns: Sequence[str] = ()
    needed: Sequence[str] = ()
    #: Gives all the file's chunks again. With none, JSON is trusted to have every needed name.
    survey: Callable[[], Iterable[Chunk]] | None = None
    #: The columns that hold lists of spans; lists of values; and numbers or dates to format.
    spans: Sequence[str] = ()
    lists: Sequence[str] = ()
    formatted: Sequence[str] = ()
    #: For `fill`: the one template, or "" if each row has its own.
    template: str | None = None
    hides: bool = False
    #: From JSON: what templates can name and whether it has fields, and whether a new name is a field.
    keys: dict[str, bool] = field(default_factory=dict)
    is_field: dict[str, bool] = field(default_factory=dict)


@dataclass
class Outcome:
    """What a verb did to a chunk."""

    #: The rows that were changed, or had a match.
    changed: Flags
    #: The new columns of a verb that reports matches.
    results: list[pa.ChunkedArray] = field(default_factory=list)
    #: How many rows do not have each column that was searched.
    lacking: dict[str, int] = field(default_factory=dict)
    #: The columns that were not masked, though none was named, since they hold no text.
    passed_over: Sequence[str] = ()
    #: The keys of objects and maps in which `mask` found a match, though it cannot hide it.
    keys_left: set[str] = field(default_factory=set)
    #: If the rows were exploded, the one that each came from.
    origins: Ints | None = None


class ChunkFrame(Frame):
    def __init__(self, chunk: Any, setting: Setting | None = None, tally: Tally | None = None) -> None:
        super().__init__(chunk.names(), fold)
        self.chunk, self.setting, self.tally = chunk, setting or Setting(), tally or Tally()
        self.is_sheet = self.has_private_names = bool(chunk.layout.headings)
        self.is_untyped = chunk.layout.format != "parquet"
        self.outcome = Outcome(np.zeros(len(chunk), np.bool_))

    def check(self) -> None:
        """Raises unless the file has every needed name. This is its first chunk."""
        for name in self.setting.needed:
            self.column(name)

    def match(self, name: str, spelling: Spelling = str) -> str | None:
        found, headings = super().match(name, spelling), self.chunk.layout.headings
        heading = headings.get(found, "").strip() if name in self.setting.needed else ""
        if heading and sum(each.strip() == heading for each in headings.values()) > 1:
            raise UsageError(f"More than one column is headed {heading!r}. Rename all but one.")
        return found

    def note_matches(self, result: pa.ChunkedArray) -> None:
        """For a list of matches, their number, or whether there is one."""
        sizes = pc.list_value_length(result) if arrays.is_list(result.type) else result
        self.outcome.changed |= _flags(sizes.is_valid() if is_text(sizes.type) else sizes.cast(pa.bool_()))
        self.outcome.results.append(result)

    def note_keys(self, job: Job, keys: pa.Array, rows: Ints, others: Sequence[pa.ChunkedArray]) -> None:
        """Asks what `mask` would make of keys that stand in these rows, given its further inputs."""
        inputs = [arrays.take(arrays.whole(each), arrays.from_ints(rows)) for each in others]
        masked = job.work(Leaves(Strings.from_arrow(keys)), inputs, Tally(counting=False))[0]
        changed = differing(keys.cast(pa.large_string()), runner.to_arrow(masked, pa.large_string()))
        self.outcome.keys_left.update(keys.filter(pa.array(changed)).unique().to_pylist())


class TableFrame(ChunkFrame):
    """CSV, Parquet and plain text."""

    def __init__(self, chunk: Any, setting: Setting | None = None, tally: Tally | None = None) -> None:
        super().__init__(chunk, setting, tally)
        self._table = chunk.table
        #: The columns that the verb sees in another type than the file's.
        self._converted: set[str] = set()
        for name in self._matches(self.setting.spans):
            if is_text(self.type_of(name)):
                self._convert(name, spans_in(self._table[name].to_pylist(), name))
        for name in self._matches(self.setting.columns if self.setting.hides else ()):
            if _is_printable(self.type_of(name)):
                self._convert(name, as_text(self._table[name]))

    def _matches(self, names: Sequence[str]) -> list[str]:
        return [found for name in names if (found := self.match(name, fold))]

    def _convert(self, name: str, column: pa.ChunkedArray) -> None:
        self._table = self._table.set_column(self.place_of(name), name, column)
        self._converted.add(name)

    def check(self) -> None:
        """A folder's files share their columns, but what is to be hidden may stand under another name."""
        absent = self.chunk.layout.absent
        for name in self.setting.needed:
            if self.column(name)[0] in absent and self.setting.hides:
                raise UsageError(f"There is no column {name!r}, though other files have it.")

    def type_of(self, name: str) -> pa.DataType:
        return self._table.field(self.place_of(name)).type

    def collect(self, paths: Sequence[Path]) -> list[pa.ChunkedArray]:
        return eager.read_paths(self._table.column, paths)

    def apply(self, steps: Sequence[Step]) -> Any:
        old, new = self._table, arrow.written(self._table, steps, self.tally)
        written = {path[0] for step in steps for path in step.outputs}
        for job, inputs, outputs in steps:
            for place, path in enumerate(outputs):
                after = column_at(new[path[0]], path[1:])
                if place < job.texts and job.outputs[place] == TEXT:
                    before = column_at(old[inputs[place][0]], inputs[place][1:])
                    self.outcome.changed |= _differences(before, after, job.selections[place])
                elif not job.hides:
                    self.note_matches(after)
                # A field is null wherever its struct is, and Parquet's schema is fixed by the first rows.
                if path[1:] or (job.writes_nulls and path[0] in self.names):
                    index = new.schema.get_field_index(path[0])
                    own = _nullable(new.field(index), path[1:])
                    new = new.set_column(index, own, new[index].cast(own.type))
            absent = (path[0] for path in inputs[: job.texts] if path[0] in self.chunk.layout.absent)
            self.outcome.lacking |= dict.fromkeys(absent, len(old))
        for index in map(self.place_of, self._converted - written):
            new = new.set_column(index, self.chunk.table.field(index), self.chunk.table[index])
        if retyped := self._converted & written:
            new = _untyped_for_pandas(new, retyped)
        if self.setting.hides:
            self.chunk.layout.check_searchable(written if self.setting.columns else self.names)
        if self.setting.hides and not self.setting.columns:
            self.outcome.passed_over = [name for name in self.names if name not in written]
            self._note_map_keys(steps)
        had = set(self.names)
        for name in written - self.chunk.before.keys():
            self.chunk.before[name] = old[name] if name in had and is_text(old[name].type) else None
        self.chunk.table = new
        return self

    def _note_map_keys(self, steps: Sequence[Step]) -> None:
        for column in (each for each in self._table.columns if "map<" in str(each.type)):
            for keys, rows in _map_keys(arrays.whole(column), np.arange(len(column))):
                for job, inputs, _ in steps:
                    self.note_keys(job, keys, rows, self.collect(inputs[job.texts :]))


def _map_keys(array: pa.Array, rows: Ints) -> Iterator[tuple[pa.Array, Ints]]:
    """The text keys of each map, at any depth, and their rows."""
    if pa.types.is_map(array.type):
        keys, values, owners = entries_of(array)
        if is_text(keys.type):
            yield arrays.decoded(keys), rows[owners]
        yield from _map_keys(values, rows[owners])
    elif arrays.is_list(array.type):
        items, owners = arrays.from_lists(array)
        yield from _map_keys(items, rows[owners])
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _map_keys(child, rows)


def spans_in(cells: list[Any], name: str) -> pa.ChunkedArray:
    """A column of lists, which a CSV file or a sheet holds as JSON."""
    for row, cell in enumerate(cells):
        try:
            cells[row] = (from_json(cell.encode()) if cell else None) if isinstance(cell, str) else cell
            is_readable = isinstance(cells[row], list | dict | None)
        except (ValueError, RecursionError):
            is_readable = False
        if not is_readable:
            raise RowError(f"column {name!r} does not hold a list written as JSON", row)
    lists = typed_array(cells)
    if is_text(lists.type):  # Their items are of several types, as in [0, 4, "PER"].
        lists = records(cells) or lists
    return pa.chunked_array([lists])


def _untyped_for_pandas(table: pa.Table, names: set[str]) -> pa.Table:
    """pandas notes each column's type in a Parquet file, and believes its note over the column."""
    if not (note := table.schema.pandas_metadata):
        return table
    for column in note["columns"]:
        if column.get("field_name") in names:
            column.update(pandas_type="unicode", numpy_type="object", metadata=None)
    return table.replace_schema_metadata(table.schema.metadata | {b"pandas": json.dumps(note)})


def _is_printable(kind: pa.DataType) -> bool:
    """Whether these are numbers, times or UUIDs."""
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_temporal
    return any(test(kind) for test in tests) or getattr(kind, "extension_name", None) == "arrow.uuid"


def differing(before: pa.Array | pa.ChunkedArray, after: pa.Array | pa.ChunkedArray) -> Flags:
    return _flags(pc.coalesce(pc.not_equal(before, after), pc.xor(before.is_null(), after.is_null())))


def _differences(before: pa.ChunkedArray, after: pa.ChunkedArray, selection: Selection) -> Flags:
    if {before.type, after.type} <= {pa.string(), pa.large_string()}:
        return differing(before, after)
    old, new = (Leaves.of([arrays.whole(each)], [selection]) for each in (before, after))
    rows = np.zeros(len(before), np.bool_)
    texts = (each.text.to_arrow(pa.large_string()) for each in (old, new))
    rows[old.rows_of(np.flatnonzero(differing(*texts)))] = True
    return rows


def _flags(column: pa.Array | pa.ChunkedArray) -> Flags:
    return arrays.to_flags(arrays.whole(column.fill_null(False)))


def _nullable(field: pa.Field, inner: Path) -> pa.Field:
    if inner:
        children = [_nullable(each, inner[1:]) if each.name == inner[0] else each for each in field.type]
        field = field.with_type(pa.struct(children))
    return field.with_nullable(True)
