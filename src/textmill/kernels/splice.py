"""Write new text: the splicer replaces matches, and the gatherers string pieces together.

Outputs are sized exactly, so no stray byte of the input survives past their end.
"""

from textmill.kernels.jit import Bytes, Ints, OutBytes, OutInts, kernel
from textmill.kernels.simd import append, append_long


@kernel
def measure_splice(
    offsets: Ints,
    rows: Ints,
    starts: Ints,
    ends: Ints,
    piece_starts: Ints,
    piece_ends: Ints,
    out_offsets: OutInts,
) -> None:
    """The offsets of the rows once each match is replaced by its piece."""
    for row in range(len(out_offsets)):
        out_offsets[row] = 0
    for match in range(len(rows)):
        out_offsets[rows[match] + 1] += (
            piece_ends[match] - piece_starts[match] - (ends[match] - starts[match])
        )
    growth = 0
    for row in range(len(out_offsets)):
        growth += out_offsets[row]
        out_offsets[row] = offsets[row] + growth


@kernel
def splice(
    data: Bytes, starts: Ints, ends: Ints, source: Bytes, piece_starts: Ints, piece_ends: Ints, out: OutBytes
) -> None:
    """Replace matches, which are in order and apart. Text between them is copied across rows."""
    at = to = 0
    for match in range(len(starts)):
        gap, size = starts[match] - at, piece_ends[match] - piece_starts[match]
        append_long(out, to, data, at, gap)
        append(out, to + gap, source, piece_starts[match], size)
        at, to = ends[match], to + gap + size
    append(out, to, data, at, len(data) - at)


@kernel
def add_up_sizes(starts: Ints, ends: Ints, out_offsets: OutInts) -> None:
    total = out_offsets[0] = 0
    for piece in range(len(starts)):
        total += ends[piece] - starts[piece]
        out_offsets[piece + 1] = total


@kernel
def gather(source: Bytes, starts: Ints, out_offsets: Ints, out: OutBytes) -> None:
    for piece in range(len(starts)):
        append(out, out_offsets[piece], source, starts[piece], out_offsets[piece + 1] - out_offsets[piece])


@kernel
def interleave(
    source: Bytes, offsets: Ints, firsts: Ints, steps: Ints, out: OutBytes, out_offsets: OutInts
) -> None:
    """Row `r` of the output is, for each part in turn, row `first + r * step` of the source."""
    to = out_offsets[0] = 0
    for row in range(len(out_offsets) - 1):
        for part in range(len(firsts)):
            piece = firsts[part] + row * steps[part]
            size = offsets[piece + 1] - offsets[piece]
            append(out, to, source, offsets[piece], size)
            to += size
        out_offsets[row + 1] = to
