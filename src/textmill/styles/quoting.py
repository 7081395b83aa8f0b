"""Keep JSON valid where a number in it is hidden, by making a string of the number."""

import re

import numpy as np

from textmill.columns import Ints, Slices, Strings
from textmill.matching.prefixes import prefixes
from textmill.styles.style import Edits

_STRING_OR_NUMBER = rb'"(?:[^"\\]|\\.)*+"|(-?\d[\d.eE+-]*+)'
_OPENS, _CLOSES, _QUOTE = np.zeros(256, np.bool_), np.zeros(256, np.bool_), np.frombuffer(b'"', np.uint8)
_OPENS[list(b"{[ \r\n")] = _CLOSES[list(b"}] \r\n")] = True


def with_quotes(text: Strings, rows: Ints, edits: Edits) -> tuple[Ints, Edits]:
    """With a quote at each end of a JSON number that an edit makes something else."""
    suspects = np.flatnonzero(_OPENS[text.data[text.offsets[rows]]])
    if len(suspects):
        suspects = suspects[_CLOSES[text.data[text.offsets[rows[suspects] + 1] - 1]]]
    if len(suspects):
        own, places = np.unique(rows[suspects], return_inverse=True)
        documents = text.take(own)
        starts = documents.offsets[places]
        ends = starts + edits.starts[suspects] - text.offsets[rows[suspects]]
        suspects = suspects[_quotes_between(documents, starts, ends) % 2 == 0]
    if not len(suspects):
        return rows, edits
    quotes = [(row, at) for row in np.unique(rows[suspects]).tolist() for at in _places(text, row, edits)]
    if not quotes:
        return rows, edits
    own_rows, places = np.array(quotes, np.int64).T
    source, sizes = edits.pieces.source, np.full(len(places), len(edits.pieces.source))
    columns = zip(
        (rows, edits.starts, edits.ends, edits.pieces.starts, edits.pieces.ends),
        (own_rows, places, places, sizes, sizes + 1),
        strict=True,
    )
    rows, starts, ends, firsts, lasts = map(np.concatenate, columns)
    order = np.lexsort((ends, starts))
    pieces = Slices(np.concatenate([source, _QUOTE]), firsts[order], lasts[order])
    return rows[order], Edits(starts[order], ends[order], pieces)


def _quotes_between(text: Strings, starts: Ints, ends: Ints) -> Ints:
    """How many quotes that no backslash escapes stand in each stretch."""
    signs = prefixes(b'"', b"\\").positions(text.data)
    is_quote = text.data[signs] == ord('"')
    # A run is some backslashes and the quote that follows them.
    opens_run = np.concatenate([[True], is_quote[:-1] | (np.diff(signs) > 1)])[: len(signs)]
    run_starts = np.maximum.accumulate(np.where(opens_run, signs, 0))
    quotes = signs[is_quote & ((signs - run_starts) % 2 == 0)]
    counts: Ints = quotes.searchsorted(ends) - quotes.searchsorted(starts)
    return counts


def _places(text: Strings, row: int, edits: Edits) -> list[int]:
    floor = int(text.offsets[row])
    document = text.data[floor : text.offsets[row + 1]].tobytes()
    places: list[int] = []
    for match in re.finditer(_STRING_OR_NUMBER, document) if _is_json(document) else ():
        start, end = floor + match.start(), floor + match.end()
        if match[1] and (first := edits.ends.searchsorted(start, "right")) < (
            last := edits.starts.searchsorted(end)
        ):
            span = edits.starts[first], edits.ends[last - 1]
            piece = edits.pieces.source[edits.pieces.starts[first] : edits.pieces.ends[first]].tobytes()
            stays_json = last == first + 1 and span == (start, end) and _is_json(piece)
            if start <= span[0] and span[1] <= end and not stays_json:
                places += start, end
    return places


def _is_json(document: bytes) -> bool:
    import json

    try:
        json.loads(document, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True
