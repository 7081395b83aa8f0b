"""The text that a field gives in each row."""

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Strings, arrays
from textmill.columns.formatting import to_strings
from textmill.columns.paths import entries_of, field_at
from textmill.errors import Private, RowError
from textmill.verbs.fill.fields import Field, Rules

# How the command hands over an object of a JSON file, which has no schema: as its text.
_OBJECT = pa.struct([("", pa.string())])


def texts_of(field: Field, column: pa.Array, rules: Rules) -> Strings:
    """Null in the rows whose result is to be null."""
    values, lacking = _read(field, column)
    if values.type == _OBJECT:
        values = field_at(values, ("",))
    text = (
        field.format.apply(values) if field.format and values.null_count < len(values) else to_strings(values)
    )
    if text.valid is None:
        return text
    if lacking is not None and lacking.any():
        if rules.on_missing == "error":
            problem = [
                "The placeholder ",
                Private(repr(field.written[:80])),
                " names a key that the map lacks.",
            ]
            raise RowError(problem, int(lacking.argmax()))
        if rules.on_missing == "keep":
            text = _filled(text, lacking, field.written)
    if (null := rules.null_for(field.path)) is not None and text.valid is not None:
        text = _filled(text, ~text.valid if lacking is None else ~text.valid & ~lacking, null)
    return text


def _filled(text: Strings, rows: Flags, filler: str) -> Strings:
    """With the filler in these null rows."""
    valid = None if text.valid is None else text.valid | rows
    return text.filled(np.flatnonzero(rows), Strings.of_one(filler)).only(valid)


def _read(field: Field, values: pa.Array) -> tuple[pa.Array, Flags | None]:
    """The values, and the rows in which a map on the way is not null but lacks the key."""
    lacking = None
    for name in field.path[1:]:
        outer = arrays.decoded(values)
        if pa.types.is_struct(outer.type):
            values = field_at(outer, (name,))
            continue
        present = _has_key(outer, name)
        values = field_at(outer, (name,)) if present.any() else pa.nulls(len(outer), pa.string())
        lacks = arrays.to_flags(outer.is_valid()) & ~present
        lacking = lacks if lacking is None else lacking | lacks
        if not present.any():
            break
    return values, lacking


def _has_key(maps: pa.Array, key: str) -> Flags:
    import pyarrow.compute as pc

    keys, _, rows = entries_of(maps)
    present = np.zeros(len(maps), np.bool_)
    if not pa.types.is_nested(keys.type):
        present[rows[arrays.to_flags(pc.equal(keys.cast(pa.large_string()), key).fill_null(False))]] = True
    return present
