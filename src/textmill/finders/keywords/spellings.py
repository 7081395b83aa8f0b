"""The other spellings of a key that `mask` looks for, beyond what loose matching sees through."""

from collections.abc import Iterator

import numpy as np

from textmill.columns import Ints, Slices, Strings, arrays
from textmill.finders.keywords.entries import Entries
from textmill.matching.dictionary import in_form
from textmill.matching.escapes import Escapes
from textmill.matching.forms import Form
from textmill.matching.prefixes import prefixes
from textmill.matching.readings import stripped

# Shorter spellings are too often something else: `Li Na` is not `Lina`, and `&amp;` is not every `&`.
_SHORTEST, _SHORTEST_DECODED = 6, 3
_SUBSTITUTES = ((b".", ("",)), (b"'", ("", " ")), (b" ", ("", ".")))
# For a name of so many Han characters, after which of them a space may stand.
_NAME_CUTS, _HAN_BYTES = ((2, [1]), (3, [1]), (3, [2]), (3, [1, 2]), (4, [2])), 3
_DIGRAPHS = {"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa"}
_DIGRAPHS |= {letter.upper(): pair.title() for letter, pair in _DIGRAPHS.items()}


def decoded(entries: Entries) -> list[Entries]:
    """A list that was exported with escapes must still find the plain text."""
    return [
        _respelt(entries.take(reading.rows), reading.text, _SHORTEST_DECODED)
        for reading in Escapes(entries.keys).readings
        if reading.rows is not None
    ]


def relettered(entries: Entries) -> list[Entries]:
    """`Müller` as `Mueller` and as `MÃ¼ller`."""
    entries = Entries(in_form(entries.keys, Form("composed")), entries.values)
    latin, table = _holding(entries, b"\xc3", b"\xc4", b"\xc5"), str.maketrans(_DIGRAPHS)
    keys = [key or "" for key in latin.keys.to_list()]
    return [
        _respelt(latin, Strings.of(key.translate(table) for key in keys)),
        _respelt(latin, Strings.of(key.encode().decode("cp1252", "replace") for key in keys)),
    ]


def spaced(entries: Entries) -> Iterator[Entries]:
    """Chinese names with spaces between their characters, as forms and lists align them."""
    data, starts, ends = entries.keys.slices()
    for length, cuts in _NAME_CUTS:
        rows = np.flatnonzero(ends - starts == _HAN_BYTES * length)
        leads = data[starts[rows, None] + _HAN_BYTES * np.arange(length)]
        names = entries.take(rows[((leads >= 0xE4) & (leads <= 0xE9)).all(axis=1)])
        if count := len(names.keys):
            places = (names.keys.offsets[:-1, None] + _HAN_BYTES * np.array(cuts)).ravel()
            spaces = Strings.of([" "]).slices(arrays.zeros(len(places)))
            yield _respelt(
                names, names.keys.splice(np.arange(count).repeat(len(cuts)), places, places, spaces)
            )


def repunctuated(entries: Entries) -> Entries:
    """Keys in loose form as people, hashtags and addresses spell them: `J Smith`, `OBrien`, `zork.blip`."""
    spellings = [entries.take(arrays.zeros(0))]
    for sign, substitutes in _SUBSTITUTES:
        holders = Entries.stack([_holding(each, sign) for each in (entries, *spellings)])
        spellings += [_swapped(holders, sign, each) for each in substitutes if len(holders.keys)]
    return Entries.stack(spellings)


def turned(entries: Entries, sign: bytes, *joints: str) -> Entries:
    """Each key that holds the sign once, with its two parts the other way round and each joint between."""
    rows, places = _places(entries.keys, sign)
    once = (np.diff(rows, prepend=-1) != 0) & (np.diff(rows, append=-1) != 0)
    rows, places = rows[once], places[once]
    data, starts, ends = entries.keys.slices(rows)
    first, second = (
        stripped(Slices(data, *each).gather()) for each in ((starts, places), (places + 1, ends))
    )
    holders = entries.take(rows)
    if not len(rows):
        return holders
    return Entries.stack(
        [_respelt(holders, Strings.join([second, Strings.of([joint]), first], len(rows))) for joint in joints]
    )


def _respelt(entries: Entries, keys: Strings, shortest: int = _SHORTEST) -> Entries:
    """With these keys in place of their own, less those that are too short."""
    return Entries(keys, entries.values).take(np.flatnonzero(keys.sizes() >= shortest))


def _places(keys: Strings, *signs: bytes) -> tuple[Ints, Ints]:
    """The rows and positions of the signs. A dot counts only where it ends a word: not in `10.0.0.1`."""
    places = prefixes(*signs).positions(keys.data)
    rows = keys.offsets.searchsorted(places, "right") - 1
    ends_word = (keys.data.take(places + 1, mode="clip") == ord(" ")) | (places + 1 == keys.offsets[rows + 1])
    counts = ends_word | (keys.data[places] != ord("."))
    return rows[counts], places[counts]


def _holding(entries: Entries, *signs: bytes) -> Entries:
    rows = _places(entries.keys, *signs)[0]
    return entries.take(rows[np.diff(rows, prepend=-1) != 0])


def _swapped(entries: Entries, sign: bytes, substitute: str) -> Entries:
    rows, places = _places(entries.keys, sign)
    pieces = Strings.of([substitute]).slices(arrays.zeros(len(places)))
    return _respelt(entries, entries.keys.splice(rows, places, places + 1, pieces))
