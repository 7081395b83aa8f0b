"""A step drops the categories that no row uses. Where it has changed nothing, they go back."""

from collections.abc import Callable

import pyarrow as pa

from textmill.files.chunks import Chunk, TableChunk


def restore(chunk: Chunk, may_keep: Callable[[pa.Array], bool]) -> Chunk:
    """`may_keep` is given a column's categories, since one that no row uses can still be a secret."""
    for name, before in _categorical(chunk).items():
        assert isinstance(chunk, TableChunk)
        after = chunk.table[name]
        is_same = before.cast(pa.large_string()).equals(after.cast(pa.large_string()))
        if is_same and all(may_keep(each.dictionary) for each in before.chunks):
            chunk.put((name,), before.cast(after.type))
    return chunk


def intact(chunk: TableChunk) -> set[str]:
    """The searched columns that have the same values and categories as before."""
    columns = ((name, before, chunk.table[name]) for name, before in _categorical(chunk).items())
    return {name for name, before, after in columns if before.cast(after.type).equals(after)}


def _categorical(chunk: Chunk) -> dict[str, pa.ChunkedArray]:
    return {
        name: before
        for name, before in chunk.before.items()
        if before is not None and pa.types.is_dictionary(before.type)
    }
