"""Flat NumPy arrays: allocating them, and passing them to and from Arrow without a copy."""

from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from textmill import kernels

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Ints = NDArray[np.int64]

LARGEST_OFFSET = 2**31 - 1
OFFSET_TYPES = {
    pa.string(): np.int32,
    pa.large_string(): np.int64,
    pa.binary(): np.int32,
    pa.large_binary(): np.int64,
}
#: None before PyArrow 16.
STRING_VIEW, BINARY_VIEW = (
    (pa.string_view(), pa.binary_view()) if hasattr(pa, "string_view") else (None, None)
)
#: The layout that is written in place of views: PyArrow can build them from buffers only since 19.
FOR_VIEWS = STRING_VIEW if int(pa.__version__.partition(".")[0]) >= 19 else pa.large_string()
_LIST_VIEWS = tuple(getattr(pa, name) for name in ("ListViewType", "LargeListViewType") if hasattr(pa, name))
_LISTS = (pa.ListType, pa.LargeListType, pa.FixedSizeListType, *_LIST_VIEWS)
_POOLED = 1 << 17


def empty(size: int, dtype: Any = np.int64) -> NDArray[Any]:
    """Large arrays come from Arrow's pool, which reuses memory that NumPy would fault in afresh."""
    if size < _POOLED:
        return np.empty(size, dtype)
    return np.frombuffer(pa.allocate_buffer(int(size) * np.dtype(dtype).itemsize), dtype)


def zeros(size: int, dtype: Any = np.int64) -> NDArray[Any]:
    array = empty(size, dtype)
    array.fill(0)
    return array


