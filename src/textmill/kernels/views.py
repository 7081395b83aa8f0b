"""Convert between Arrow's string views and rows that lie end to end.

A view is four 32-bit numbers: the size, then either the bytes themselves (up to 12), or the first
four bytes, a buffer's index and a position in that buffer.
"""

from textmill.kernels.jit import Bytes, Flags, Ints, OutBytes, OutInts, OutTable, Table, kernel
from textmill.kernels.simd import copy_from_address, load_word, low_bits, store_word

_INLINE = 12


@kernel
def measure_views(views: Table, valid: Flags, offsets: OutInts) -> None:
    """The offsets of the rows, a null one being empty. `valid` is empty if no row is null."""
    total = offsets[0] = 0
    for row in range(len(views)):
        if len(valid) == 0 or valid[row]:
            total += views[row, 0]
        offsets[row + 1] = total


@kernel
def find_run(views: Table, buffer_addresses: Ints, offsets: Ints) -> int:
    """The address from which the rows already lie end to end in one buffer, or 0 if they do not."""
    buffer = first = 0
    for row in range(len(views)):
        size = offsets[row + 1] - offsets[row]
        if size and not offsets[row]:
            buffer, first = views[row, 2], views[row, 3]
        if size and (size <= _INLINE or views[row, 2] != buffer or views[row, 3] != first + offsets[row]):
            return 0
    return int(buffer_addresses[buffer] + first) if offsets[len(views)] else 0


@kernel
def pack_views(views: Table, buffer_addresses: Ints, offsets: Ints, out: OutBytes) -> None:
    """Copy the rows out, in order. Neighbours in a buffer, as most long rows are, go in one copy."""
    run_address = run_start = run_size = 0
    for row in range(len(views)):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        address = 0 if size <= _INLINE else buffer_addresses[views[row, 2]] + views[row, 3]
        if run_size and address != run_address + run_size:
            copy_from_address(out, run_start, run_address, run_size)
            run_size = 0
        if size <= _INLINE:
            store_word(out, start, load_word(views, 16 * row + 4))
            store_word(out, start + 8, views[row, 3])
        else:
            run_address, run_start = address - run_size, start - run_size
            run_size += size
    copy_from_address(out, run_start, run_address, run_size)


@kernel
def make_views(data: Bytes, offsets: Ints, views: OutInts) -> None:
    """Views, as two 64-bit halves each, of the rows of one buffer that is under 2 GiB."""
    for row in range(len(offsets) - 1):
        start, size = offsets[row], offsets[row + 1] - offsets[row]
        views[2 * row] = size | low_bits(load_word(data, start), 8 * size) << 32
        if size <= _INLINE:
            views[2 * row + 1] = low_bits(load_word(data, start + 4), 8 * max(size - 4, 0))
        else:
            views[2 * row + 1] = start << 32


@kernel
def patch_views(rows: Ints, new: Table, buffer: int, views: OutTable) -> None:
    """Put new views, which are of one buffer that now has this index, in the given rows."""
    for index, row in enumerate(rows):
        for part in range(4):
            views[row, part] = new[index, part]
        if new[index, 0] > _INLINE:
            views[row, 2] = buffer
