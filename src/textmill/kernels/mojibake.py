"""Pick the rows that hold one of some short runs of characters, each of which starts outside ASCII."""

from textmill.kernels.characters import decode
from textmill.kernels.jit import Bytes, Ints, OutInts, helper, kernel, row_of
from textmill.kernels.simd import WIDTH, between, load_vector, look_up_nibbles, lowest_bit, without_lowest

PLACES = 3
#: Stands for every later code point too.
LAST_CODE = 0x10000


@helper
def _starts_run(runs: Ints, data: Bytes, at: int) -> bool:
    possible = -1
    for place in range(PLACES):
        code, size = decode(data, at, len(data))
        possible &= runs[place * (LAST_CODE + 1) + min(code, LAST_CODE)]
        if not possible:
            return False
        at += size
    return True


@kernel
def screen(first_bytes: Bytes, runs: Ints, data: Bytes, offsets: Ints, rows: OutInts) -> int:
    """List the rows in which a run starts, and return their number. It may end in the next row.

    For each place in a run and each code point, `runs` has a bit for every run that allows it there.
    `first_bytes` is the set of the bytes that start one, as `look_up_nibbles` takes it.
    """
    count = cursor = block = 0
    while block < len(data):
        starts = between(look_up_nibbles(load_vector(data, block), first_bytes, 0), 1, 255)
        while starts and not _starts_run(runs, data, block + lowest_bit(starts)):
            starts = without_lowest(starts)
        if starts:
            row, cursor = row_of(offsets, block + lowest_bit(starts), cursor)
            rows[count], count, block = row, count + 1, offsets[row + 1]
        else:
            block += WIDTH
    return count
