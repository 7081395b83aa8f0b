"""Arrow's string views, which Polars uses for all its text."""

import ctypes

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from textmill import kernels
from textmill.columns.arrays import Bytes, Flags, Ints, empty, pack

_SAMPLE = 256
_FEW_BUFFERS = 100
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _ArrowArray(ctypes.Structure):
    """The start of the struct of that name in Arrow's C data interface."""

    _fields_ = (
        ("length", ctypes.c_int64),
        ("null_count", ctypes.c_int64),
        ("offset", ctypes.c_int64),
        ("n_buffers", ctypes.c_int64),
        ("n_children", ctypes.c_int64),
        ("buffers", ctypes.c_void_p),
    )


def _int64s(address: int, count: int) -> Ints:
    return np.frombuffer(pa.foreign_buffer(address, 8 * count), np.int64)


def _export(array: pa.Array) -> tuple[object, NDArray[np.int32], Ints]:
    """An owner to hold on to, the views of an array with at least one row, and its text buffers' addresses.

    An array may have thousands of buffers, each a Python object if asked for. The C data
    interface lists their addresses instead: the validity bitmap, the views, then the text.
    """
    _, capsule = array.__arrow_c_array__()
    exported = _ArrowArray.from_address(_capsule_pointer(capsule, b"arrow_array"))
    addresses = _int64s(exported.buffers, exported.n_buffers)
    views = _int64s(int(addresses[1]) + 16 * exported.offset, 2 * len(array))
    return capsule, views.view(np.int32).reshape(-1, 4), addresses[2:]


def typical_size(array: pa.Array) -> int:
    """The mean size of a sample of rows. The buffers' size says little, since slices share them."""
    _owner, views, _ = _export(array)
    sizes = views[:: len(views) // _SAMPLE + 1, 0]
    return max(int(sizes.sum()) // len(sizes), 0)


def unpack(array: pa.Array, valid: Flags | None) -> tuple[Bytes, Ints]:
    _owner, views, addresses = _export(array)
    offsets = empty(len(array) + 1)
    kernels.views.measure_views(views, np.empty(0, np.bool_) if valid is None else valid, offsets)
    if address := kernels.views.find_run(views, addresses, offsets):
        return np.frombuffer(pa.foreign_buffer(address, offsets[-1], array), np.uint8), offsets
    data = empty(offsets[-1], np.uint8)
    kernels.views.pack_views(views, addresses, offsets, data)
    return data, offsets


def views_of(data: Bytes, offsets: Ints) -> pa.Buffer:
    views = empty(2 * (len(offsets) - 1))
    kernels.views.make_views(data, offsets, views)
    return pa.py_buffer(views)


def has_few_buffers(array: pa.Array) -> bool:
    return len(array) > 0 and len(_export(array)[2]) <= _FEW_BUFFERS


def patched(array: pa.Array, valid: Flags | None, rows: Ints, data: Bytes, offsets: Ints) -> pa.Array:
    """The array with new texts in some rows. It shares the other rows, and the old text stays behind."""
    _owner, old, _ = _export(array)
    buffers = array.buffers()[2:]
    views, new = (
        empty(4 * len(array), np.int32).reshape(-1, 4),
        np.frombuffer(views_of(data, offsets), np.int32),
    )
    views[:] = old
    kernels.views.patch_views(rows, new.reshape(-1, 4), len(buffers), views)
    own = [pack(valid), pa.py_buffer(views), *buffers, pa.py_buffer(data)]
    return pa.Array.from_buffers(array.type, len(array), own)
