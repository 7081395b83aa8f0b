"""Arrow arrays that are hard on kernels."""

import ctypes
import mmap
import sys

import numpy as np
import pyarrow as pa


def guarded(content):
    """A buffer whose last byte is followed by a page that cannot be read."""
    if sys.platform == "win32":
        return pa.py_buffer(content)
    readable = -(-len(content) // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = mmap.mmap(-1, readable + mmap.PAGESIZE)
    memory[readable - len(content) : readable] = content
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    assert (
        ctypes.CDLL(None).mprotect(ctypes.c_void_p(address + readable), ctypes.c_size_t(mmap.PAGESIZE), 0)
        == 0
    )
    return pa.foreign_buffer(address + readable - len(content), len(content), memory)


def column(texts):
    """Texts, or bytes that need not be UTF-8, in buffers that end at a guard page."""
    rows = [text.encode() if isinstance(text, str) else text for text in texts]
    offsets = np.cumsum([0, *map(len, rows)], dtype=np.int32)
    return pa.Array.from_buffers(
        pa.string(), len(rows), [None, guarded(offsets.tobytes()), guarded(b"".join(rows))]
    )


def with_bytes_under_nulls(texts, filler):
    full = pa.array([filler if text is None else text for text in texts])
    return pa.Array.from_buffers(pa.string(), len(texts), [pa.array(texts).buffers()[0], *full.buffers()[1:]])


def all_bytes(array):
    """Everything in the buffers behind a column, visible or not."""
    chunks = array.chunks if isinstance(array, pa.ChunkedArray) else [array]
    chunks = [chunk.dictionary if isinstance(chunk, pa.DictionaryArray) else chunk for chunk in chunks]
    return b"".join(buffer.to_pybytes() for chunk in chunks for buffer in chunk.buffers() if buffer)
