"""A step drops the categories that no row uses. Where it has changed nothing, they go back."""

from collections.abc import Callable

import pyarrow as pa

from textmill.files.chunks import Chunk, TableChunk
from textmill.files.values import each_field, innermost


def keeping(process: Callable[[Chunk], Chunk], chunk: Chunk, may_keep: Callable[[pa.Array], bool]) -> Chunk:
    """`may_keep` is given a column's categories, since one that no row uses can still be a secret."""
    if chunk.layout.format != "parquet":
        return process(chunk)
    read, chunk = chunk.to_table(typed=True), process(chunk)
    assert isinstance(chunk, TableChunk)
    for field in read.schema:
        if field.name not in chunk.before or "dictionary<" not in str(field.type):
            continue
        plain, after = each_field(field, _decoded).type, chunk.table[field.name]
        before = chunk.before[field.name] or read[field.name]  # The first has the rows that `after` has.
        inside = (each for part in before.chunks for each in innermost(part))
        if (
            each_field(chunk.table.field(field.name), _decoded).type == plain
            and before.cast(plain).equals(after.cast(plain))
            and all(may_keep(each.dictionary) for each in inside if pa.types.is_dictionary(each.type))
        ):
            chunk.put((field.name,), before.cast(after.type))
            chunk.before[field.name] = before
    return chunk


def intact(chunk: TableChunk) -> set[str]:
    """The searched columns that have the same values and categories as before."""
    return {
        name
        for name, before in chunk.before.items()
        if before is not None
        and "dictionary<" in str(before.type)
        and before.cast(chunk.table[name].type).equals(chunk.table[name])
    }


def _decoded(field: pa.Field) -> pa.Field:
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    return pa.field(field.name, pa.large_string() if kind == pa.string() else kind)
