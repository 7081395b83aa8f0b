"""The readings of a text with its escapes decoded, one layer at a time."""

from collections.abc import Callable

import numpy as np

from textmill import kernels
from textmill.columns import Ints, Strings, arrays
from textmill.matching.entities import find_references
from textmill.matching.matches import Matches
from textmill.matching.prefixes import prefixes
from textmill.matching.readings import Reading

_MOST_LAYERS = 16
_QUOTE = ord('"')


class Escapes:
    """`readings` hold only the rows that have escapes. Each decodes one more layer than the last.

    What looks like an escape may be none, so a layer takes only a row's surest kind: `CORP\\tom%20lee`
    is read as `CORP\\tom lee` before its `\\t` is taken for a tab.
    """

    def __init__(self, text: Strings) -> None:
        self.readings: list[Reading] = []
        # For each layer, where in the original its sure escapes start and end.
        self._extents: list[tuple[Ints, Ints]] = []
        self._original = text
        # The rows whose quotes could open a string that their next backslashes stand in.
        self._in_json = np.ones(len(text), np.bool_)
        while len(self.readings) < _MOST_LAYERS and len(found := _surest(text)):
            last = self.readings[-1] if self.readings else None
            self._note_extents(last.back(found) if last else found)
            self.readings.append(_decoded(text, found, last))
            text = self.readings[-1].text

    def _note_extents(self, found: Matches) -> None:
        """`found` is the next layer's escapes, as they stand in the original."""
        ranks = found.ids >> kernels.escapes.RANK_SHIFT
        sure = ranks < kernels.escapes.DOUBTFUL
        is_backslash = ranks & ~kernels.escapes.UNQUOTED == kernels.escapes.BACKSLASH
        is_quote = found.ids & 0xFF == _QUOTE
        if is_backslash.any():
            # After an even number of backslashes, a quote ends its string and is no escape at any depth.
            closes = (self._original.data[found.ends - 1] == _QUOTE) & ((found.ends - found.starts) % 2 == 1)
            sure &= ~is_backslash | (self._in_json[found.rows] & ~closes)
            is_quote &= ~closes
            self._in_json[found.rows[is_backslash]] = False
        self._in_json[found.rows[is_quote]] = True
        if sure.any():
            self._extents.append((found.starts[sure], found.ends[sure]))

    def whole(self, found: Matches) -> Matches:
        """Matches in the original, each widened so that it cuts no escape. JSON then stays JSON."""
        if not (self._extents and len(found)):
            return found
        widened = found.starts.copy(), found.ends.copy()
        for extents in self._extents:
            kernels.overlaps.widen(*extents, *widened)
        return Matches(found.rows, *widened, found.ids, found.labels)


def across_markup(text: Strings, find: Callable[[Strings, Ints], Matches]) -> Matches:
    """The matches that markup interrupts, as in `<b>Zork</b> Blip`, each as its pieces of text.

    `find` is given the rows that have markup, without it, and which rows those are.
    """
    signs = prefixes(b"<", b"*").positions(text.data)
    markup = Matches.record(len(signs), kernels.escapes.find_markup, text.data, text.offsets, signs)
    if not len(markup):
        return markup
    reading = _decoded(text, markup, None)
    assert reading.rows is not None
    found = reading.back(find(reading.text, reading.rows))
    firsts, lasts = markup.ends.searchsorted(found.starts, "right"), markup.starts.searchsorted(found.ends)
    # A piece is named by the markup that follows it.
    owners, pieces = arrays.expand(firsts, lasts + (lasts > firsts))
    found = found.take(owners)
    found.starts = np.where(pieces == firsts[owners], found.starts, markup.ends[pieces - 1])
    found.ends = np.where(pieces == lasts[owners], found.ends, markup.starts.take(pieces, mode="clip"))
    return found.take(found.starts < found.ends)


def _surest(text: Strings) -> Matches:
    """Each row's escapes of the surest rank that it has. `kernels.escapes` describes their ids."""
    signs = prefixes(b"&", b"%", b"+", b"\\", b"\x1b").positions(text.data)
    if not len(signs):
        return Matches.none()
    scratch = np.zeros(4, np.uint8)
    others = Matches.record(len(signs), kernels.escapes.find_escapes, text.data, text.offsets, signs, scratch)
    references = find_references(text, "safe")[0] if ord("&") in text.data[signs] else Matches.none()
    if not len(others):
        return references
    found = Matches.concatenate([references, others]).in_order()
    ranks = found.ids >> kernels.escapes.RANK_SHIFT & ~kernels.escapes.UNQUOTED
    surest = np.full(len(text), kernels.escapes.DOUBTFUL, np.int8)
    for rank in (kernels.escapes.BACKSLASH, kernels.escapes.SURE):
        surest[found.rows[ranks == rank]] = rank
    return found.take(ranks == surest[found.rows])


def _decoded(text: Strings, found: Matches, last: Reading | None) -> Reading:
    """The rows that hold these escapes, decoded. `last` is the reading that `text` belongs to."""
    room = 2 * len(found) + 2
    rows, offsets = arrays.empty(len(found)), arrays.empty(len(found) + 1)
    edits = arrays.empty(4 * (room + 1)).reshape(4, -1)
    data = arrays.empty(len(text.data) + 2 * len(found), np.uint8)  # A star grows the most, to three bytes.
    escapes = found.rows, found.starts, found.ends, found.ids
    count = kernels.escapes.decode_rows(text.data, text.offsets, *escapes, rows, data, offsets, edits)
    height = count - len(found) - 2
    rows, offsets = rows[:height], offsets[: height + 1]
    decoded = Strings(data[: offsets[-1]], offsets)
    return Reading(
        decoded,
        last or text,
        edits[:, :count],
        rows if last is None or last.rows is None else last.rows[rows],
    )
