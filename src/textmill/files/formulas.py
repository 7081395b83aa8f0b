"""Keeps a step from turning a cell of a CSV file into something that a spreadsheet would run."""

import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import is_text
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.values import as_text, cell_text

# After +, - or @, a formula does harm through a call such as SUM(, or through a link such as cmd|'...'!A0.
_FORMULA = r"^\s*(?:=|[-+@](?s:.*)(?:[\pL_][\pL\pN_.]*\(|\|.*!))"


def guard(chunk: Chunk) -> int:
    """Puts an apostrophe before each cell that has become a formula, and says how many there were."""
    count = 0
    for name, before in list(chunk.before.items()):
        after = _column(chunk, name)
        if not is_text(after.type):
            continue
        after = as_text(after)
        is_new = _are_formulas(after)
        if is_new.true_count and before is not None:
            is_new = pc.and_not(is_new, _are_formulas(as_text(before)))
        if is_new.true_count:
            count += is_new.true_count
            chunk.put((name,), pc.if_else(is_new, pc.binary_join_element_wise("'", after, ""), after))
    return count


def _column(chunk: Chunk, name: str) -> pa.ChunkedArray:
    if isinstance(chunk, TableChunk):
        return chunk.table[name]
    return pa.chunked_array([list(map(cell_text, chunk.cells((name,), exact=True)))], pa.string())


def _are_formulas(column: pa.ChunkedArray) -> pa.Array:
    return pc.match_substring_regex(column, _FORMULA).fill_null(False).combine_chunks()
