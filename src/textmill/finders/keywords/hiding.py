"""A dictionary under `mask`, where a key is found in any spelling that a reader would recognise."""

import numpy as np

from textmill.columns import Flags, Ints, Strings, arrays
from textmill.errors import DataError
from textmill.finders.keywords import spellings
from textmill.finders.keywords.entries import Entries
from textmill.matching.dictionary import Dictionary, holds_stops, in_form
from textmill.matching.escapes import across_markup
from textmill.matching.forms import Form
from textmill.matching.matches import Aim, Finder, Matches
from textmill.matching.readings import stripped, with_marks


class Hider(Finder):
    """Keys with no values of their own get `label`.

    Its dictionary holds the keys as given, then their other spellings, and last those of two words
    turned round.
    """

    def __init__(self, entries: Entries, label: Strings, whole_words: bool, form: Form) -> None:
        self._entries, self._label, self._whole_words, self._form = entries, label, whole_words, form
        self.private_labels = entries.values is not None
        self._is_loose = form.letters == "bare" and form.any_whitespace
        given = len(entries.keys)
        entries = Entries.stack([entries, *spellings.decoded(entries)])
        if form.letters == "bare":
            entries = Entries.stack([entries, *spellings.relettered(entries)])
            entries = Entries(stripped(entries.keys), entries.values)
        elif entries.keys.data.max(initial=0) >= 0x80:
            form = form._replace(letters="composed")  # A letter and its accent look the same either way.
        if not len(entries.keys.data):
            raise DataError("The dictionary has no keys, so mask would hide nothing.")
        self._first_turned, reads_stops = len(entries.keys), None
        if self._is_loose:
            bare = Entries(in_form(entries.keys, form), entries.values)
            reads_stops, unlisted = holds_stops(bare.keys), spellings.turned(bare, b",", " ")
            respelt = spellings.repunctuated(Entries.stack([bare, unlisted]))
            entries = Entries.stack([entries, unlisted, respelt, *spellings.spaced(bare)])
            self._first_turned = len(entries.keys)
            if whole_words:
                entries = Entries.stack([entries, spellings.turned(bare, b" ", " ", ", ")])
        self._dictionary, self._labels = (
            Dictionary(entries.keys, whole_words, form, reads_stops),
            entries.values,
        )
        self._twins = None
        if self._labels is not None and self._dictionary.repeats:
            self._twins = _twins(self._dictionary.firsts, self._labels, given)

    def __reduce__(self) -> tuple[object, ...]:
        return Hider, (self._entries, self._label, self._whole_words, self._form)

    def find(self, text: Strings, aim: Aim) -> Matches:
        found = self._find(text)
        if self._is_loose and len(parted := across_markup(text, lambda some, _: self._find(some))):
            found = Matches.concatenate([found, parted]).in_order()
        if not len(found):
            return found
        found = with_marks(text, found)
        if self._labels is None:
            return found.labelled(self._label)
        if self._twins is not None:
            keys, bounds = self._twins
            owners, members = arrays.expand(bounds[found.ids], bounds[found.ids + 1])
            found = found.take(owners)
            found.ids = keys[members]
        found.labels = self._labels
        return found

    def _find(self, text: Strings) -> Matches:
        """In `Zork Blip, Zork Blip` the middle is no third name: a turned key must hide something more."""
        found = self._dictionary.find(text, overlapping=True)
        if not len(found) or not (is_turned := found.ids >= self._first_turned).any() or is_turned.all():
            return found
        others = found.take(~is_turned)
        return found.take(~(is_turned & _covers(others, found.starts) & _covers(others, found.ends - 1)))

    def without(self, labels: frozenset[str]) -> Finder | None:
        entries = self._entries
        if entries.values is None:
            return None
        firsts = Strings.stack([Strings.of(labels), entries.values]).index()[1]
        rows = np.flatnonzero(firsts[len(labels) :] >= len(labels))
        if not 0 < len(rows) < len(entries.keys):
            return None
        return Hider(entries.take(rows), self._label, self._whole_words, self._form)


def _covers(found: Matches, positions: Ints) -> Flags:
    reaches = np.concatenate([[0], np.maximum.accumulate(found.ends)])
    covered: Flags = reaches[found.starts.searchsorted(positions, "right")] > positions
    return covered


def _twins(firsts: Ints, labels: Strings, given: int) -> tuple[Ints, Ints] | None:
    """Of each group of equal keys, one for each label, and where each first key's group lies among them.

    A mere spelling of one key lends no label to another that is among those `given`.
    """
    count = len(firsts)
    members = np.flatnonzero((np.arange(count) < given) | (firsts >= given))
    pairs, chosen = np.unique((firsts * count + labels.index()[1])[members], return_index=True)
    if len(chosen) == np.count_nonzero(firsts == np.arange(count)):
        return None
    return members[chosen], (pairs // count).searchsorted(np.arange(count + 1))
