"""Text as kernels see it. Only this package knows Arrow's buffers, nulls, slices and layouts."""

from textmill.columns.arrays import Bytes, Flags, Ints
from textmill.columns.strings import Slices, Strings, is_text

__all__ = ["Bytes", "Flags", "Ints", "Slices", "Strings", "is_text"]
