"""Keeps a step from turning a cell of a CSV file into something that a spreadsheet would run."""

import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import Flags, arrays, is_text
from textmill.files.chunks import Chunk, TableChunk
from textmill.files.values import as_text, cell_text

# After +, - or @, a formula does harm through a call such as SUM(, or through a link such as cmd|'...'!A0.
_FORMULA = r"^\s*(?:=|[-+@](?s:.*)(?:[\pL_][\pL\pN_.]*\(|\|.*!))"


def guard(chunk: Chunk) -> int:
    """Puts an apostrophe before each cell that has become a formula, and says how many there were."""
    columns = {name: _column(chunk, name) for name in chunk.before}
    texts = {name: as_text(column) for name, column in columns.items() if is_text(column.type)}
    is_formula = _are_formulas(list(texts.values()))
    count = 0
    for at, (name, after) in enumerate(texts.items()):
        is_new = is_formula[at * len(chunk) : (at + 1) * len(chunk)]
        if is_new.any() and (before := chunk.before[name]) is not None:
            is_new = is_new & ~_are_formulas([as_text(before)])
        if is_new.any():
            count += int(is_new.sum())
            chunk.put((name,), pc.if_else(is_new, pc.binary_join_element_wise("'", after, ""), after))
    return count


def _column(chunk: Chunk, name: str) -> pa.ChunkedArray:
    if isinstance(chunk, TableChunk):
        return chunk.table[name]
    return pa.chunked_array([list(map(cell_text, chunk.cells((name,), exact=True)))], pa.string())


def _are_formulas(columns: list[pa.ChunkedArray]) -> Flags:
    """For the columns end to end: in a wide table, a call for each would cost more than the copy."""
    parts = [part for column in columns for part in column.chunks] or [pa.nulls(0, pa.string())]
    cells = pa.concat_arrays(parts) if len(parts) > 1 else parts[0]
    return arrays.to_flags(pc.match_substring_regex(cells, _FORMULA).fill_null(False))
