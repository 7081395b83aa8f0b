"""`fill`: which columns templates may read, and which of them a job is sent."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import pyarrow as pa

from textmill.api import arguments
from textmill.api.arguments import Names
from textmill.columns import Strings, arrays
from textmill.columns.formatting import as_text, formatted
from textmill.columns.paths import Path
from textmill.engines.base import Column, Frame
from textmill.errors import DataError, UsageError, WrongTypeError, check_choice
from textmill.jobs.filling import ON_MISSING, FillConstant, FillRows, FillRules
from textmill.jobs.job import Step
from textmill.matching.placeholders import SYNTAXES

Data = TypeVar("Data")


def fill(
    frame: Data,
    template: str | None = None,
    *,
    using: Names = None,
    syntax: str = "%name",
    formats: Mapping[str, str] | None = None,
    on_missing: str = "keep",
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
    check_choice("syntax", syntax, SYNTAXES)
    check_choice("on_missing", on_missing, ON_MISSING)
    if not (
        isinstance(template, str | None)
        and isinstance(null, str | None)
        and isinstance(formats, Mapping | None)
    ):
        raise WrongTypeError(
            "template and null are each a str, and formats maps a column's name to a format."
        )
    if using is not None:
        names = list(dict.fromkeys(map(str, arguments.as_list(using))))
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
    if column is not None or into is None or len(arguments.as_list(into)) != 1:
        raise UsageError(
            "template= takes one name in into=, and no column=. "
            "To fill the templates that a column holds, say column= alone."
        )
    job = FillConstant(rules, template)
    inputs = [frame.column(name) for name in job.sent]
    for path in inputs:
        as_text(pa.nulls(0, frame.type_at(path)))
    return Step(job, inputs, [arguments.destination(frame, arguments.as_list(into)[0])])


def _row_steps(frame: Frame, rules: FillRules, column: Names, into: Names) -> list[Step]:
    texts = arguments.text_columns("fill", frame, column)
    steps = []
    for text, output in zip(texts, arguments.destinations(frame, texts, into), strict=True):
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
