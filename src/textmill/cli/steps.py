"""One verb applied to rows: it lifts out the columns that it needs, and puts its results back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

import textmill as tm
from textmill.cli import finders
from textmill.cli.columns import column_path, find_column
from textmill.cli.command import Request
from textmill.cli.styles import style
from textmill.cli.templates import Spellings, typed_for_format
from textmill.columns import arrays, is_text
from textmill.engines.arrow import Batch
from textmill.errors import UsageError
from textmill.files.chunks import Chunk, ColumnPath, locating
from textmill.files.header import match_name
from textmill.files.values import as_text
from textmill.jobs.tally import Tally

Survey = Callable[[], Iterator[Chunk]]
_PASSED_ON = ("mode", "repeat", "on_bad", "report", "template", "using", "syntax", "on_missing", "null")


@dataclass(frozen=True)
class Change:
    """What a step made of one column. `rows` is true where that differs from `before`, or lists something."""

    name: str
    before: pa.ChunkedArray
    after: pa.ChunkedArray
    rows: pa.Array

    def take(self, rows: pa.Array) -> "Change":
        before, after = (arrays.take(arrays.whole(each), rows) for each in (self.before, self.after))
        return Change(self.name, before, after, self.rows.take(rows))


class Step:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.options = request.some(*_PASSED_ON)
        self.finders: list[Any] = []
        self.every_name: list[str] = []
        self.spellings: Spellings | None = None
        if formats := request.pairs("formats"):
            self.options["formats"] = formats
        if (chosen := style(request)) is not None:
            self.options["style"] = chosen

    @property
    def span_column(self) -> str | None:
        return None if self.request.keys else self.request.options.get("spans")

    @property
    def explodes(self) -> bool:
        return bool(self.request.options.get("explode"))

    @property
    def new_names(self) -> list[str]:
        return [*self.request.into, *self.request.some("report").values()]

    def needed_names(self) -> list[str]:
        request = self.request
        values = [*request.keys, *self.options.get("using", ()), *self.options.get("formats", ())]
        return [*request.columns, *values, *filter(None, [self.span_column])]

    def load(self, span_table: Callable[..., Any] = finders.span_table, *, discreet: bool) -> None:
        """Builds the finders."""
        request = self.request
        self.finders = finders.patterns(request)
        if "keywords" in request.options:
            self.finders.append(finders.keywords(request, discreet=request.verb == "mask"))
        if "spans" in request.options:
            table = span_table(request, discreet=discreet) if request.keys else None
            self.finders.append(finders.spans(request, table))

    def learn_names(self, survey: Survey, added: list[str]) -> None:
        """Tells `fill` which columns there are: those of the input, and those that earlier steps added."""
        if "using" not in self.options:
            self.every_name = list(dict.fromkeys(name for chunk in survey() for name in chunk.names()))
        if next(survey()).layout.headings:
            self.options.setdefault("null", "")  # An empty cell is no reason to lose the whole text.
            names = self.options.get("using", self.every_name + added)
            self.spellings = Spellings(names, self.options.get("syntax", "%name"))

    def call(self, frame: Any, columns: list[str] | None = None, **overrides: Any) -> Any:
        """The library's verb, on a frame of any engine."""
        request = self.request
        verb = getattr(tm, "unescape_html" if request.verb == "unescape" else request.verb)
        finder = [self.finders] if len(self.finders) > 1 else self.finders
        names = {"column": columns or request.columns, "into": request.into}
        return verb(
            frame, *finder, **{key: each for key, each in names.items() if each}, **self.options | overrides
        )

    def apply(self, chunk: Chunk, tally: Tally, first_row: int) -> list[Change]:
        """Changes the chunk in place."""
        is_all_text = self.request.verb == "unescape" and not self.request.columns
        columns = chunk.text_names() if is_all_text else self.request.columns
        if (is_all_text and not columns) or not (len(chunk) or chunk.names()):
            return []
        with locating(chunk):
            view = self.view(chunk, columns)
            overrides = self._template_values(chunk, view) if self.request.verb == "fill" else {}
        with locating(chunk, first_row):
            table = pa.table(view or {"": pa.nulls(len(chunk))})
            result = self.call(Batch(table, tally, first_row), columns, **overrides).table
        return self.merge(chunk, columns, view, result)

    def view(self, chunk: Chunk, columns: list[str]) -> dict[str, pa.ChunkedArray]:
        """The columns that the verb reads, under the names that it was given."""
        is_strict = self.request.verb not in ("replace", "unescape")
        names = self.needed_names() + columns
        if self.request.verb == "fill" and "using" not in self.options:
            names += self.every_name + chunk.names()
        view = {}
        for name in dict.fromkeys(names):
            path = self._path(chunk, name)
            if path is None:
                view[name] = pa.chunked_array([pa.nulls(len(chunk), pa.string())])
            elif name in columns:
                view[name] = chunk.texts(path, strict=is_strict)
            else:
                view[name] = chunk.values(path)
            if name == self.span_column:
                view[name] = chunk.nested(path or (name,))
        return view

    def _path(self, chunk: Chunk, name: str) -> ColumnPath | None:
        """Only a name that the user typed can be spelled another way, or be missing from these rows."""
        return column_path(chunk, name) if name in self.needed_names() else (name,)

    def _template_values(self, chunk: Chunk, view: dict[str, pa.ChunkedArray]) -> dict[str, Any]:
        """Adds to the view what templates read, and returns the options that must know of it."""
        formats = dict(self.options.get("formats", {}))
        using = list(self.options.get("using", view))
        for name, spec in formats.items():
            if name not in self.request.columns:
                view[name] = typed_for_format(view[name], name, spec)
                if (path := column_path(chunk, name)) and (own := ".".join(path)) in view:
                    view[own] = view[name]
        formats |= {own: spec for name, spec in formats.items() for own in view if view[own] is view[name]}
        if self.spellings is not None:
            templates = [view[name] for name in self.request.columns] or [
                pa.array([self.options["template"]])
            ]
            for spelling, name in (
                pair for each in templates for pair in self.spellings.found_in(each).items()
            ):
                if spelling not in view:
                    view[spelling] = view[name]
                    using.append(spelling)
                    formats |= {spelling: formats[name]} if name in formats else {}
        return {"using": using, "formats": formats or None}

    def merge(self, chunk: Chunk, columns: list[str], view: Any, result: pa.Table) -> list[Change]:
        """Puts the verb's results into the chunk."""
        changes = []
        for index, name in enumerate(self.request.into or columns):
            after = result[name]
            before = (
                view[columns[index]] if columns else pa.chunked_array([pa.nulls(len(after), pa.string())])
            )
            change = Change(name, before, after, _differences(before, after))
            if self.request.into:
                chunk.put((name,), after)
            elif path := self._path(chunk, name):
                # A field is null wherever its struct is. Parquet's schema is fixed by the first rows.
                if path[1:] or self.request.verb == "fill" or self.options.get("on_bad") == "null":
                    chunk.allow_nulls(path)
                chunk.put(path, after, change.rows)
            changes.append(change)
        if report := self.options.get("report"):
            chunk.put((report,), result[report])
        return changes

    def explode(self, chunk: Chunk, changes: list[Change]) -> tuple[Chunk, pa.Array]:
        """A row for each match in this step's one new column, and the row that each came from."""
        (change,) = changes
        rows = pc.list_parent_indices(change.after.combine_chunks())
        exploded = chunk.take(rows)
        exploded.put((change.name,), pc.list_flatten(change.after))
        return exploded, rows


def check_steps(steps: list[Step], survey: Survey, file_name: str, *, discreet: bool) -> None:
    """Raises unless every column that a step reads exists by then, and every one that it adds does not."""
    first = next(survey())
    added: list[str] = []
    for step in steps:
        for name in step.needed_names():
            exists = match_name(name, added) or any(column_path(chunk, name) for chunk in survey())
            if not exists and (len(first) or first.names()):
                find_column(first, name, file_name, discreet=discreet)
        if step.request.verb == "fill":
            step.learn_names(survey, added)
        for name in step.new_names:
            if match_name(name, first.names() + added) is not None:
                raise UsageError(
                    f"There is already a column {name!r}, which would be lost. Choose a new name."
                )
            added.append(name)


def _differences(before: pa.ChunkedArray, after: pa.ChunkedArray) -> pa.Array:
    if not is_text(after.type):
        return pc.greater(pc.list_value_length(after), 0).fill_null(False).combine_chunks()
    plain = (pa.string(), pa.large_string())
    before, after = (each if each.type in plain else as_text(each) for each in (before, after))
    return pc.coalesce(
        pc.not_equal(before, after), pc.xor(before.is_null(), after.is_null())
    ).combine_chunks()
