"""The verb `fill`: its options, which columns templates may read, and which of them a job is sent."""

from collections.abc import Mapping, Sequence
from typing import Literal, cast

import numpy as np
import pyarrow as pa

from textmill.columns import Strings, arrays
from textmill.columns.paths import Names, Spelling, as_list
from textmill.engines.base import Column, Frame
from textmill.errors import Option, UsageError, WrongTypeError, unknown
from textmill.jobs.job import Step
from textmill.signatures import checked
from textmill.verbs import arguments
from textmill.verbs.arguments import Data
from textmill.verbs.fill.fields import Fields, Rules
from textmill.verbs.fill.formats import zone_named
from textmill.verbs.fill.jobs import FillConstant, FillRows, check_format


@checked
def fill(
    frame: Data,
    template: str | None = None,
    *,
    using: Names = None,
    syntax: Literal["%name", "{name}", "${name}", "{{name}}"] = "%name",
    formats: Mapping[str, str] | None = None,
    on_missing: Literal["keep", "null", "error"] = "keep",
    null: str | Mapping[str, str] | None = None,
    timezone: str | None = None,
    column: Names = None,
    into: Names = None,
) -> Data:
    """Put each row's values in place of the placeholders that name their columns.

    A dot reads a struct's field or a map's key, as in %user.name. In braces a format may follow a
    colon, as in %{price:,.2f}.

    Args:
        template: One template for all rows. Its result needs a new column.
        using: The columns that templates may read; by default, all. Set it when strangers write them.
        syntax: How a placeholder is written.
        formats: Python's format for a column, such as ,.2f or %d %b %Y.
        on_missing: What becomes of a row whose template has an unknown name.
        null: The text for a null value, for all columns or for each. Otherwise the result is null.
        timezone: The zone in which a format shows instants, such as Europe/Paris; by default, the column's.
        column: The text that holds a template in each row.
        into: A new column for each result, in place of rewriting the templates.

    >>> orders = pa.table({"user": [{"name": "Zork"}], "price": [1234.5]})
    >>> tm.fill(orders, "%user.name owes %{price:,.2f}", into="line")["line"].to_pylist()
    ['Zork owes 1,234.50']
    """
    target = arguments.adapt("fill", frame)
    _check_types(template, formats, null, timezone)
    table = target if isinstance(target, Frame) else None
    if using is not None:
        names = list(dict.fromkeys(map(str, as_list(using))))
    else:
        names = [name for name in dict.fromkeys(table.names if table else ()) if name]
    if "" in names:
        raise UsageError("A placeholder cannot name a column whose name is empty.")
    if timezone is not None:
        zone_named(timezone)

    spelling, is_sheet = (table.spelling, table.is_sheet) if table else (str, False)
    nulls = {"": null} if isinstance(null, str) else _by_name("column for the null", null, names, spelling)
    rules = Rules(
        names,
        syntax,
        _by_name("column to format", formats, names, spelling),
        on_missing,
        {"": ""} | nulls if is_sheet else nulls,
        timezone or target.timezone,
        reads_text=bool(table and table.is_untyped),
        spelling=spelling if is_sheet else None,
    )
    if isinstance(target, Column):
        if not (target.has_neighbours and using and template is None):
            raise WrongTypeError(
                ["fill reads other columns, so pass the frame: fill(frame, ", Option("column"), "...). "],
                ["An expression needs ", Option("using"), "."],
            )
        arguments.check_frame_only(column=column, into=into)
        for name, specification in rules.formats.items():
            check_format(rules.format(specification, name), pa.null())
        return cast(Data, target.apply(FillRows(rules, names), names))

    for name in names if using is not None else ():
        target.column(name)
    for name in filter(None, [*rules.formats, *rules.nulls]):
        kind = target.type_at(target.find("column", name, target.spelling, maps=True))
        if specification := rules.formats.get(name, ""):
            check_format(rules.format(specification, name), kind)
    if template is None:
        return cast(Data, target.apply(_row_steps(target, rules, column, into)))
    return cast(Data, target.apply([_constant_step(target, rules, template, column, into)]))


def _check_types(template: object, formats: object, null: object, timezone: object) -> None:
    def maps_texts(value: object) -> bool:
        return isinstance(value, Mapping) and all(isinstance(each, str) for each in value.values())

    for name, value in ("template", template), ("timezone", timezone):
        if not isinstance(value, str | None):
            raise WrongTypeError(Option(name), f" must be a str, not {type(value).__name__}.")
    if not (formats is None or maps_texts(formats)):
        raise WrongTypeError(Option("formats"), " maps a column's name to a format.")
    if not (isinstance(null, str | None) or maps_texts(null)):
        raise WrongTypeError(Option("null"), " is a str, or maps a column's name to one.")


def _by_name(
    what: str, given: Mapping[str, str] | None, names: Sequence[str], spelling: Spelling
) -> dict[str, str]:
    """With each key's column spelt as in `names`. A field may follow it."""

    def respelt(key: str) -> str:
        for end in [len(key), *(at for at in reversed(range(len(key))) if key[at] == ".")]:
            for name in sorted(names, key=lambda name: name != key[:end]):
                if spelling(name) == spelling(key[:end]):
                    return name + key[end:]
        raise unknown(what, key, names)

    return {respelt(str(key)): value for key, value in (given or {}).items()}


def _constant_step(frame: Frame, rules: Rules, template: str, column: Names, into: Names) -> Step:
    if column is not None or into is None or len(as_list(into)) != 1:
        raise UsageError(
            [Option("template"), " takes one name in ", Option("into"), ", and no ", Option("column"), ". "],
            ["To fill the templates that a column holds, say ", Option("column"), " alone."],
        )
    if rules.spelling or frame.reads_slowly():  # Asking for a column's type may convert it.
        named = _named(rules, Strings.of_one(template))
    else:
        named = [name for name in rules.names if name in template]
    job = FillConstant(rules, template, {name: frame.type_at(frame.column(name)) for name in named})
    return Step(job, list(map(frame.column, job.sent)), [arguments.destination(frame, as_list(into)[0])])


def _row_steps(frame: Frame, rules: Rules, column: Names, into: Names) -> list[Step]:
    texts = arguments.texts_to_read("fill", frame, column)
    arguments.check_plain("fill", frame, column, texts)
    steps = []
    for (text, _), output in zip(texts, arguments.destinations(frame, texts, into), strict=True):
        sent = rules.names
        if frame.reads_slowly():
            sent = _named(rules, Strings.from_arrow(arrays.whole(frame.collect([text])[0])))
        steps.append(Step(FillRows(rules, sent), [text, *map(frame.column, sent)], [output]))
    return steps


def _named(rules: Rules, templates: Strings) -> list[str]:
    """The columns that these templates name."""
    found, fields = Fields(rules, {}).find(templates)
    used = np.flatnonzero(np.bincount(found.ids[found.ids >= 0])).tolist()
    return list(dict.fromkeys(fields[index].path[0] for index in used))
