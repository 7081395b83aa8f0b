"""The verb `fill`: a template in each row, or one template for all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Ints, Slices, Strings, arrays, is_text
from textmill.columns.formatting import as_text, formatted, to_strings
from textmill.columns.leaves import Leaves
from textmill.columns.paths import Names, Path, as_list
from textmill.engines.base import Column, Frame
from textmill.errors import (
    DataError,
    RowError,
    UsageError,
    WrongTypeError,
    check_choice,
    listing,
    unknown,
)
from textmill.jobs.job import Job, Result, Step
from textmill.jobs.tally import Tally
from textmill.matching.matches import Matches
from textmill.matching.placeholders import Placeholders
from textmill.signatures import checked
from textmill.verbs import arguments
from textmill.verbs.arguments import Data

_EMPTY = Strings.of([""])


@dataclass(frozen=True)
class FillRules:
    #: What templates may name.
    names: Sequence[str]
    syntax: str
    formats: Mapping[str, str]
    on_missing: str
    null: str | None

    @cached_property
    def placeholders(self) -> Placeholders:
        return Placeholders(self.names, self.syntax)

    def named_in(self, found: Matches) -> list[str]:
        return [
            self.names[index] for index in np.flatnonzero(np.bincount(found.ids[found.ids >= 0])).tolist()
        ]

    def text_of(self, name: str, values: pa.Array) -> Strings:
        text = to_strings(formatted(values, self.formats[name], name) if name in self.formats else values)
        if self.null is None or text.valid is None:
            return text
        return text.filled(np.flatnonzero(~text.valid), Strings.of([self.null]))


class FillRows(Job):
    """Its inputs are the templates, then the columns in `sent`: all that the templates can name."""

    name, nests = "fill", False

    def __init__(self, rules: FillRules, sent: Sequence[str]) -> None:
        self._rules = rules
        self._inputs = {name: index for index, name in enumerate(sent)}

    def work(self, leaves: Leaves, others: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text = leaves.text
        found = self._rules.placeholders.find(text)
        complete = np.ones(len(text), np.bool_)
        if (missing := found.ids == kernels.placeholders.UNKNOWN).any():
            if self._rules.on_missing == "error":
                raise self._missing_error(text, found.take(missing))
            complete[found.rows[missing]] = self._rules.on_missing == "keep"
            found = found.take(~missing)
        tally.add(len(found))

        source, choices = self._values(found, others)
        if source.valid is not None:
            complete[found.rows[~source.valid[choices]]] = False
        filled = text.splice(found.rows, found.starts, found.ends, source.slices(choices))
        return [filled if complete.all() else filled.only(complete)]

    def _values(self, found: Matches, columns: Sequence[pa.Array]) -> tuple[Strings, Ints]:
        """The values that the matches name, stacked, and each match's row there. Row 0 is for escapes.

        A text column is stacked whole. Of any other, only the cells that are named are converted.
        """
        # The groups are the ids, counted from 0: escapes, unknown names (none is left), then the columns.
        groups, names = found.ids - kernels.placeholders.ESCAPE, ["", "", *self._rules.names]
        order, bounds = arrays.sort_by_group(groups, len(names))
        parts, stacked, firsts, rows = [_EMPTY], 1, arrays.zeros(len(names)), found.rows.copy()
        rows[order[: bounds[1]]] = 0
        for group in (np.flatnonzero(np.diff(bounds[1:])) + 1).tolist():
            name, values = names[group], columns[self._inputs[names[group]]]
            if name in self._rules.formats or not is_text(values.type):
                matches = order[bounds[group] : bounds[group + 1]]
                values = arrays.take(values, arrays.from_ints(rows[matches]))
                rows[matches] = np.arange(len(matches))
            firsts[group], stacked = stacked, stacked + len(values)
            parts.append(self._rules.text_of(name, values))
        rows += firsts.take(groups)
        return Strings.stack(parts), rows

    def _missing_error(self, text: Strings, missing: Matches) -> RowError:
        placeholder = bytes(text.data[missing.starts[0] : missing.ends[0]][:80]).decode(errors="replace")
        problem = (
            f"The placeholder {placeholder!r} names no column. "
            f"Templates can read: {listing(self._rules.names)}."
        )
        return RowError(problem, int(missing.rows[0]))


class FillConstant(Job):
    """Its inputs are the columns in `sent`, which are those that the template names."""

    name, selections = "fill", ()

    def __init__(self, rules: FillRules, template: str) -> None:
        self._rules = rules
        text = Strings.of([template])
        found = rules.placeholders.find(text)
        for start, end in zip(
            *found.take(found.ids == kernels.placeholders.UNKNOWN).slices(text)[1:], strict=True
        ):
            raise unknown("column for the placeholder", bytes(text.data[start:end]).decode(), rules.names)
        self.sent = rules.named_in(found)
        if not self.sent:
            raise UsageError(
                f"The template {template!r} has no placeholder in the syntax {rules.syntax!r}. "
                "To fill the templates that a column holds, say column=."
            )
        between = Slices(
            text.data, np.append(0, found.ends), np.append(found.starts, len(text.data))
        ).gather()
        #: Literal texts, and the names of columns.
        self._parts: list[Strings | str] = []
        for index, column in enumerate([*found.ids, kernels.placeholders.ESCAPE]):
            self._parts += [between.take(np.array([index]))] if between.sizes()[index] else []
            self._parts += [rules.names[column]] if column >= 0 else []

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        values = {
            name: self._rules.text_of(name, column) for name, column in zip(self.sent, columns, strict=True)
        }
        tally.add(len(columns[0]) * sum(isinstance(part, str) for part in self._parts))
        return [
            Strings.join(
                [values[part] if isinstance(part, str) else part for part in self._parts], len(columns[0])
            )
        ]


@checked
def fill(
    frame: Data,
    template: str | None = None,
    *,
    using: Names = None,
    syntax: Literal["%name", "{name}", "${name}", "{{name}}"] = "%name",
    formats: Mapping[str, str] | None = None,
    on_missing: Literal["keep", "null", "error"] = "keep",
    null: str | None = None,
    column: Names = None,
    into: Names = None,
) -> Data:
    """Put each row's values in place of the placeholders that name their columns.

    `column=` holds a template for each row; `template=` is one for all rows, and needs `into=`.
    `using=` lists the columns that templates may read: set it when strangers write them.
    `null=` is the text for a null value, which otherwise makes the result null.
    """
    target = arguments.adapt("fill", frame)
    if not (
        isinstance(template, str | None)
        and isinstance(null, str | None)
        and isinstance(formats, Mapping | None)
    ):
        raise WrongTypeError(
            "template and null are each a str, and formats maps a column's name to a format."
        )
    if using is not None:
        names = list(dict.fromkeys(map(str, as_list(using))))
    elif isinstance(target, Frame):
        names = [name for name in dict.fromkeys(target.names) if name]
    else:
        names = []
    for name in formats or ():
        check_choice("column to format", name, names)
    if "" in names:
        raise UsageError("A placeholder cannot name a column whose name is empty.")
    rules = FillRules(names, syntax, dict(formats or {}), on_missing, null)
    result: Data
    if isinstance(target, Column):
        if not (target.has_neighbours and using and template is None):
            raise WrongTypeError(
                "fill reads other columns, so pass the frame: fill(frame, column=...). "
                "An expression needs using=."
            )
        arguments.check_frame_only(column=column, into=into)
        result = target.apply(FillRows(rules, names), names)
        return result
    for name in names if using is not None else ():
        target.column(name)
    for name, specification in rules.formats.items():
        _check_format(name, target.type_at(target.column(name)), specification)
    result = target.apply(
        _row_steps(target, rules, column, into)
        if template is None
        else [_constant_step(target, rules, template, column, into)]
    )
    return result


def _constant_step(frame: Frame, rules: FillRules, template: str, column: Names, into: Names) -> Step:
    if column is not None or into is None or len(as_list(into)) != 1:
        raise UsageError(
            "template= takes one name in into=, and no column=. "
            "To fill the templates that a column holds, say column= alone."
        )
    job = FillConstant(rules, template)
    inputs = [frame.column(name) for name in job.sent]
    for path in inputs:
        as_text(pa.nulls(0, frame.type_at(path)))
    return Step(job, inputs, [arguments.destination(frame, as_list(into)[0])])


def _row_steps(frame: Frame, rules: FillRules, column: Names, into: Names) -> list[Step]:
    texts = arguments.texts_to_read("fill", frame, column)
    arguments.check_plain("fill", frame, column, texts)
    steps = []
    for (text, _), output in zip(texts, arguments.destinations(frame, texts, into), strict=True):
        sent = _named(frame, rules, text) if frame.reads_slowly() else rules.names
        steps.append(Step(FillRows(rules, sent), [text, *map(frame.column, sent)], [output]))
    return steps


def _named(frame: Frame, rules: FillRules, templates: Path) -> Sequence[str]:
    return rules.named_in(
        rules.placeholders.find(Strings.from_arrow(arrays.whole(frame.collect([templates])[0])))
    )


def _check_format(name: str, kind: pa.DataType, specification: str) -> None:
    """Try the format on a zero of the column's type."""
    kind = arrays.widened(arrays.value_type(kind))
    if pa.types.is_null(kind):
        return
    try:
        zeros = [None, *(pa.py_buffer(bytes(64)) for _ in range(kind.num_buffers - 1))]
        formatted(pa.Array.from_buffers(kind, 1, zeros), specification, name)
    except (DataError, ValueError, pa.ArrowException):
        raise UsageError(
            f"The format {specification!r} does not fit the column {name!r}, which holds {kind}."
        ) from None
