"""What every kernel module needs: the decorators, the types of signatures, and the list of matches."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from textmill.kernels.native import helper as helper
from textmill.kernels.native import kernel as kernel
from textmill.kernels.native import routine as routine
from textmill.kernels.simd import count_up_to


class Array(NamedTuple):
    """What a kernel asks of an array, besides that it be contiguous."""

    element: str
    written: bool = False
    dimensions: int = 1
    #: The size of the first dimension, if it is fixed.
    lines: int | None = None


Bytes = Annotated[NDArray[np.uint8], Array("uint8")]
Flags = Annotated[NDArray[np.bool_], Array("bool")]
Ints = Annotated[NDArray[np.int64], Array("int64")]
Codes = Annotated[NDArray[np.int32], Array("int32")]
Table = Annotated[NDArray[np.int32], Array("int32", dimensions=2)]
OutBytes = Annotated[NDArray[np.uint8], Array("uint8", written=True)]
OutFlags = Annotated[NDArray[np.bool_], Array("bool", written=True)]
OutInts = Annotated[NDArray[np.int64], Array("int64", written=True)]
OutTable = Annotated[NDArray[np.int32], Array("int32", written=True, dimensions=2)]
#: Answers that a kernel keeps, a line for each.
Memo = Annotated[NDArray[np.int64], Array("int64", written=True, dimensions=2)]
#: Four lines of equal length, one column for each match: its row, start, end and id.
Found = Annotated[NDArray[np.int64], Array("int64", written=True, dimensions=2, lines=4)]


@helper
def record(found: Found, count: int, row: int, start: int, end: int, id_: int) -> int:
    """Append one match to the `count` that `found` holds, and return the new count."""
    found[0, count] = row
    found[1, count] = start
    found[2, count] = end
    found[3, count] = id_
    return count + 1


@helper
def row_of(offsets: Ints, at: int, cursor: int) -> tuple[int, int]:
    """The row that holds position `at`, and the cursor for later positions. The first cursor is 0.

    The cursor is a row that moves eight at a time, so one answer need not wait for the last.
    """
    while True:
        passed = count_up_to(offsets, cursor + 1, at)
        if passed < 8:
            return cursor + passed, cursor
        cursor += 8
