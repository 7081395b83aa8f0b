"""The value formatter: one text for a value of any type, whichever engine it came from."""

from typing import Any

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import arrays
from textmill.columns.strings import Strings, is_text

TEXT = pa.large_string()
PERIOD, INTERVAL = "pandas.period", "pandas.interval"
#: The extension types that do not print as their storage does.
OWN_FORMS = ("arrow.uuid", PERIOD, INTERVAL)


def to_strings(array: pa.Array) -> Strings:
    if pa.types.is_signed_integer(array.type):
        data = arrays.empty(kernels.integers.LONGEST * len(array), np.uint8)
        offsets = arrays.empty(len(array) + 1)
        kernels.integers.print_integers(arrays.to_ints(array), data, offsets)
        return Strings(data[: offsets[-1]], offsets).only(arrays.valid_rows(array))
    return Strings.from_arrow(array if is_text(array.type) else as_text(array))


def as_text(array: pa.Array) -> pa.Array:
    """Large strings, null where the value is."""
    from textmill.columns.printing import printed

    return printed(array)


def is_binary(kind: pa.DataType) -> bool:
    return str(kind) in ("binary", "large_binary", "binary_view") or pa.types.is_fixed_size_binary(kind)


def extension_name(kind: pa.DataType) -> str:
    """That of a type or of a dictionary's values; empty if it is no extension."""
    return getattr(kind.value_type if pa.types.is_dictionary(kind) else kind, "extension_name", "")


def from_pandas(array: pa.Array) -> Any:
    """pandas' own array of periods or intervals; None for any other type."""
    if extension_name(array.type) not in (PERIOD, INTERVAL):
        return None
    if pa.types.is_dictionary(array.type):
        array = array.dictionary.take(array.indices)
    return array.type.to_pandas_dtype().__from_arrow__(array)
