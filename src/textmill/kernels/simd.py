# mypy: disable-error-code="empty-body"
"""The operations that Python syntax cannot express: vectors, wide loads and bit counts.

These are declarations, for kernels alone to call; `compiler/simd.py` writes their instructions.
None reads or writes past the end of its array: a load sees zeros there, and a store stops short.
Positions count bytes, whatever the array's type, and must not be negative.

Bit masks are signed 64-bit integers, since Numba turns a mix of signed and unsigned into floats.
"""

from typing import Any

from numpy.typing import NDArray

WIDTH = 64

#: WIDTH bytes.
Vector = Any
Memory = NDArray[Any]


def load_vector(data: Memory, at: int) -> Vector:
    """The 64 bytes from `at`."""


def load_word(data: Memory, at: int) -> int:
    """The 8 bytes from byte `at`, the first of them lowest."""


def prefetch(array: Memory, at: int) -> None:
    """Say that byte `at` will soon be read. Any position is harmless."""


def store_vector(out: Memory, at: int, vector: Vector) -> None:
    """Write 64 bytes from `at`."""


def store_word(out: Memory, at: int, word: int) -> None:
    """Write 8 bytes from `at`, the lowest first."""


def append(out: Memory, to: int, data: Memory, at: int, size: int) -> None:
    """Copy `size` bytes, which both arrays must hold. What follows them in `out` may be overwritten."""


def append_long(out: Memory, to: int, data: Memory, at: int, size: int) -> None:
    """`append`, for sizes that are often more than a few words."""


def copy_from_address(out: Memory, to: int, address: int, size: int) -> None:
    """Copy exactly `size` bytes from memory that is not an array."""


def between(vector: Vector, low: int, high: int) -> int:
    """A bit for each byte from `low` to `high`, both included."""


def count_up_to(numbers: Memory, index: int, most: int) -> int:
    """How many of the eight 64-bit numbers from `index` are at most `most`, with no branch to mispredict."""


def differing(first: Vector, second: Vector) -> int:
    """A bit for each byte in which two vectors differ."""


def both(first: Vector, second: Vector) -> Vector:
    """The bits that two vectors share."""


def rewrite(vector: Vector, bits: int, kept: int, added: int) -> Vector:
    """Each byte that `bits` selects becomes `byte & kept | added`."""


def look_up_nibbles(vector: Vector, tables: Memory, at: int) -> Vector:
    """`tables[at + low nibble] & tables[at + 16 + high nibble]` for each byte."""


def lowest_bit(bits: int) -> int:
    """The index of the lowest set bit; 64 if there is none."""


def highest_bit(bits: int) -> int:
    """The index of the highest set bit; -1 if there is none."""


def without_lowest(bits: int) -> int:
    """The same bits, less the lowest that is set."""


def count_bits(bits: int) -> int:
    """How many bits are set."""


def low_bits(bits: int, count: int) -> int:
    """The lowest `count` bits; all of them from 64 up."""


def shift_down(bits: int, count: int) -> int:
    """`bits >> count` with zeros shifted in, for a count below 64."""


def scramble(number: int) -> int:
    """A hash, best in its high bits: the product with an odd constant, wrapping round."""
