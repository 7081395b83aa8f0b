"""The two jobs of `fill`: a template in each row, or one template for all rows."""

from collections.abc import Mapping, Sequence
from itertools import accumulate

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Ints, Slices, Strings, arrays, is_text
from textmill.columns.formatting import as_text
from textmill.columns.leaves import Leaves
from textmill.columns.paths import dotted
from textmill.columns.strings import LONGEST_CELL
from textmill.errors import DataError, Option, Part, Private, RowError, UsageError, listing, unknown
from textmill.jobs.job import Job, Result
from textmill.jobs.tally import Tally
from textmill.matching.matches import Matches
from textmill.verbs.fill import formats
from textmill.verbs.fill.fields import Field, Fields, Rules
from textmill.verbs.fill.formats import Format
from textmill.verbs.fill.values import texts_of

#: The most that a format may ask for in a row's template, which a stranger may have written.
WIDEST = 1000
_EMPTY = Strings.of_one("")


def check_format(format_: Format, kind: pa.DataType) -> None:
    """For one that the caller wrote."""
    if formats.width(format_.specification) > LONGEST_CELL:
        raise DataError(
            f"The format for {format_.name!r} asks for more than a cell's {LONGEST_CELL:,} bytes."
        )
    if misfit := format_.misfit(kind):
        raise UsageError(misfit)


class FillRows(Job):
    """Its inputs are the templates, then the columns in `sent`: all that the templates can name."""

    name, nests, writes_nulls = "fill", False, True

    def __init__(self, rules: Rules, sent: Sequence[str]) -> None:
        self._rules, self._sent = rules, sent
        self._last: tuple[list[pa.DataType], Fields] | None = None

    def _fields(self, types: list[pa.DataType]) -> Fields:
        """An expression's types are not known before its first batch."""
        if (last := self._last) is None or last[0] != types:
            last = self._last = types, Fields(self._rules, dict(zip(self._sent, types, strict=True)))
        return last[1]

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text, columns = leaves.text, dict(zip(self._sent, others, strict=True))
        found, fields = self._fields([column.type for column in others]).find(text)
        if not len(found):
            return [text]
        uses = arrays.zeros(len(fields) + 2)
        kernels.placeholders.count_uses(found.ids, uses)
        used = {index: fields[index] for index, count in enumerate(uses[:-2].tolist()) if count}
        problems = {index: problem for index, field in used.items() if (problem := _format_problem(field))}
        lost = None
        if problems or uses[kernels.placeholders.UNKNOWN]:
            found, lost = self._settle(text, found, problems)
            used = {index: field for index, field in used.items() if index not in problems}
        tally.add(len(found))

        pieces, null_rows = self._pieces(found, used, uses, columns)
        filled = text.splice(found.rows, found.starts, found.ends, pieces)
        if nulls := [rows for rows in (lost, null_rows) if rows is not None and len(rows)]:
            complete = np.ones(len(text), np.bool_)
            complete[np.concatenate(nulls)] = False
            return [filled.only(complete)]
        return [filled]

    def _settle(
        self, text: Strings, found: Matches, problems: Mapping[int, str]
    ) -> tuple[Matches, Ints | None]:
        """Apply `on_missing`. Gives the placeholders to fill, and the rows that become null."""
        is_unknown, is_misfit = found.ids == kernels.placeholders.UNKNOWN, np.isin(found.ids, list(problems))
        if self._rules.on_missing == "null":
            return found.take(~(is_unknown | is_misfit)), found.rows[is_unknown | is_misfit]
        if problems:
            first = is_misfit.argmax()
            advice: Part = [" To make such rows null, say ", Option("on_missing", "null"), "."]
            problem = Private(problems[int(found.ids[first])], "A placeholder has a bad format.")
            raise RowError([problem, advice], int(found.rows[first]))
        if self._rules.on_missing == "error":
            first = is_unknown.argmax()
            placeholder = bytes(text.data[found.starts[first] : found.ends[first]][:80]).decode(
                errors="replace"
            )
            readable = Private(f" Templates can read: {listing(self._rules.names)}.", "")
            raise RowError(
                ["The placeholder ", Private(repr(placeholder)), " names no column.", readable],
                int(found.rows[first]),
            )
        return found.take(~is_unknown), None

    def _pieces(
        self, found: Matches, used: Mapping[int, Field], uses: Ints, columns: Mapping[str, pa.Array]
    ) -> tuple[Slices, Ints | None]:
        """The text for each placeholder, and the rows in which one is null.

        Text is taken whole, and so are integers that many rows name. Of anything else, only the cells
        that are named are converted.
        """
        cells, parts, sparse = found.rows, {}, []
        for index, field in used.items():
            column = columns[field.path[0]]
            is_cheap = is_text(field.kind) or (
                pa.types.is_signed_integer(field.kind) and 4 * uses[index] > len(column)
            )
            if field.written or field.format or not is_cheap:
                sparse.append(index)
            else:
                parts[index] = texts_of(field, column, self._rules)
        if sparse:
            cells, sizes = cells.copy(), arrays.zeros(len(column))
            order, bounds = arrays.sort_by_group(found.ids % len(uses), len(uses))
            for index in sparse:
                matches = order[bounds[index] : bounds[index + 1]]
                is_new = np.diff(rows := found.rows[matches], prepend=-1) != 0
                cells[matches], rows = is_new.cumsum() - 1, rows[is_new]
                parts[index] = self._texts_in(rows, used[index], columns, sizes)

        source, firsts = Strings.stack([_EMPTY, *parts.values()]), arrays.zeros(len(uses))
        firsts[list(parts)] = list(accumulate(map(len, parts.values()), initial=1))[:-1]
        starts, ends, picks = arrays.empty(3 * len(found)).reshape(3, -1)
        kernels.placeholders.locate_values(found.ids, cells, firsts, source.offsets, picks, starts, ends)
        null_rows = None if source.valid is None else found.rows[~source.valid[picks]]
        return Slices(source.data, starts, ends), null_rows

    def _texts_in(self, rows: Ints, field: Field, columns: Mapping[str, pa.Array], sizes: Ints) -> Strings:
        """`sizes` adds up each row's texts, so that a template of many formats is stopped in time."""
        column = columns[field.path[0]]
        try:
            named = column if len(rows) == len(column) else arrays.take(column, arrays.from_ints(rows))
            texts = texts_of(field, named, self._rules)
        except RowError as error:
            raise RowError(error.parts, None if error.row is None else int(rows[error.row])) from None
        if field.written and len(rows):
            sizes[rows] += texts.sizes()
            if sizes[longest := rows[sizes[rows].argmax()]] > LONGEST_CELL:
                raise RowError(
                    f"A cell would hold more than its limit of {LONGEST_CELL:,} bytes.", int(longest)
                )
        return texts


