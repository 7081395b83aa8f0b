"""The fill jobs: a template in each row, or one template for all rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Ints, Slices, Strings, arrays, is_text
from textmill.columns.formatting import formatted, to_strings
from textmill.errors import RowError, UsageError, listing, unknown
from textmill.jobs.job import Job, Result
from textmill.jobs.tally import Tally
from textmill.matching.matches import Matches
from textmill.matching.placeholders import Placeholders

ON_MISSING = ("keep", "null", "error")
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

    name = "fill"

    def __init__(self, rules: FillRules, sent: Sequence[str]) -> None:
        self._rules = rules
        self._inputs = {name: index for index, name in enumerate(sent, 1)}

    def run(self, columns: Sequence[pa.Array], tally: Tally) -> list[Result]:
        text = Strings.from_arrow(columns[0])
        found = self._rules.placeholders.find(text)
        complete = np.ones(len(text), np.bool_)
        if (missing := found.ids == kernels.placeholders.UNKNOWN).any():
            if self._rules.on_missing == "error":
                raise self._missing_error(text, found.take(missing))
            complete[found.rows[missing]] = self._rules.on_missing == "keep"
            found = found.take(~missing)
        tally.add(len(found))

        source, choices = self._values(found, columns)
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

    name, texts = "fill", 0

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
