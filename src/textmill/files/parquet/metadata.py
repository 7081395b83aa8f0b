"""Keeps the schemas that Arrow and Spark store in a Parquet footer true of the columns that are written."""

import base64
import json
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from textmill.files.layout import Layout, Search
from textmill.files.parquet.footer import Footer, Stored
from textmill.files.parquet.thrift import Struct
from textmill.files.values import each_field

_KEY, _VALUE = 1, 2
_ARROW = b"ARROW:schema"
_SPARK = b"org.apache.spark.sql.parquet.row.metadata"
_PANDAS, _GEOMETRY = b"pandas", b"geo"
# These say how to read dates, times and types. People and programs put what they like under other keys.
_STRUCTURAL = re.compile(
    rb"org\.apache\.spark\.(version|legacyDateTime|legacyINT96|timeZone)|writer\.(time\.zone|date\.proleptic)"
)
_STRUCTURAL_IN_FIELD = (b"ARROW:extension:", b"PARQUET:field_id", b"_PL_")
_STRUCTURAL_MEMBERS = {
    _PANDAS: ("index_columns", "column_indexes", "columns", "creator", "pandas_version"),
    _GEOMETRY: ("version", "primary_column", "columns"),
    _SPARK: ("type", "fields"),
}
_SPARK_NAMES = {
    "int64": "long",
    "int32": "integer",
    "double": "double",
    "bool": "boolean",
    "string": "string",
    "large_string": "string",
}


def spark_columns(footer: Struct, kind: str) -> list[str]:
    """The columns that hold a type which the file does not declare, so that only Spark knows it."""
    fields = _spark_fields(_pairs(footer))
    return [name for name, field in fields.items() if re.search(f'[tT]ype": "{kind}', json.dumps(field))]


def has_notes(footer: Struct, schema: pa.Schema) -> bool:
    """Whether masking would leave anything out."""
    pairs = {key: value for key, value in _pairs(footer).items() if key != _ARROW}
    kept = _without_notes(pairs, lambda texts: set())
    return (
        kept.keys() != pairs.keys()
        or b'"comment"' in pairs.get(_SPARK, b"")
        or not all(each_field(each, _bare).equals(each, check_metadata=True) for each in schema)
    )


def metadata_for(schema: pa.Schema, layout: Layout) -> list[Struct]:
    """The input's own keys, changed only as far as the steps have changed the schema, or as masking needs."""
    stored: Stored | None = layout.stored
    pairs = _pairs(stored.footer) if stored else {_ARROW: b""}
    if stored is None or layout.masking or not schema.equals(stored.schema, check_metadata=True):
        read, now = (stored and stored.schema.metadata) or {}, schema.metadata or {}
        pairs = {key: value for key, value in pairs.items() if key in now or key not in read or key == _ARROW}
        pairs |= {key: value for key, value in now.items() if value != read.get(key)}
        if stored and _SPARK in pairs:
            try:
                pairs[_SPARK] = _spark_schema(schema, stored, _spark_fields(pairs))
            except KeyError:  # Without the key, Spark goes by the file.
                del pairs[_SPARK]
        fields = [_as_stored(each, stored) for each in schema]
        if layout.masking:
            pairs, fields = _without_notes(pairs, layout.search), [each_field(each, _bare) for each in fields]
        if _ARROW in pairs:
            others = {key: value for key, value in pairs.items() if key != _ARROW}
            pairs[_ARROW] = base64.b64encode(pa.schema(fields, others).serialize())
    return [{_KEY: key, _VALUE: value} for key, value in pairs.items()]


def _without_notes(pairs: dict[bytes, bytes], search: Search) -> dict[bytes, bytes]:
    """Notes are dropped and not searched: they can be escaped, packed or pickled."""
    kept = {key: value for key, value in pairs.items() if key == _ARROW or _STRUCTURAL.fullmatch(key)}
    for key in pairs.keys() & _STRUCTURAL_MEMBERS:
        with suppress(AttributeError, KeyError, TypeError, ValueError):
            whole = json.loads(pairs[key], object_hook=_without_comments if key == _SPARK else None)
            for axis in (*whole["index_columns"], *whole["column_indexes"]) if key == _PANDAS else ():
                if (
                    isinstance(axis, dict)
                    and axis["name"] is not None
                    and search([str(axis["name"])]) != set()
                ):
                    axis.update(dict.fromkeys(axis.keys() & {"name", "field_name"}))
            kept[key] = json.dumps(
                {name: whole[name] for name in _STRUCTURAL_MEMBERS[key] if name in whole}
            ).encode()
    return {key: kept[key] for key in pairs if key in kept}


def _without_comments(field: dict[str, Any]) -> dict[str, Any]:
    """Spark's own entries, such as a collation, start with two underscores."""
    if isinstance(field.get("metadata"), dict):
        field["metadata"] = {key: value for key, value in field["metadata"].items() if key.startswith("__")}
    return field


def _bare(field: pa.Field) -> pa.Field:
    kept = {
        key: value for key, value in (field.metadata or {}).items() if key.startswith(_STRUCTURAL_IN_FIELD)
    }
    return pa.field(field.name, field.type, field.nullable, kept or None)


def _pairs(footer: Struct) -> dict[bytes, bytes]:
    items = footer[Footer.METADATA].values if Footer.METADATA in footer else []
    return {each[_KEY]: each.get(_VALUE, b"") for each in items}


def _as_stored(field: pa.Field, stored: Stored | None) -> pa.Field:
    """A column that the reader gave another type goes back in its own."""
    if stored and field.name in stored.columns:
        read, arrow = stored.schema.field(field.name).type, stored.arrow.field(field.name).type
        return field if read == arrow else field.with_type(arrow)
    return field


def _spark_fields(pairs: dict[bytes, bytes]) -> dict[str, Any]:
    with suppress(KeyError, TypeError, ValueError):
        return {each["name"]: each for each in json.loads(pairs[_SPARK])["fields"]}
    return {}


def _spark_schema(schema: pa.Schema, stored: Stored, old: dict[str, Any]) -> bytes:
    """Spark believes this over the file, and would not see a column that a step has added."""
    fields = [
        _spark_field(each, stored.schema.field(each.name) if each.name in old else None, old.get(each.name))
        for each in schema
    ]
    return json.dumps({"type": "struct", "fields": fields}).encode()


def _spark_field(field: pa.Field, read: pa.Field | None, old: Any) -> dict[str, Any]:
    """`old` is how Spark described the field that Arrow read as `read`."""
    kind = _spark_type(field.type, read and read.type, old and old["type"])
    return {"name": field.name, "metadata": {}, **(old or {}), "type": kind, "nullable": field.nullable}


def _spark_type(kind: pa.DataType, read: pa.DataType | None, old: Any) -> Any:
    if read is not None and kind == read:
        return old
    if pa.types.is_struct(kind):
        olds = {each["name"]: each for each in old["fields"]} if old else {}
        fields = [
            _spark_field(
                each, read.field(each.name) if read and each.name in olds else None, olds.get(each.name)
            )
            for each in kind
        ]
        return {"type": "struct", "fields": fields}
    if pa.types.is_map(kind):
        value = _spark_type(kind.item_type, read and read.item_type, old and old["valueType"])
        return {
            "type": "map",
            "keyType": "string",
            **(old or {}),
            "valueType": value,
            "valueContainsNull": True,
        }
    if pa.types.is_list(kind) or pa.types.is_large_list(kind):
        item = _spark_type(kind.value_type, read and read.value_type, old and old["elementType"])
        return {"type": "array", "elementType": item, "containsNull": True}
    return _SPARK_NAMES[str(kind)]
