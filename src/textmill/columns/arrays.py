"""Flat NumPy arrays: allocating them, and passing them to and from Arrow without a copy."""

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
_POOLED = 1 << 14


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
    return to_flags(array.is_valid())


def all_valid(*masks: Flags | None) -> Flags | None:
    present = [mask for mask in masks if mask is not None]
    return np.logical_and.reduce(present) if present else None


def to_flags(array: pa.BooleanArray) -> Flags:
    """The values of an array with no nulls."""
    bits = np.frombuffer(array.buffers()[1] or b"", np.uint8)[array.offset // 8 :]
    skipped = array.offset % 8
    return np.unpackbits(bits, count=skipped + len(array), bitorder="little")[skipped:].view(np.bool_)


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
    if pa.types.is_map(lists.type):
        lists = lists.view(pa.list_(pa.struct([lists.type.key_field, lists.type.item_field])))
    lengths = to_ints(lists.value_lengths())
    valid = valid_rows(lists)
    lengths = lengths if valid is None else lengths * valid
    return lists.flatten(), owners_of(lengths)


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
    if pa.types.is_string(kind) or pa.types.is_string_view(kind):
        return pa.large_string()
    if pa.types.is_binary_view(kind):
        return pa.large_binary()
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(widened(field.type)) for field in kind])
    if pa.types.is_map(kind):
        return pa.map_(widened(kind.key_type), widened(kind.item_type))
    if pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        return pa.large_list(widened(kind.value_type))
    return kind


def is_list(kind: pa.DataType) -> bool:
    return isinstance(
        kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType | pa.ListViewType | pa.LargeListViewType
    )


def value_type(kind: pa.DataType) -> pa.DataType:
    """The type that `decoded` gives."""
    if isinstance(kind, pa.BaseExtensionType):
        return value_type(kind.storage_type)
    return value_type(kind.value_type) if isinstance(kind, pa.DictionaryType | pa.RunEndEncodedType) else kind


def whole(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """One array, of the column's type unless Arrow cannot join the chunks in that type."""
    if isinstance(column, pa.Array):
        return column
    if column.num_chunks == 1:
        return column.chunk(0)
    if pa.types.is_dictionary(column.type) and any(
        chunk.dictionary.null_count or chunk.type.index_type != pa.int32() for chunk in column.chunks
    ):
        column = pa.chunked_array([decoded(chunk) for chunk in column.chunks])
    try:
        return pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)])
    except pa.ArrowInvalid:  # The offsets overflow.
        return pa.concat_arrays(column.cast(widened(column.type)).chunks)
