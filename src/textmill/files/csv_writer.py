"""Writes CSV and TSV with quotes only where they are needed. Arrow's writer would quote every text."""

from collections.abc import Iterable
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from textmill.errors import RowError
from textmill.files.aligning import aligned
from textmill.files.chunks import Chunk, Layout, locating
from textmill.files.values import as_text


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    for index, chunk in enumerate(aligned(chunks, typed=False)):
        if not chunk.table.num_columns:
            continue
        if index == 0:
            stream.write(joined(header_line(chunk.table.column_names, layout)))
        with locating(chunk):
            stream.write(joined(lines(chunk.table, layout)))


def header_line(names: list[str], layout: Layout) -> pa.Array:
    headings = [pa.array([layout.headings.get(name, name) or None], pa.string()) for name in names]
    return lines(pa.table(headings, names=names), layout)


def lines(table: pa.Table, layout: Layout) -> pa.Array:
    """Each row as a line, without its end. A null is an empty cell, and an empty text is `""`."""
    columns = [as_text(column).combine_chunks() for column in table.columns]
    if len(columns) == 1:  # An empty line would be no row at all.
        columns[0] = columns[0].fill_null("")
    cells = [_quoted(column, layout) for column in columns]
    return pc.binary_join_element_wise(*cells, layout.delimiter, null_handling="replace")


def joined(lines: pa.Array) -> pa.Buffer:
    """The lines end to end, each with a line feed after it."""
    if not len(lines):
        return pa.py_buffer(b"")
    ended = pa.concat_arrays([lines, pa.array([""])])
    return pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), "\n")[0].as_buffer()


def _quoted(column: pa.Array, layout: Layout) -> pa.Array:
    breaks_row = rf"[\r\n\x{ord(layout.delimiter or ','):02x}]"
    if not layout.quotes:
        row = pc.index(pc.match_substring_regex(column, breaks_row), True).as_py()
        if row >= 0:
            raise RowError("a cell now holds a separator or a line break, and the file has no quoting", row)
        return column
    # Readers of tab-separated files take a quote that does not start its cell as it is.
    is_tabs = layout.delimiter == "\t"
    needs = pc.match_substring_regex(column, breaks_row if is_tabs else f'"|{breaks_row}')
    needs = pc.or_(needs, pc.equal(pc.binary_length(column), 0))
    if is_tabs:
        needs = pc.or_(needs, pc.starts_with(column, '"'))
    if not needs.true_count:
        return column
    needs = needs.fill_null(False)
    doubled = pc.replace_substring(column.filter(needs), '"', '""')
    return pc.replace_with_mask(column, needs, pc.binary_join_element_wise('"', doubled, '"', ""))