def bitmap_for(data: Bytes) -> Ints:
    return zeros(len(data) // 64 + 2)


def positions_in(bitmap: Ints, count: int) -> Ints:
    positions = empty(count + kernels.bitmaps.SPARE)
    if count:
        kernels.bitmaps.list_positions(bitmap, positions)
    return positions[:count]


def group_bounds(groups: Ints, count: int) -> Ints:
    """Where each of `count` groups starts once its members stand together, then their total."""
    bounds = empty(count + 1)
    kernels.grouping.bound_groups(groups, bounds)
    return bounds


def sort_by_group(groups: Ints, count: int) -> tuple[Ints, Ints]:
    """The order that brings each group's members together, and the groups' bounds in it."""
    bounds, order = group_bounds(groups, count), empty(len(groups))
    kernels.grouping.sort_by_group(groups, bounds.copy(), order)
    return order, bounds


def owners_of(sizes: Ints) -> Ints:
    """Each index, as many times as its size."""
    owners = empty(int(sizes.sum()) + 4)
    kernels.grouping.list_owners(sizes, owners)
    return owners[:-4]


def expand(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """For every number in every range: the index of its range, and the number."""
    sizes = ends - starts
    owners = owners_of(sizes)
    return owners, (ends - sizes.cumsum()).take(owners) + np.arange(len(owners))


def valid_rows(array: pa.Array) -> Flags | None:
    """Which rows are not null; None if all are."""
    if not array.null_count:
        return None
    if array.type in (pa.null(), STRING_VIEW):  # One has no bitmap, and the other may have many buffers.
        return to_flags(array.is_valid())
    return _unpack(array.buffers()[0], array.offset, len(array))


def all_valid(*masks: Flags | None) -> Flags | None:
    present = [mask for mask in masks if mask is not None]
    return np.logical_and.reduce(present) if present else None


def to_flags(array: pa.BooleanArray) -> Flags:
    """The values of an array with no nulls."""
    return _unpack(array.buffers()[1], array.offset, len(array))


def _unpack(bitmap: pa.Buffer | None, offset: int, count: int) -> Flags:
    bits, skipped = np.frombuffer(bitmap or b"", np.uint8)[offset // 8 :], offset % 8
    return np.unpackbits(bits, count=skipped + count, bitorder="little")[skipped:].view(np.bool_)


def to_ints(array: pa.Array) -> Ints:
    """The values of an integer array. Those in null slots are arbitrary."""
    array = array if array.type == pa.int64() else array.cast(pa.int64())
    return np.frombuffer(
        array.buffers()[1] or b"", np.int64, len(array), 8 * array.offset if len(array) else 0
    )


def pack(flags: Flags | None) -> pa.Buffer | None:
    return None if flags is None else pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_flags(flags: Flags, valid: Flags | None = None) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(flags), [pack(valid), pack(flags)])


def from_ints(values: Ints, valid: Flags | None = None) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [pack(valid), pa.py_buffer(values)])


def text_buffers(array: pa.Array) -> tuple[Bytes, NDArray[Any]]:
    """The bytes of an array of one of OFFSET_TYPES, and its offsets as stored, which need not start at 0."""
    _, offset_buffer, data_buffer = array.buffers()
    width = np.dtype(OFFSET_TYPES[array.type])
    offsets = np.frombuffer(offset_buffer, width, len(array) + 1, array.offset * width.itemsize)
    return np.frombuffer(data_buffer or b"", np.uint8, offsets[-1] - offsets[0], offsets[0]), offsets


def from_lists(lists: pa.Array) -> tuple[pa.Array, Ints]:
    """The elements of every list (or the entries of every map) that is not null, and the row of each."""
    items, bounds = items_of(lists)
    rows, valid = owners_of(np.diff(bounds)), valid_rows(lists)
    if valid is None or (present := valid[rows]).all():
        return items, rows
    return take(items, from_ints(np.flatnonzero(present))), rows[present]


def items_of(lists: pa.Array) -> tuple[pa.Array, Ints]:
    """The items of lists (or entries of maps), and each list's bounds in them. A null list may have some."""
    kind = lists.type
    if isinstance(kind, pa.FixedSizeListType):
        bounds = np.arange(len(lists) + 1) * kind.list_size
        return lists.values.slice(lists.offset * kind.list_size, bounds[-1]), bounds
    if not len(lists):
        return lists.values[:0], zeros(1)
    if isinstance(kind, _LIST_VIEWS):
        return lists.flatten(), np.append(0, to_ints(lists.value_lengths().fill_null(0)).cumsum())
    width = np.dtype(np.int64 if isinstance(kind, pa.LargeListType) else np.int32)
    stored = np.frombuffer(lists.offsets.buffers()[1], width, len(lists) + 1, lists.offset * width.itemsize)
    bounds = np.subtract(stored, stored[0], out=empty(len(stored)))
    return lists.values.slice(stored[0], bounds[-1]), bounds


def lists_like(model: pa.Array, bounds: Ints, field: pa.Field, items: pa.Array) -> pa.Array:
    """Undo `items_of(model)`, with other items."""
    kind, index = model.type, [bounds]
    if pa.types.is_map(kind):
        kind = pa.map_(*field.type, keys_sorted=kind.keys_sorted)
    elif isinstance(kind, pa.FixedSizeListType):
        kind, index = pa.list_(field, kind.list_size), []
    elif isinstance(kind, _LIST_VIEWS):
        kind = (pa.list_view if pa.types.is_list_view(kind) else pa.large_list_view)(field)
        index = [bounds[:-1], np.diff(bounds)]
    else:
        kind = (pa.large_list if pa.types.is_large_list(kind) else pa.list_)(field)
    width = np.int64 if str(kind).startswith("large") else np.int32
    buffers = [pack(valid_rows(model)), *(pa.py_buffer(each.astype(width, copy=False)) for each in index)]
    return pa.Array.from_buffers(kind, len(model), buffers, children=[items])


def from_pairs(pairs: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The first and the second element of each list; null for a list of any other length."""
    elements, owners = from_lists(pairs)
    bounds = group_bounds(owners, len(pairs))
    is_pair = np.diff(bounds) == 2
    return take(elements, from_ints(bounds[:-1], is_pair)), take(
        elements, from_ints(bounds[:-1] + 1, is_pair)
    )


def decoded(array: pa.Array) -> pa.Array:
    """The same values with no dictionary, run-end encoding or extension type at the top."""
    if isinstance(array, pa.ExtensionArray):
        return decoded(array.storage)
    if isinstance(array, pa.DictionaryArray):
        return take(decoded(array.dictionary), array.indices)
    if isinstance(array, pa.RunEndEncodedArray):
        runs = np.searchsorted(to_ints(array.run_ends), np.arange(len(array)) + array.offset, "right")
        return take(decoded(array.values), from_ints(runs))
    return array


def take(array: pa.Array, indices: pa.Array) -> pa.Array:
    """Arrow's `take`, which has no kernel for views and overflows on narrow offsets."""
    wide = widened(array.type)
    return (array if wide == array.type else array.cast(wide)).take(indices)


def widened(kind: pa.DataType) -> pa.DataType:
    """The type with 64-bit offsets in place of narrow ones and of views, at every depth."""
    if pa.types.is_string(kind) or kind == STRING_VIEW:
        return pa.large_string()
    if kind == BINARY_VIEW:
        return pa.large_binary()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(widened(field.type)) for field in kind])
    if pa.types.is_map(kind) and STRING_VIEW is not None:  # An older PyArrow can abort as it casts a map.
        return pa.map_(widened(kind.key_type), widened(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(widened(kind.value_type))
    return kind


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, _LISTS)


def item_type(kind: pa.DataType) -> pa.DataType | None:
    """The type of a list's items or a map's values; None for any other."""
    kind = value_type(kind)
    return kind.item_type if pa.types.is_map(kind) else kind.value_type if is_list(kind) else None


def value_type(kind: pa.DataType) -> pa.DataType:
    """The type that `decoded` gives."""
    if isinstance(kind, pa.BaseExtensionType):
        return value_type(kind.storage_type)
    return value_type(kind.value_type) if isinstance(kind, pa.DictionaryType | pa.RunEndEncodedType) else kind


def chunks_of(column: pa.Array | pa.ChunkedArray) -> list[pa.Array]:
    """At least one chunk, and none in vain: none is empty, and neighbours with one dictionary are joined."""
    chunks = [each for each in ([column] if isinstance(column, pa.Array) else column.chunks) if len(each)]
    if len(chunks) < 2 or not pa.types.is_dictionary(column.type):
        return chunks or [pa.nulls(0, column.type)]
    runs = (list(run) for _, run in groupby(chunks, lambda chunk: _identity(chunk.dictionary)))
    return [
        pa.DictionaryArray.from_arrays(
            pa.concat_arrays([each.indices for each in run]),
            run[0].dictionary,
            ordered=column.type.ordered,
            safe=False,
        )
        for run in runs
    ]


def _identity(array: pa.Array) -> tuple[int, ...]:
    return array.offset, len(array), *(buffer.address for buffer in array.buffers() if buffer is not None)


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, of the column's type unless Arrow cannot join the chunks in that type."""
    if isinstance(column, pa.Array) and len(column):
        return column
    chunks = chunks_of(column)
    if len(chunks) == 1:
        return chunks[0]
    if pa.types.is_dictionary(column.type) and (
        column.type.index_type != pa.int32() or any(chunk.dictionary.null_count for chunk in chunks)
    ):
        chunks = list(map(decoded, chunks))
    try:
        return pa.concat_arrays(chunks)
    except pa.ArrowInvalid:  # The offsets overflow.
        return pa.concat_arrays([chunk.cast(widened(chunk.type)) for chunk in chunks])
