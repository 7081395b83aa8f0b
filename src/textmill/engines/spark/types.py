"""Spark's types and names, as the rest of textmill needs them."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from copy import copy
from typing import Any
from uuid import uuid4

import pyarrow as pa
from pyspark.sql import functions as F
from pyspark.sql import types as T
from pyspark.sql.pandas.types import from_arrow_type, to_arrow_type

from textmill.columns.paths import Each, Path
from textmill.errors import Part, TextmillError

#: How the errors of a query that is being built are to be worded, since only their text gets out of Spark.
WORDING: ContextVar[Callable[[TextmillError], TextmillError]] = ContextVar("wording", default=copy)
_CHAR_LENGTH = "__CHAR_VARCHAR_TYPE_STRING"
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


def quoted(name: str) -> str:
    """Dots and backticks in the name stay text."""
    return "`" + name.replace("`", "``") + "`"


def scratch_name() -> str:
    return f"textmill_{uuid4().hex}"


def column_at(path: Path) -> Any:
    return F.col(".".join(map(quoted, path)))


def type_at(schema: Any, path: Path) -> Any:
    for name in path:
        schema = children(schema)[-1] if isinstance(name, Each) else schema[name].dataType
    return schema


def value_at(schema: Any, path: Path) -> tuple[Any, Any]:
    """A column and its type, for a path that may end in the key of a map, or of a list of entries."""
    parent = type_at(schema, path[:-1])
    if isinstance(parent, T.StructType):
        return column_at(path), type_at(schema, path)
    if isinstance(parent, T.MapType):
        return column_at(path[:-1])[path[-1]], parent.valueType
    entries = F.filter(column_at(path[:-1]), lambda entry: entry["key"] == path[-1])
    return F.get(entries, 0)["value"], parent.elementType["value"].dataType


def raising(error: type[TextmillError], *parts: Any) -> Any:
    """An expression that fails in the JVM, with the words that Python would use."""
    return F.raise_error(F.concat(F.lit(f"{error.__module__}.{error.__name__}: "), *parts))


def words(*parts: Part) -> Any:
    """A fixed piece of a message for `raising`."""
    return F.lit(str(WORDING.get()(TextmillError(*parts))))


def numbered(kinds: Sequence[Any], prefix: str = "c") -> Any:
    return T.StructType([T.StructField(f"{prefix}{place}", kind) for place, kind in enumerate(kinds)])


def children(kind: Any) -> list[Any]:
    if isinstance(kind, T.StructType):
        return [field.dataType for field in kind]
    if isinstance(kind, T.MapType):
        return [kind.keyType, kind.valueType]
    return [kind.elementType] if isinstance(kind, T.ArrayType) else []


def is_string(kind: Any) -> bool:
    return isinstance(kind, _STRINGS)


def holds(kind: Any, is_sought: Callable[[Any], bool]) -> bool:
    """Whether there is such a value at any depth. A map's keys do not count."""
    parts = [kind.valueType] if isinstance(kind, T.MapType) else children(kind)
    return is_sought(kind) or any(holds(part, is_sought) for part in parts)


def is_sealed_text(kind: Any) -> bool:
    """Whether this may hold text that no verb can reach."""
    if isinstance(kind, T.UserDefinedType):
        return holds(kind.sqlType(), is_string)
    return bool(kind.typeName() == "variant")


def _consists_of(kind: Any, is_fit: Callable[[Any], bool]) -> bool:
    if isinstance(kind, T.StructType) and len(set(kind.names)) < len(kind.names):
        return False
    parts = children(kind)
    return all(_consists_of(part, is_fit) for part in parts) if parts else is_fit(kind)


def _is_plain(kind: Any) -> bool:
    # Times and shapes are known by name, since older versions lack their classes.
    return isinstance(kind, _PLAIN) or kind.typeName().startswith(("time", "geo"))


