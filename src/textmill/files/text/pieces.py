"""Rewrites plain text of any length as if it were one text, in flat memory and on several threads.

The text is cut into pieces that overlap. A piece is rewritten whole, and its overlap again alone. If
the first result ends with the second, nothing reaches across the cut, and the next piece may start
there. If not, the two pieces are joined and tried again. So no finder needs to know of cuts.
"""

import re
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from textmill.errors import Option, Part, UsageError
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.streams import LONGEST_ROW_BYTES, File, one_text
from textmill.files.text import reader as text_reader
from textmill.files.threads import in_order

OVERLAP_BYTES = 128 << 10
"""How far past a cut a match may end, and still be seen from before it."""
_OVERLAPS_IN_A_PIECE = 32

# A byte that is not UTF-8 goes through the steps as a private-use character, U+10FD80 and up. Both it
# and the surrogate that Python decodes it to end in the same byte, so only their starts are swapped.
_STAND_INS = {b"\xed\xb2": b"\xf4\x8f\xb6", b"\xed\xb3": b"\xf4\x8f\xb7"}
_LIKE_A_STAND_IN = re.compile("[\U0010fd80-\U0010fdff]")


class _Piece(NamedTuple):
    """The next piece starts at `cut`, which is None in the last."""

    data: memoryview
    cut: int | None


class Rewriter:
    """`process` is what the steps do to a chunk. With `whole`, the text is never cut."""

    def __init__(self, file: File, process: Callable[[Chunk], Chunk], *, whole: bool) -> None:
        self.file = file
        self.process = process
        self.whole = whole
        self.layout = replace(text_reader.LAYOUT, file=file.name)
        self.blocks = text_reader.blocks(file)
        self.notes: list[Part] = []

    def results(self) -> Generator[memoryview, None, None]:
        with closing(in_order(lambda piece: (piece, self._attempt(piece)), self._pieces())) as attempts:
            for piece, result in attempts:
                while result is None:
                    piece = self._grown(piece, (each for each, _ in attempts))
                    result = self._attempt(piece)
                yield result

    def _pieces(self) -> Iterator[_Piece]:
        start, size = 0, _OVERLAPS_IN_A_PIECE * OVERLAP_BYTES
        data = self._next(b"", start, LONGEST_ROW_BYTES + 1 if self.whole else size)
        while len(data) >= size and not self.whole:
            end = _break_before(data, len(data) - 1)
            cut = _break_before(data, end - OVERLAP_BYTES)
            yield _Piece(memoryview(data)[:end], cut)
            data = self._next(data[cut:], start := start + cut, size)
        self._check_size(len(data))
        yield _Piece(memoryview(data), None)

    def _next(self, overlap: bytes, start: int, size: int) -> bytes:
        """At least `size` bytes, unless the text ends. To read an overlap again spares a copy of the rest."""
        if self.file.is_plain:
            return self.file.read_at(start, size)
        parts = [overlap]
        while (size := size - len(parts[-1])) > 0 and (block := next(self.blocks, None)) is not None:
            parts.append(block)
        return b"".join(parts)

    def _attempt(self, piece: _Piece, weight: int = 1) -> memoryview | None:
        """The result up to the cut, or None if what stands before the cut changes what comes after."""
        result = self._rewritten(piece.data, weight)
        if piece.cut is None:
            return result
        overlap = bytes(self._rewritten(piece.data[piece.cut :], -weight))
        return result[: -len(overlap)] if overlap and bytes(result[-len(overlap) :]) == overlap else None

    def _grown(self, piece: _Piece, later: Iterator[_Piece]) -> _Piece:
        """The piece with enough later ones to double it, whose own attempts no longer count."""
        joined = [piece]
        while joined[-1].cut is not None and sum(each.cut or 0 for each in joined) < 2 * (piece.cut or 0):
            joined.append(next(later))
        for each in joined:
            self._attempt(each, -1)
        *earlier, last = joined
        data = b"".join([*(each.data[: each.cut] for each in earlier), last.data])
        self._check_size(len(data))
        return _Piece(memoryview(data), None if last.cut is None else len(data) - len(last.data) + last.cut)

    def _check_size(self, size: int) -> None:
        if size > LONGEST_ROW_BYTES:
            raise self.file.error(
                f"the steps need over {LONGEST_ROW_BYTES >> 20} MiB of it as one text. The numbered style "
                "does, and so can a pattern that is anchored to the start. Use hashed, or split the file."
            )

    def _rewritten(self, data: memoryview, weight: int) -> memoryview:
        text = one_text(data)
        if text is None:
            note = f"{self.file.name} has bytes that are not UTF-8. They are kept, but no key matches them; "
            self.notes = [(note, Option("encoding"), " names another codec.")]
        table = pa.table({text_reader.COLUMN: one_text(_with_stand_ins(data)) if text is None else text})
        chunk = TableChunk(self.layout, lambda row: self.file.name, table, weight=weight)
        table = self.process(chunk).to_table(typed=False)
        if table.shape != (1, 1):
            raise UsageError(
                ("Plain text cannot hold a new column. Leave out the option that adds one, or, "),
                ("unless you are masking, set ", Option("output_format"), " to a table's."),
            )
        result = memoryview(table[0][0].as_buffer() or b"").cast("B")
        return memoryview(_without_stand_ins(bytes(result))) if text is None else result


def _break_before(data: bytes, end: int) -> int:
    """A place just before `end`: after a line or a space if one is near, else between characters."""
    for mark in b"\n ":
        if (found := data.rfind(mark, end - OVERLAP_BYTES // 2, end)) >= 0:
            return found + 1
    return next((at for at in range(end, end - 4, -1) if data[at] & 0xC0 != 0x80), end)


def _with_stand_ins(data: memoryview) -> bytes:
    text = str(data, "utf-8", "surrogateescape")
    text = _LIKE_A_STAND_IN.sub(lambda found: found[0].encode().decode("ascii", "surrogateescape"), text)
    result = text.encode("utf-8", "surrogatepass")
    for surrogate, stand_in in _STAND_INS.items():
        result = result.replace(surrogate, stand_in)
    return result


def _without_stand_ins(data: bytes) -> bytes:
    for surrogate, stand_in in _STAND_INS.items():
        data = data.replace(stand_in, surrogate)
    return data.decode("utf-8", "surrogatepass").encode("utf-8", "surrogateescape")
