"""Cut columns into batches, and put the results together again."""

from collections.abc import Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from textmill.columns import arrays, views
from textmill.columns.threads import in_parallel

Column: TypeAlias = pa.Array | pa.ChunkedArray

# Large enough that Python's share of a batch is small, and small enough to stay in the processor's cache.
_BATCH_BYTES = 4 << 20
_SMALLEST_SHARED_BYTES = 512 << 10
_ROW_BYTES = 16
_SAMPLE = 4096


def _typical_size(array: pa.Array) -> float:
    """Roughly the bytes of work in a row. Its buffers say little, since slices share them."""
    kind = array.type
    if not len(array):
        return 0
    if kind in arrays.OFFSET_TYPES:
        return _ROW_BYTES + len(arrays.text_buffers(array)[0]) / len(array)
    if kind == arrays.STRING_VIEW:
        return _ROW_BYTES + views.typical_size(array)
    if pa.types.is_struct(kind):
        return _ROW_BYTES + sum(_typical_size(array.field(place)) for place in range(kind.num_fields))
    if arrays.is_list(kind):
        sample = array[len(array) // 2 :][:_SAMPLE]
        items = arrays.items_of(sample)[0]
        return _ROW_BYTES + _typical_size(items) * len(items) / len(sample)
    return _ROW_BYTES


def _rough_size(column: Column) -> int:
    return int(_typical_size(max(arrays.chunks_of(column), key=len)) * len(column))


def batch_bounds(columns: Sequence[Column]) -> list[tuple[int, int]]:
    """At least one batch, and one for each thread if that pays. None joins large chunks: that copies."""
    count = len(columns[0])
    if sum(column.get_total_buffer_size() for column in columns) <= _SMALLEST_SHARED_BYTES:
        return [(0, count)]
    size = sum(map(_rough_size, columns))
    batch_bytes = max(min(_BATCH_BYTES, size // pa.cpu_count()), _SMALLEST_SHARED_BYTES)
    if size <= batch_bytes:
        return [(0, count)]
    batch_rows = max(count * batch_bytes // size, 1)
    cuts, end = [0], 0
    for chunk in arrays.chunks_of(columns[0]):
        start, end = cuts[-1], end + len(chunk)
        if 4 * (end - start) >= batch_rows or start < end == count:
            parts = max(round((end - start) / batch_rows), 1)
            cuts += [start + (end - start) * part // parts for part in range(1, parts + 1)]
    return list(pairwise(cuts))


def chunked(batches: Sequence[pa.Array]) -> pa.ChunkedArray:
    """If one batch outgrew its type, all take the wide one."""
    if any(batch.type != batches[0].type for batch in batches):
        batches = [batch.cast(arrays.widened(batch.type)) for batch in batches]
    return pa.chunked_array(batches)


def one_array(results: pa.ChunkedArray) -> pa.Array:
    """Like `arrays.whole`, but text is copied on all threads: on one, that takes as long as a quick job."""
    if results.num_chunks < 2 or results.type not in arrays.OFFSET_TYPES:
        return arrays.whole(results)
    parts = [arrays.text_buffers(chunk) for chunk in results.chunks]
    starts = np.cumsum([0, *(len(data) for data, _ in parts)])
    rows = np.cumsum([0, *map(len, results.chunks)])
    kind = results.type if starts[-1] <= arrays.LARGEST_OFFSET else pa.large_string()
    data, offsets = (
        arrays.empty(starts[-1], np.uint8),
        arrays.empty(len(results) + 1, arrays.OFFSET_TYPES[kind]),
    )
    offsets[-1] = len(data)

    def copy(index: int) -> None:
        part, part_offsets = parts[index]
        data[starts[index] : starts[index + 1]] = part
        shift = starts[index] - part_offsets[0]
        np.add(part_offsets[:-1], shift, out=offsets[rows[index] : rows[index + 1]], casting="unsafe")

    in_parallel(copy, range(len(parts)))
    valid = arrays.whole(results.is_valid()).buffers()[1] if results.null_count else None
    return pa.Array.from_buffers(kind, len(results), [valid, pa.py_buffer(offsets), pa.py_buffer(data)])
