"""Values crossing between formats that have different types."""

import json
from collections.abc import Callable, Iterable, Sequence
from datetime import date, datetime, time, timedelta
from functools import reduce
from itertools import groupby
from typing import Any

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Raw

from textmill.columns import formatting
from textmill.errors import DataError


class Shown:
    """A sheet's cell that is not text. Most are never looked at, so `show` gives value and text on demand."""

    __slots__ = ("_saved", "_show", "format")

    def __init__(self, saved: Any, show: Callable[[Any], tuple[Any, str]], format: str = "General") -> None:
        self._saved, self._show, self.format = saved, show, format

    @property
    def value(self) -> Any:
        return self._show(self._saved)[0]

    @property
    def text(self) -> str:
        return self._show(self._saved)[1]


def cell_value(cell: object) -> Any:
    """What a format with types should hold. Zeros in front make a number a code, such as a ZIP code."""
    if not isinstance(cell, Shown):
        return cell
    is_code = type(cell.value) is int and cell.text[:1] == "0" and cell.text[1:2].isdigit()
    return cell.text if is_code else cell.value


def _for_json(cell: object) -> object:
    if not isinstance(cell, Shown):
        raise TypeError(type(cell))
    return cell.text if isinstance(cell.value, timedelta) else cell_value(cell)


JSON_ENCODER = msgspec.json.Encoder(decimal_format="number", enc_hook=_for_json)
to_json = JSON_ENCODER.encode
_decode_exactly = msgspec.json.Decoder(float_hook=Raw).decode
OBJECTS = msgspec.json.Decoder(dict[str, Raw])
# msgspec knows no NaN, so while it parses, numbers that nobody would type stand in.
_STAND_INS = {"NaN": "0.0E-0007304186259", "Infinity": "0.0E-0009526814037"}


def from_json(data: bytes | Raw, *, exact: bool = False) -> Any:
    """With `exact`, fractions stay as they were typed: 19.90 is not 19.9, and 1e999 is no error."""
    try:
        return (_decode_exactly if exact else msgspec.json.decode)(data)
    except msgspec.DecodeError:
        number = Raw if exact else float
        return json.loads(bytes(data), parse_float=number, parse_constant=number)


def members(data: bytes | Raw) -> dict[str, Raw]:
    """The members of a JSON object, unparsed."""
    try:
        return OBJECTS.decode(data)
    except msgspec.DecodeError:
        return with_constants(OBJECTS.decode(without_constants(bytes(data))))


def without_constants(data: bytes) -> bytes:
    for constant, number in _STAND_INS.items():
        data = data.replace(constant.encode(), number.encode())
    return data


def restored(text: str) -> str:
    """Undoes `without_constants`."""
    for constant, number in _STAND_INS.items():
        text = text.replace(number, constant)
    return text


def with_constants(record: dict[str, Raw]) -> dict[str, Raw]:
    return {restored(name): Raw(restored(str(value, "utf-8"))) for name, value in record.items()}


def cell_text(value: object) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, Shown):
        return value.text
    if isinstance(value, date | time):
        return value.isoformat()
    return str(value) if isinstance(value, timedelta) else to_json(value).decode()


def typed_array(cells: Sequence[Any]) -> pa.Array:
    """The cells in the one type that holds them all exactly, which is text if there is no other."""
    values = list(map(cell_value, cells)) if Shown in set(map(type, cells)) else cells
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {date, datetime}:
        values = [datetime.combine(each, time()) if type(each) is date else each for each in values]
        kinds = {datetime}
    if len(kinds) <= 1 or kinds == {int, float}:
        try:
            return pa.array(values)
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


def no_rows(names: Iterable[str]) -> pa.Table:
    """A table of text columns. `Schema.empty_table` takes far longer for each."""
    names = list(names)
    return pa.Table.from_arrays([pa.nulls(0, pa.string())] * len(names), names)


def each_field(field: pa.Field, change: Callable[[pa.Field], pa.Field]) -> pa.Field:
    """Changes the fields inside a field, at any depth, and then the field itself."""
    kind = field.type
    inner = [each_field(kind.field(at), change) for at in range(kind.num_fields)]
    if pa.types.is_struct(kind):
        kind = pa.struct(inner)
    elif pa.types.is_map(kind):
        kind = pa.map_(inner[0].type[0].with_nullable(False), inner[0].type[1], kind.keys_sorted)
    elif pa.types.is_fixed_size_list(kind):
        kind = pa.list_(inner[0], kind.list_size)
    elif hasattr(kind, "value_field"):  # The function that makes each kind of list has that kind's name.
        kind = getattr(pa, str(kind).partition("<")[0], pa.list_)(inner[0])
    return change(field.with_type(kind))


def innermost(array: pa.Array) -> list[pa.Array]:
    """The arrays inside lists, maps and structs, or else the array itself."""
    if not array.type.num_fields:
        return [array]
    parts = array.flatten() if pa.types.is_struct(array.type) else [array.values]
    return [each for part in parts for each in innermost(part)]


def common_schema(schemas: Sequence[pa.Schema]) -> pa.Schema:
    """Every column of every schema. A column whose types have nothing else in common is text."""
    fields: dict[str, list[pa.Field]] = {}
    bare = [each.remove_metadata() for each in schemas]
    distinct = [next(run) for _, run in groupby(bare, lambda each: each.serialize().to_pybytes())]
    if len(distinct) == 1:
        return schemas[0]
    for schema in distinct:
        for each in schema:
            fields.setdefault(each.name, []).append(each)
    common = []
    for name, alike in fields.items():
        try:
            (one,) = pa.unify_schemas([pa.schema([each]) for each in alike], promote_options="permissive")
        except pa.ArrowException:
            one = pa.field(name, pa.string())
        if any(each.metadata != one.metadata for each in alike):  # It can list an Enum's categories.
            one = one.remove_metadata()
        common.append(one if len(alike) == len(distinct) else one.with_nullable(True))
    return pa.schema(common, schemas[0].metadata)


def conform(table: pa.Table, schema: pa.Schema, rows: int | None = None) -> pa.Table:
    """The table in a schema that `common_schema` made. `rows` is for a table with no columns."""
    if table.schema == schema:
        return pa.Table.from_arrays(table.columns, schema=schema) if len(schema) else table
    columns, names = [], set(table.column_names)
    for each in schema:
        if each.name not in names:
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
