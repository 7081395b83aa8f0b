"""Nested text beside values that cannot cross to Python, such as variants and user-defined types.

Those values stay in the JVM: the column crosses with nulls in their place, and takes them back after.
"""

from typing import Any

from pyspark.sql import functions as F
from pyspark.sql import types as T

from textmill.engines.spark import types
from textmill.errors import WrongTypeError


def hollowed(column: Any, kind: Any) -> Any:
    if types.crosses_intact(kind):
        return column
    if not types.holds(kind, types.is_string):
        return F.lit(None).cast("string")
    if isinstance(kind, T.ArrayType):
        return F.transform(column, lambda item: hollowed(item, kind.elementType))
    if isinstance(kind, T.MapType):
        values = hollowed(F.map_values(column), T.ArrayType(kind.valueType))
        return F.map_from_arrays(F.transform(F.map_keys(column), lambda _, place: place), values)
    if len(set(kind.names)) < len(kind.names):
        raise WrongTypeError(f"Two fields of {kind.simpleString()} have the same name. Rename one.")
    fields = (hollowed(column[each.name], each.dataType).alias(each.name) for each in kind)
    return F.when(column.isNotNull(), F.struct(*fields))


def refilled(old: Any, new: Any, kind: Any) -> Any:
    """`old` with the texts of `new`, which is its hollow copy rewritten."""
    if types.crosses_intact(kind):
        return new
    if not types.holds(kind, types.is_string):
        return old
    if isinstance(kind, T.ArrayType):
        return F.zip_with(old, new, lambda ours, theirs: refilled(ours, theirs, kind.elementType))
    if isinstance(kind, T.MapType):
        values = refilled(F.map_values(old), F.map_values(new), T.ArrayType(kind.valueType))
        return F.map_from_arrays(F.map_keys(old), values)
    fields = (
        refilled(old[each.name], new[each.name], each.dataType).alias(each.name, metadata=each.metadata)
        for each in kind
    )
    return F.when(old.isNotNull(), F.struct(*fields))
