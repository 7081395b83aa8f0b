"""The verb `unescape_html`."""

from typing import Literal

import numpy as np

from textmill.columns import Ints, Strings, arrays
from textmill.columns.paths import Names
from textmill.jobs.tally import Tally
from textmill.matching.entities import find_references
from textmill.matching.prefixes import prefixes
from textmill.signatures import checked
from textmill.verbs.arguments import Data
from textmill.verbs.rewriting import Rewriting, rewrite

_MOST_PASSES = 16
# Rows of this many bytes are too likely to hold a reference for it to be worth looking first.
_LONG_ROW = 1000


class Unescape(Rewriting):
    name = "unescape_html"

    def __init__(self, mode: str, repeat: bool) -> None:
        self._mode = mode
        self._passes = _MOST_PASSES if repeat else 1

    def few_suspects(self, text: Strings) -> Ints | None:
        if len(text.data) > _LONG_ROW * len(text):
            return None
        bitmap, count = prefixes(b"&").mark(text.data)
        if 4 * count > len(text):
            return None
        rows = text.offsets.searchsorted(arrays.positions_in(bitmap, count), "right") - 1
        distinct: Ints = rows[np.diff(rows, prepend=-1) != 0]
        return distinct

    def rewrite(self, text: Strings, tally: Tally) -> Strings:
        for _ in range(self._passes):
            found, decoded = find_references(text, self._mode)
            if not len(found):
                break
            tally.add(len(found))
            text = text.splice(found.rows, found.starts, found.ends, decoded)
        return text


@checked
def unescape_html(
    data: Data,
    *,
    mode: Literal["safe", "html5", "python"] = "safe",
    repeat: bool = False,
    column: Names = None,
    into: Names = None,
) -> Data:
    """Decode HTML entities such as &amp; and &#233;.

    Args:
        mode: Whose rule to follow. Under "safe", query strings survive.
        repeat: Decode until nothing changes, for text that was escaped twice.
        column: The text to work on; by default, every text in the frame, at any depth.
        into: A new column for each result, in place of rewriting the text.

    >>> tm.unescape_html(pa.array(["R&amp;D"])).to_pylist()
    ['R&D']
    """
    return rewrite(data, Unescape(mode, repeat), column, into)
