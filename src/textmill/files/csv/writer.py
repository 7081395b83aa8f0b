"""Writes CSV and TSV with quotes only where they are needed. Arrow's writer would quote every text."""

from collections.abc import Iterable
from dataclasses import replace
from typing import BinaryIO

import pyarrow as pa
import pyarrow.compute as pc

from textmill.errors import Option, RowError
from textmill.files.aligning import aligned
from textmill.files.chunks import Chunk, locating
from textmill.files.csv.dialect import Dialect
from textmill.files.layout import Layout
from textmill.files.values import as_text

_MANY_COLUMNS = 64


def write(chunks: Iterable[Chunk], stream: BinaryIO, layout: Layout) -> None:
    for index, chunk in enumerate(aligned(chunks, typed=False)):
        if not chunk.table.num_columns:
            continue
        if index == 0 and layout.has_header:
            stream.write(joined(header_line(chunk.table.column_names, layout), layout.line_end))
        if layout.stored and layout.stored.bare_quotes != chunk.layout.stored.bare_quotes:
            layout = replace(
                layout, stored=replace(layout.stored, bare_quotes=chunk.layout.stored.bare_quotes)
            )
        with locating(chunk):
            stream.write(joined(lines(chunk.table, layout), layout.line_end))


def header_line(names: list[str], layout: Layout) -> pa.Array:
    headings = pa.array([layout.headings.get(name, name) or None for name in names], pa.string())
    if len(names) == 1:
        return lines(pa.table([headings], names), layout)
    dialect = _dialect_of(layout)
    cells = _quoted(headings, dialect, 1).fill_null("")
    return pc.binary_join(pa.ListArray.from_arrays([0, len(names)], cells), dialect.separator)


def _dialect_of(layout: Layout) -> Dialect:
    return layout.stored or Dialect(layout.delimiter or ",", quotes=True)


def lines(table: pa.Table, layout: Layout) -> pa.Array:
    """Each row as a line, without its end. A null is an empty cell, and an empty text is `""`."""
    dialect = _dialect_of(layout)
    if table.num_columns == 1:
        # Many readers skip an empty line, so a null is written as one only where it came as one.
        column = as_text(table[0]).combine_chunks()
        return _quoted(column if layout.stored else column.fill_null(""), dialect, len(table)).fill_null("")
    if table.num_columns < _MANY_COLUMNS:
        cells = [_quoted(as_text(column).combine_chunks(), dialect, len(table)) for column in table.columns]
    else:  # A call for each column would cost more than the copy.
        parts = [part for column in table.columns for part in as_text(column).chunks]
        quoted = _quoted(pa.concat_arrays([pa.nulls(0, pa.string()), *parts]), dialect, len(table))
        cells = [quoted.slice(at * len(table), len(table)) for at in range(table.num_columns)]
    return pc.binary_join_element_wise(*cells, dialect.separator, null_handling="replace")


def joined(lines: pa.Array, line_end: str = "\n") -> pa.Buffer:
    """The lines end to end, each with a line end after it."""
    if not len(lines):
        return pa.py_buffer(b"")
    ended = pa.concat_arrays([lines, pa.array([""])])
    return pc.binary_join(pa.ListArray.from_arrays([0, len(ended)], ended), line_end)[0].as_buffer()


def _quoted(column: pa.Array, dialect: Dialect, rows: int) -> pa.Array:
    breaks_row = rf"[\r\n\x{ord(dialect.delimiter):02x}]"
    if not dialect.quotes:
        at = pc.index(pc.match_substring_regex(column, breaks_row), True).as_py()
        if at >= 0:
            problem = "a cell now holds a separator or a line break, and the file has no quoting. Pass "
            raise RowError([problem, Option("output_format"), " for another format"], at % rows)
        return column
    needs = pc.match_substring_regex(column, breaks_row if dialect.bare_quotes else f'"|{breaks_row}')
    needs = pc.or_(needs, pc.equal(pc.binary_length(column), 0))
    if dialect.bare_quotes or dialect.padded:
        needs = pc.or_(needs, pc.match_substring_regex(column, '^[" ]' if dialect.padded else '^"'))
    if not pc.any(needs).as_py():
        return column
    needs = needs.fill_null(False)
    inner = column.filter(needs)
    if dialect.escape:
        inner = pc.replace_substring(inner, dialect.escape, dialect.escape * 2)
    inner = pc.replace_substring(inner, '"', (dialect.escape or '"') + '"')
    return pc.replace_with_mask(column, needs, pc.binary_join_element_wise('"', inner, '"', ""))
