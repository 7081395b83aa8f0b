"""A dictionary under `mask`, where a key is found in any spelling that a reader would recognise."""

from dataclasses import replace

import numpy as np

from textmill.columns import Ints, Strings, arrays
from textmill.errors import DataError
from textmill.finders.keywords.entries import Entries
from textmill.matching.dictionary import Dictionary, in_form
from textmill.matching.escapes import Escapes
from textmill.matching.forms import Form
from textmill.matching.matches import Aim, Finder, Matches
from textmill.matching.prefixes import prefixes
from textmill.matching.readings import stripped, with_marks

# Shorter spellings are too often something else: `Li Na` is not `Lina`, and `&amp;` is not every `&`.
_SHORTEST_RESPELT, _SHORTEST_DECODED = 6, 3
_SUBSTITUTES = ((b".", ("",)), (b"'", ("", " ")), (b" ", ("", ".")))


class Hider(Finder):
    """Keys with no values of their own get `label`."""

    def __init__(self, entries: Entries, label: Strings, whole_words: bool, form: Form) -> None:
        self._arguments = entries, label, whole_words, form
        self._label, self.private_labels = label, entries.values is not None
        entries = Entries.stack([entries, *_decoded(entries)])
        if form.letters == "bare":
            entries = Entries(stripped(entries.keys), entries.values)
            if form.any_whitespace:
                entries = Entries.stack([entries, _repunctuated(entries, form)])
        elif (
            entries.keys.data.max(initial=0) >= 0x80
        ):  # A letter and its accent look the same composed or not.
            form = form._replace(letters="composed")
        if not len(entries.keys.data):
            raise DataError("The dictionary has no keys, so mask would hide nothing.")
        self._dictionary, self._labels = Dictionary(entries.keys, whole_words, form), entries.values
        self._twins = None
        if self._labels is not None and self._dictionary.repeats:
            self._twins = _twins(self._dictionary.firsts, self._labels)

    def __reduce__(self) -> tuple[object, ...]:
        return Hider, self._arguments

    def find(self, text: Strings, aim: Aim) -> Matches:
        found = self._dictionary.find(text, overlapping=True)
        if not len(found):
            return found
        found = with_marks(text, found)
        if self._labels is None:
            return found.labelled(self._label)
        if self._twins is not None:
            keys, bounds = self._twins
            owners, members = arrays.expand(bounds[found.ids], bounds[found.ids + 1])
            found = replace(found.take(owners), ids=keys[members])
        return replace(found, labels=self._labels)

    def without(self, labels: frozenset[str]) -> Finder | None:
        entries, *others = self._arguments
        if entries.values is None:
            return None
        firsts = Strings.stack([Strings.of(labels), entries.values]).index()[1]
        rows = np.flatnonzero(firsts[len(labels) :] >= len(labels))
        return Hider(entries.take(rows), *others) if 0 < len(rows) < len(entries.keys) else None  # type: ignore[arg-type]


def _respelt(entries: Entries, rows: Ints, keys: Strings, shortest: int) -> Entries:
    """Further keys for these rows."""
    chosen = np.flatnonzero(keys.sizes() >= shortest)
    return Entries(keys.take(chosen), entries.take(rows[chosen]).values)


def _decoded(entries: Entries) -> list[Entries]:
    """A list that was exported with escapes must still find the plain text."""
    return [
        _respelt(entries, reading.rows, reading.text, _SHORTEST_DECODED)
        for reading in Escapes(entries.keys).readings
        if reading.rows is not None
    ]


def _repunctuated(entries: Entries, form: Form) -> Entries:
    """With each key also as people, hashtags and addresses spell it: `J Smith`, `OBrien`, `zork.blip`."""
    entries = Entries(in_form(entries.keys, form), entries.values)
    spellings = [entries.take(arrays.zeros(0))]
    for sign, substitutes in _SUBSTITUTES:
        holders = Entries.stack([_holding(each, sign) for each in (entries, *spellings)])
        spellings += [_swapped(holders, sign, each) for each in substitutes if len(holders.keys)]
    return Entries.stack(spellings)


def _places(keys: Strings, sign: bytes) -> tuple[Ints, Ints]:
    """The rows and positions of a sign. A dot counts only where it ends a word: not in `10.0.0.1`."""
    places = prefixes(sign).positions(keys.data)
    rows = keys.offsets.searchsorted(places, "right") - 1
    ends_word = (keys.data.take(places + 1, mode="clip") == ord(" ")) | (places + 1 == keys.offsets[rows + 1])
    return (rows[ends_word], places[ends_word]) if sign == b"." else (rows, places)


def _holding(entries: Entries, sign: bytes) -> Entries:
    rows = _places(entries.keys, sign)[0]
    return entries.take(rows[np.diff(rows, prepend=-1) != 0])


def _swapped(entries: Entries, sign: bytes, substitute: str) -> Entries:
    rows, places = _places(entries.keys, sign)
    pieces = Strings.of([substitute]).slices(arrays.zeros(len(places)))
    keys = entries.keys.splice(rows, places, places + 1, pieces)
    return _respelt(entries, np.arange(len(keys)), keys, _SHORTEST_RESPELT)


def _twins(firsts: Ints, labels: Strings) -> tuple[Ints, Ints] | None:
    """Of each group of equal keys, one for each label, and where each first key's group lies among them."""
    pairs, keys = np.unique(firsts * len(firsts) + labels.index()[1], return_index=True)
    if len(keys) == np.count_nonzero(firsts == np.arange(len(firsts))):
        return None
    return keys, (pairs // len(firsts)).searchsorted(np.arange(len(firsts) + 1))
