"""Python objects as Arrow's lists and structs, for the spans that an SDK or a labelling tool hands over."""

from collections.abc import Iterable, Mapping, Sequence
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa

# Deeper than any reply. An object that refers to itself ends here too.
_DEEPEST = 8
_SPACY_SPAN = ("start_char", "end_char", "label_", "text")


def records(objects: Iterable[object]) -> pa.Array | None:
    """An array of lists or structs; None if the objects make no such thing."""
    try:
        array = pa.array([_plain(each, _DEEPEST) for each in objects], from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
        return None
    return array if pa.types.is_nested(array.type) else None


def _plain(value: Any, depth: int) -> Any:
    if isinstance(value, Enum):
        return _plain(value.value, depth)
    if value is None or isinstance(value, str | bytes | int | float) or not depth:
        return value if depth else None
    if isinstance(value, np.generic | np.ndarray):
        return _plain(value.tolist(), depth)
    if isinstance(value, Sequence):
        items = [_plain(each, depth - 1) for each in value]
        # doccano's [0, 4, "PER"]. An Arrow list has one type.
        mixed = any(isinstance(each, str) for each in items)
        return [str(each) if mixed and isinstance(each, int | float) else each for each in items]
    if (fields := _fields(value)) is None:
        return value
    return {str(name): _plain(each, depth - 1) for name, each in fields.items()}


def _fields(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if hasattr(type(value), "start_char"):
        return {name: getattr(value, name) for name in _SPACY_SPAN}
    if hasattr(type(value), "pb"):  # A message of Google's client libraries.
        value = type(value).pb(value)
    if hasattr(value, "ListFields"):  # A protocol buffer, which leaves out what is not set.
        return {field.name: each for field, each in value.ListFields()}
    public = {name: each for name, each in getattr(value, "__dict__", {}).items() if not name.startswith("_")}
    return public or None
