"""Spark's types and names, as the rest of textmill needs them."""

from typing import Any

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

from textmill.strings.paths import Path

_STRINGS = (T.StringType, T.CharType, T.VarcharType)
_PLAIN = (
    *_STRINGS,
    T.NumericType,
    T.BooleanType,
    T.BinaryType,
    T.DateType,
    T.TimestampType,
    T.TimestampNTZType,
    T.DayTimeIntervalType,
    T.NullType,
)


def column_at(path: Path) -> Any:
    """Names are quoted, so dots and backticks in them stay text."""
    column = F.col("`" + path[0].replace("`", "``") + "`")
    for name in path[1:]:
        column = column[name]
    return column


def children(kind: Any) -> list[Any]:
    if isinstance(kind, T.StructType):
        return [field.dataType for field in kind]
    if isinstance(kind, T.MapType):
        return [kind.keyType, kind.valueType]
    return [kind.elementType] if isinstance(kind, T.ArrayType) else []


def is_string(kind: Any) -> bool:
    return isinstance(kind, _STRINGS)


def crosses_intact(kind: Any) -> bool:
    """Whether Arrow shows Python the value itself, as it does not for a variant or a user-defined type."""
    if isinstance(kind, T.StructType) and len(set(kind.names)) < len(kind.names):
        return False
    if parts := children(kind):
        return all(map(crosses_intact, parts))
    return isinstance(kind, _PLAIN) or kind.typeName().startswith("time")


def ready_to_cross(column: Any, kind: Any) -> Any:
    """What cannot cross as it is goes as text. Nothing else is cast, since the JVM casts slowly."""
    if crosses_intact(kind):
        return column
    return F.to_json(column) if children(kind) else column.cast("string")


def arrow_type(kind: Any) -> pa.DataType:
    if is_string(kind):
        return pa.string()
    if isinstance(kind, T.StructType):
        return pa.struct([(field.name, arrow_type(field.dataType)) for field in kind])
    if parts := [arrow_type(part) for part in children(kind)]:
        return pa.map_(*parts) if isinstance(kind, T.MapType) else pa.list_(*parts)
    return to_arrow_type(kind) if crosses_intact(kind) else pa.binary()


def spark_type(kind: pa.DataType) -> Any:
    return from_arrow_type(kind, prefer_timestamp_ntz=True)


def text_type_like(kind: Any) -> Any:
    """Keeps a collation, but not the length of a char or varchar: the text may outgrow it."""
    if type(kind) is T.StringType:
        return kind
    collation = getattr(kind, "collation", None)
    return T.StringType(collation) if collation else T.StringType()