def crosses_intact(kind: Any) -> bool:
    """Whether Arrow shows Python the value itself, as it does not for a variant or a user-defined type."""
    return _consists_of(kind, _is_plain)


def passes_through(kind: Any) -> bool:
    """Whether a value can go to Python and come back, understood or not."""
    return _consists_of(
        kind,
        lambda part: _is_plain(part) or isinstance(part, T.UserDefinedType) or part.typeName() == "variant",
    )


def ready_to_cross(column: Any, kind: Any) -> Any:
    """What cannot cross as it is goes as text. Nothing else is cast, since the JVM casts slowly."""
    if crosses_intact(kind):
        return column
    if children(kind):
        return F.to_json(column, {"timeZone": "UTC", "ignoreNullFields": "false"})
    return column.cast("string")


def arrow_type(kind: Any) -> pa.DataType:
    if is_string(kind):
        return pa.string()
    if isinstance(kind, T.TimestampType):  # Versions differ in how they are told the zone.
        return pa.timestamp("us", "UTC")
    if isinstance(kind, T.StructType):
        return pa.struct([pa.field(each.name, arrow_type(each.dataType), each.nullable) for each in kind])
    if isinstance(kind, T.MapType):
        return pa.map_(
            arrow_type(kind.keyType), pa.field("value", arrow_type(kind.valueType), kind.valueContainsNull)
        )
    if isinstance(kind, T.ArrayType):
        return pa.list_(pa.field("element", arrow_type(kind.elementType), kind.containsNull))
    return to_arrow_type(kind) if crosses_intact(kind) else pa.binary()


def spark_type(kind: pa.DataType) -> Any:
    return from_arrow_type(kind, prefer_timestamp_ntz=True)


def rewritten(kind: Any, nulls: bool = False) -> Any:
    """The type once its texts are new, and with `nulls`, perhaps null.

    It keeps a collation, but not the length of a char or varchar: the text may outgrow it.
    """

    def part(inner: Any, is_nullable: bool) -> tuple[Any, bool]:
        return rewritten(inner, nulls), is_nullable or (nulls and is_string(inner))

    if isinstance(kind, T.StructType):
        return T.StructType(
            [T.StructField(each.name, *part(each.dataType, each.nullable), notes_of(each)) for each in kind]
        )
    if isinstance(kind, T.MapType):
        return T.MapType(kind.keyType, *part(kind.valueType, kind.valueContainsNull))
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(*part(kind.elementType, kind.containsNull))
    if not isinstance(kind, T.CharType | T.VarcharType):
        return kind
    collation = getattr(kind, "collation", None)
    return T.StringType(collation) if collation else T.StringType()


def undescribed(kind: Any) -> Any:
    """Without metadata and collations. Arrow may not carry them, and Spark 4.1 then refuses a result."""
    if isinstance(kind, T.StructType):
        return T.StructType(
            [T.StructField(each.name, undescribed(each.dataType), each.nullable) for each in kind]
        )
    if isinstance(kind, T.MapType):
        return T.MapType(*map(undescribed, children(kind)), kind.valueContainsNull)
    if isinstance(kind, T.ArrayType):
        return T.ArrayType(undescribed(kind.elementType), kind.containsNull)
    return T.StringType() if is_string(kind) else kind


def notes_of(field: Any) -> dict[str, Any]:
    """The metadata that a rewritten field keeps."""
    return {key: value for key, value in field.metadata.items() if key != _CHAR_LENGTH}


def described_like(kind: Any, model: Any) -> Any:
    """A struct whose fields have the metadata of those in `model`."""
    if not (isinstance(kind, T.StructType) and isinstance(model, T.StructType)):
        return kind
    models = {each.name: each for each in model}
    pairs = ((each, models.get(each.name, each)) for each in kind)
    return T.StructType(
        [
            T.StructField(new.name, described_like(new.dataType, old.dataType), new.nullable, notes_of(old))
            for new, old in pairs
        ]
    )