def _format_problem(field: Field) -> str | None:
    if field.format is None:
        return None
    if field.written and formats.width(field.format.specification) > WIDEST:
        return f"The format for {field.format.name!r} is wider than a row's limit of {WIDEST:,}."
    return field.format.misfit(field.kind)


class FillConstant(Job):
    """Its inputs are the columns in `sent`, which are those that the template names."""

    name, selections, writes_nulls = "fill", (), True

    def __init__(self, rules: Rules, template: str, types: Mapping[str, pa.DataType]) -> None:
        self._rules = rules
        text, catalogue = Strings.of_one(template), Fields(rules, types)
        found, fields = catalogue.find(text)
        #: Literal texts, and the indices of fields.
        self._parts: list[Strings | int] = []
        at = 0
        for start, end, index in zip(
            found.starts.tolist(), found.ends.tolist(), found.ids.tolist(), strict=True
        ):
            if index == kernels.placeholders.UNKNOWN:
                names = [dotted(field.path) for field in fields if not field.written]
                raise unknown("column for the placeholder", bytes(text.data[start:end]).decode(), names)
            self._parts += _literal(text, at, start) + [index] * (index >= 0)
            at = end
        self._parts += _literal(text, at, len(text.data))
        self._used = {part: fields[part] for part in self._parts if isinstance(part, int)}
        self.sent = list(dict.fromkeys(field.path[0] for field in self._used.values()))
        if not self.sent:
            raise UsageError(
                f"The template {template!r} has no placeholder in the syntax {rules.syntax!r}. ",
                ["To fill the templates that a column holds, say ", Option("column"), "."],
            )
        for field in self._used.values():
            if field.format:
                check_format(field.format, field.kind)
            elif not (is_text(field.kind) or pa.types.is_integer(field.kind)):
                as_text(pa.nulls(0, arrays.value_type(field.kind)))

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        by_name, count = dict(zip(self.sent, columns, strict=True)), len(columns[0])
        texts = {
            index: texts_of(field, by_name[field.path[0]], self._rules) for index, field in self._used.items()
        }
        tally.add(count * sum(isinstance(part, int) for part in self._parts))
        return [Strings.join([texts[part] if isinstance(part, int) else part for part in self._parts], count)]


def _literal(text: Strings, start: int, end: int) -> list[Strings | int]:
    return [Strings(text.data[start:end], np.array([0, end - start], np.int64))] if end > start else []
