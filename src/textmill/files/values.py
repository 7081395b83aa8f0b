"""Values crossing between formats that have different types."""

from collections.abc import Sequence
from datetime import date, time, timedelta
from functools import reduce
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import formatting
from textmill.errors import DataError

to_json = msgspec.json.Encoder(decimal_format="number").encode


def cell_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, timedelta) else to_json(value).decode()


def typed_array(cells: Sequence[Any]) -> pa.Array:
    """The cells in the one type that holds them all exactly, which is text if there is no other."""
    kinds = set(map(type, cells)) - {type(None)}
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            return pa.array(cells)
        except (pa.ArrowException, OverflowError):
            pass
    return pa.array(list(map(cell_text, cells)), pa.string())


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Each value as `fill` would print it."""
    if column.type == pa.string():
        return column
    return pa.chunked_array(
        [formatting.as_text(each).cast(pa.string()) for each in column.chunks], pa.string()
    )


def common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of every schema. A column whose types have nothing else in common is text."""
    fields: dict[str, list[pa.Field]] = {}
    for schema in dict.fromkeys(each.remove_metadata() for each in schemas):
        for each in schema:
            fields.setdefault(each.name, []).append(each)
    common = []
    for name, alike in fields.items():
        try:
            one = pa.unify_schemas([pa.schema([each]) for each in alike], promote_options="permissive").field(
                0
            )
        except pa.ArrowException:
            one = pa.field(name, pa.string())
        common.append(one if all(name in each.names for each in schemas) else one.with_nullable(True))
    return pa.schema(common, schemas[0].metadata)


def conform(table: pa.Table, schema: pa.Schema, rows: int | None = None) -> pa.Table:
    """The table in a schema that `common_schema` made. `rows` is for a table with no columns."""
    if table.schema == schema:
        return table
    columns = []
    for each in schema:
        if each.name not in table.schema.names:
            columns.append(pa.nulls(rows or len(table), each.type))
        else:
            column = table[each.name]
            try:
                is_printed = each.type == pa.string()
                columns.append(as_text(column) if is_printed else column.cast(each.type))
            except pa.ArrowException:
                raise DataError(f"No one type holds every value of {each.name!r} exactly.") from None
    return pa.Table.from_arrays(columns, schema=schema)


def without_empty_rows(table: pa.Table) -> pa.Table:
    """Spreadsheets leave rows of bare separators, which are neither keywords nor spans."""
    if not table.num_columns or any(column.null_count == 0 for column in table.columns):
        return table
    return table.filter(reduce(pc.or_, (column.is_valid() for column in table.columns)))
