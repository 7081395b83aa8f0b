"""The spellings in which `values` looks for each row's own values."""

from dataclasses import replace

import numpy as np

from textmill.columns import Ints, Strings, arrays
from textmill.finders.keywords import spellings
from textmill.finders.keywords.entries import Entries
from textmill.matching.escapes import across_markup
from textmill.matching.matches import Aim, Matches
from textmill.matching.needles import Needles
from textmill.matching.readings import Reading, folded, loose_form, with_marks

# A shorter number, once its groups are run together, is too often some other.
_LEAST_DIGITS = 7
_GROUPING = np.zeros(256, np.bool_)
_GROUPING[list(b" .()/+")] = True


class OwnValues:
    """The value of each entry is the number of its row, as eight bytes."""

    def __init__(self, entries: Entries, height: int, aim: Aim) -> None:
        self._numbers: Needles | None = None
        self._hiding = aim is Aim.HIDING
        entries = Entries.stack([entries, *spellings.decoded(entries)])
        if aim is Aim.HIDING:
            entries = Entries.stack([entries, *spellings.relettered(entries)])
        entries = bare = Entries(loose_form(entries.keys), entries.values)
        first_turned = len(entries.keys)
        if aim is Aim.HIDING:
            entries = Entries.stack([bare, spellings.turned(bare, b",", " ")])
            entries = Entries.stack([entries, spellings.repunctuated(entries), *spellings.spaced(bare)])
            first_turned = len(entries.keys)
            entries = Entries.stack([entries, spellings.turned(bare, b" ", " ", ", ")])
            digits = np.flatnonzero(bare.keys.data - ord("0") < 10).searchsorted(bare.keys.offsets)
            if len((numbers := bare.take(np.flatnonzero(np.diff(digits) >= _LEAST_DIGITS))).keys):
                self._numbers = _by_row(Entries(_ungrouped(numbers.keys)[0], numbers.values), height)[0]
        self._needles, order = _by_row(entries, height)
        self._is_turned = order >= first_turned

    def find(self, text: Strings, rows: Ints) -> Matches:
        """`rows` has the frame's row for each text."""
        found = self._find(text, rows)
        if self._hiding and len(parted := across_markup(text, lambda some, own: self._find(some, rows[own]))):
            return Matches.concatenate([found, parted]).in_order()
        return found

    def _find(self, text: Strings, rows: Ints) -> Matches:
        reading = folded(text)
        found = self._needles.find_in(reading, rows, whole_words=True)
        # In `Zork Blip, Zork Blip` the middle is no third name: a turned value must hide something more.
        if (is_turned := self._is_turned[found.ids]).any():
            straight, turned = found.take(~is_turned), found.take(is_turned)
            turned.ids = np.arange(len(turned))
            edges = replace(turned, ends=turned.starts + 1), replace(turned, starts=turned.ends - 1)
            found = Matches.concatenate(
                [straight, turned.take(np.union1d(*(each.outside(straight).ids for each in edges)))]
            )
        if self._numbers is not None:
            found = Matches.concatenate([found, _regrouped(self._numbers, reading, rows).outside(found)])
        return with_marks(text, reading.back(found.in_order()))


def _by_row(entries: Entries, height: int) -> tuple[Needles, Ints]:
    """Their needles, and the entry that each of those is."""
    assert entries.values is not None
    rows = entries.values.data.view(np.int64)
    order = arrays.sort_by_group(rows, height)[0]
    return Needles(entries.keys.take(order), rows[order], height), order


def _ungrouped(text: Strings) -> tuple[Strings, Ints]:
    """Without the signs that part the groups of a number, and where each byte of that was."""
    places = np.flatnonzero(~_GROUPING[text.data])
    return Strings(text.data[places], places.searchsorted(text.offsets)), places


def _regrouped(numbers: Needles, reading: Reading, rows: Ints) -> Matches:
    text, places = _ungrouped(reading.text)
    found = numbers.find(text, rows)
    found = replace(found, starts=places[found.starts], ends=places[found.ends - 1] + 1)
    return found.take(
        ~(reading.inside_word(found.rows, found.starts) | reading.inside_word(found.rows, found.ends))
    )
