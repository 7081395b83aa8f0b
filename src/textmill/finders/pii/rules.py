"""What a kind of personal data is made of: rules, each a shape and a check of what has that shape."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from textmill import kernels
from textmill.columns import Flags, Ints, Slices, Strings, arrays
from textmill.matching.automaton import compiled
from textmill.matching.matches import Matches

#: Round a number. Only ASCII counts, since other scripts may touch one.
START, END = "(?<![0-9A-Za-z])", "(?![0-9A-Za-z])"
#: A few words that stay within a clause, then signs alone: " number is: ".
FEW_WORDS = r"(?:no\.|nr\.|[^0-9.!?。\n,;]){0,24}\W{0,16}"
# The bytes before and after a match in which a word is beside it.
_BEFORE, _AFTER = 80, 24


def words(alternatives: str) -> str:
    """A pattern for any of these, with no ASCII letter touching it."""
    return f"(?<![a-z])(?:{alternatives})(?![a-z])"


class Certainty(IntEnum):
    """How much a rule's match says by itself. Of two equal matches, the surer gives the label."""

    #: Its shape and its digits are enough.
    CHECKED = 0
    #: It needs a word that names its kind.
    NAMED = 1
    #: It fails its check but is named, and so counts only under `mask`.
    MISTYPED = 2
    #: It is any group of digits, with a word near it.
    GUESSED = 3


class Rule(NamedTuple):
    #: A pattern, in which letter case counts unless it says otherwise.
    shape: str
    check: Callable[[Candidates], Candidates] = lambda found: found
    certainty: Certainty = Certainty.CHECKED
    #: Whether it reads the plain form of the text, where every digit, dash and space is ASCII.
    plain: bool = True
    #: Whether every stretch of this shape is a candidate, and not only those that `re` would find. Then
    #: a card number is found even with more digits beside it. The shape must be short, and `plain`.
    overlapping: bool = True


@dataclass(frozen=True)
class Candidates:
    """Matches in order, to be narrowed down. Patterns here ignore case."""

    text: Strings
    matches: Matches

    def where(self, test: Callable[[Candidates], Flags]) -> Candidates:
        return self._where(lambda: test(self))

    def _where(self, flags: Callable[[], Flags], wanted: bool = True) -> Candidates:
        """With no candidates left, nothing is asked, and so nothing is built or imported."""
        if not len(self.matches):
            return self
        kept = np.flatnonzero(flags() == wanted)
        return self if len(kept) == len(self.matches) else Candidates(self.text, self.matches.take(kept))

    def apart(self, before: str = ".-", after: str = ".-") -> Candidates:
        """Those that none of these signs joins to another digit."""

        def flags() -> Flags:
            found, apart = self.matches, arrays.empty(len(self.matches), np.bool_)
            signs = (sum(1 << ord(sign) for sign in side) for side in (before, after))
            places = found.rows, found.starts, found.ends
            kernels.numbers.flag_apart(self.text.data, self.text.offsets, *places, *signs, apart)
            return apart

        return self._where(flags)

    def digits(self, letters: bool = False) -> Strings:
        """Each one's digits up to its first letter, or all its digits and capitalised letters."""
        found, offsets = self.matches, arrays.empty(len(self.matches) + 1)
        data = arrays.empty(int((found.ends - found.starts).sum()), np.uint8)
        kernels.numbers.spell(self.text.data, found.starts, found.ends, letters, data, offsets)
        return Strings(data[: offsets[-1]], offsets)

    def passing(self, scheme: int) -> Candidates:
        """Those whose check digits are right, by a scheme of `kernels.numbers`."""

        def flags() -> Flags:
            digits, passing = self.digits(letters=True), arrays.empty(len(self.matches), np.bool_)
            kernels.numbers.flag_passing(digits.data, digits.offsets, scheme, passing)
            return passing

        return self._where(flags)

    def with_digits(self, regex: str, wanted: bool = True) -> Candidates:
        """Those whose digits alone match this, whole."""
        return self._where(lambda: _holds(rf"(?a)\A(?:{regex})\Z", self.digits()), wanted)

    def spelt(self, regex: str, wanted: bool = True) -> Candidates:
        """Those whose text matches this, whole."""
        return self._where(lambda: _holds(rf"\A(?:{regex})\Z", self._own_text()), wanted)

    def after(self, regex: str, wanted: bool = True) -> Candidates:
        """Those that follow this directly."""
        return self._where(lambda: self.follow(regex), wanted)

    def follow(self, regex: str) -> Flags:
        starts = self.matches.starts
        floors = np.maximum(self.text.offsets.take(self.matches.rows), starts - _BEFORE)
        return _holds(rf"(?:{regex})\Z", Slices(self.text.data, floors, starts).gather())

    def precede(self, regex: str) -> Flags:
        ends = self.matches.ends
        limits = np.minimum(self.text.offsets.take(self.matches.rows + 1), ends + _AFTER)
        return _holds(rf"\A(?:{regex})", Slices(self.text.data, ends, limits).gather())

    def beside(self, name: str) -> Candidates:
        """Those with this name a few words before them, or just after them and not as the next label."""
        return self._where(lambda: self.follow(f"(?:{name}){FEW_WORDS}") | self.precede(afterword(name)))

    def in_row_with(self, name: str) -> Candidates:
        """Those whose row holds this name anywhere, as a table does in its heading."""

        def flags() -> Flags:
            is_first = np.diff(self.matches.rows, prepend=-1) != 0
            rows = self.text.slices(self.matches.rows[is_first]).gather()
            return _holds(name, rows)[is_first.cumsum() - 1]

        return self._where(flags)

    def less(self, lead: str) -> Candidates:
        """Each without this, which it starts with."""
        if not len(self.matches):
            return self
        own = self._own_text()
        leads = compiled(rf"\A(?:{lead})", flags=re.IGNORECASE).find(own)
        starts = self.matches.starts.copy()
        starts[leads.rows] += leads.ends - leads.starts
        rest = Candidates(self.text, replace(self.matches, starts=starts))
        return rest._where(lambda: starts < self.matches.ends)

    def outside(self, others: Matches) -> Candidates:
        """Those that lie within none of the others, whose starts and ends must both be in order."""

        def flags() -> Flags:
            nearest: Ints = np.searchsorted(others.starts, self.matches.starts, "right") - 1
            return (nearest < 0) | (others.ends.take(nearest) < self.matches.ends)

        return self._where(flags) if len(others) else self

    def _own_text(self) -> Strings:
        return self.matches.slices(self.text).gather()


def afterword(name: str) -> str:
    """A pattern for a name that follows its number, as in "467 3395 (fax)"."""
    return rf"[ (\[-]{{0,3}}(?:{name})(?:\Z|[^:=#\w ]| [^:=#0-9])"


def _holds(regex: str, text: Strings) -> Flags:
    """Whether each row has a match."""
    flags = np.zeros(len(text), np.bool_)
    flags[compiled(regex, flags=re.IGNORECASE).find(text).rows] = True
    return flags
