"""What a kind of personal data is made of: rules, each a shape and a check of what has that shape."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import Enum, IntEnum
from typing import NamedTuple

import numpy as np

from textmill import kernels
from textmill.columns import Flags, Ints, Strings, arrays
from textmill.kernels.automaton import BACKWARDS, FORWARDS, OVER_DIGITS
from textmill.matching.automaton import compiled, probe
from textmill.matching.matches import Matches

#: Round a number. Only ASCII counts, since other scripts may touch one.
START, END = "(?<![0-9A-Za-z])", "(?![0-9A-Za-z])"
#: A few words that stay within a clause, then signs alone: " number is: ". Counting characters in place
#: of words would multiply an automaton's states.
FEW_WORDS = r"[^\W\d]*(?:[^\w.!?。，\n,;]+(?:n[or]\.|[^\W\d]+)){0,5}\W*"
#: What stands between a field's name and its value, in a form, JSON, XML or a table.
MARKUP = r"""(?:[-: =#."'*|>\t]|:\r?\n|</?[a-z]{1,6}>|value=)*"""
# No word that is more bytes than this away is beside a match.
_FARTHEST = 160
_HUMP = "(?-i:(?<=[a-z])(?=[A-Z]))"


def words(alternatives: str) -> str:
    """A pattern for any of these, with no ASCII letter touching it, or as a part of a name in camelCase."""
    return f"(?:(?<![a-z])|[a-z]{{2}}{_HUMP})(?:{alternatives})(?:(?![a-z])|{_HUMP})"


#: What introduces the number of a thing, which is not personal whatever its shape.
THING = (
    words("order|invoice|serial|part|item|product|model|transaction|tracking|shipment|bestell|rechnungs")
    + rf"[ _-]?(?:number|nummer|num|no|nr|id|#)(?: is)?{MARKUP}|"
    + words("isbn(?:-?1[03])?|imei|ean|upc|gtin|barcode|sku|timestamp|version")
    + rf"[ _-]?(?:number|num|no|id|code)?(?: is)?{MARKUP}|"
    + words("ord|inv|po|ref|txn|trk|sn")
    + "[-#]|/status/"
)


def afterword(name: str) -> str:
    """A pattern for a name that follows its number, as in "467 3395 (fax)", and is not the next label."""
    return rf"[ (\[-]{{0,3}}(?:{name})(?:\Z|[^:=#\w ]| [^:=#0-9])"


class Certainty(IntEnum):
    """How much a rule's match says by itself. Of two equal matches, the surer gives the label."""

    #: Its shape and its digits are enough.
    CHECKED = 0
    #: It needs a word that names its kind.
    NAMED = 1
    #: It counts only under `mask`, as does a number that fails its check but is named.
    DOUBTFUL = 2
    #: It could be any number.
    GUESSED = 3


class Scan(Enum):
    """How a shape is looked for. In all but TEXT, digits, dashes and spaces of any script read as ASCII."""

    TEXT = "as `re` would"
    NUMBER = "as `re` would, but not from within a match that is more than doubtful"
    SEQUEL = "after all others, from the end of each match of its kind up to the next match"
    # These two find a card number even with more digits beside it. Each is one automaton for all its shapes.
    EVERY_NUMBER = "every stretch of this short shape, which has no letters near its start"
    EVERY_CODE = "every stretch of this short shape"


class Rule(NamedTuple):
    shape: str
    check: Callable[[Candidates], Candidates] = lambda found: found
    certainty: Certainty = Certainty.CHECKED
    scan: Scan = Scan.EVERY_NUMBER


@dataclass(frozen=True, slots=True)
class Candidates:
    """Matches in order of their starts, to be narrowed down. The patterns given here ignore case."""

    text: Strings
    matches: Matches

    def where(self, test: Callable[[Candidates], Flags], wanted: bool = True) -> Candidates:
        """With no candidates left the test is not run, and so nothing is built or imported for it."""
        if not len(self.matches):
            return self
        flags = test(self)
        (kept,) = (flags if wanted else ~flags).nonzero()
        return self if len(kept) == len(flags) else Candidates(self.text, self.matches.take(kept))

    def _flagged(self, kernel: Callable[..., None], *arguments: object) -> Candidates:
        def test(found: Candidates) -> Flags:
            kernel(*arguments, flags := arrays.empty(len(found.matches), np.bool_))
            return flags

        return self.where(test)

    def apart(self, before: str = ".-", after: str = ".-") -> Candidates:
        """Those that none of these signs joins to another digit."""
        signs = (sum(1 << ord(sign) for sign in side) for side in (before, after))
        places = self.matches.rows, self.matches.starts, self.matches.ends
        return self._flagged(kernels.numbers.flag_apart, self.text.data, self.text.offsets, *places, *signs)

    def passing(self, scheme: int) -> Candidates:
        """Those whose check digits are right, by a scheme of `kernels.numbers`."""
        return self._flagged(kernels.numbers.flag_passing, *self.matches.slices(self.text), scheme)

    def with_digits(self, regex: str, wanted: bool = True) -> Candidates:
        """Those whose digits, up to any letter, match this whole."""
        return self.where(lambda found: found._match(rf"(?a:{regex})\Z", OVER_DIGITS) >= 0, wanted)

    def spelt(self, regex: str, wanted: bool = True) -> Candidates:
        """Those whose text matches this whole."""
        return self.where(lambda found: found.begin(rf"(?:{regex})\Z"), wanted)

    def after(self, regex: str, wanted: bool = True) -> Candidates:
        return self.where(lambda found: found.follow(regex), wanted)

    def ending(self, regex: str, wanted: bool = True) -> Candidates:
        def test(found: Candidates) -> Flags:
            data, starts, ends = found.matches.slices(found.text)
            return probe(regex, re.IGNORECASE, BACKWARDS).ends(data, ends, starts) >= 0

        return self.where(test, wanted)

    def beside(self, name: str) -> Candidates:
        """Those with this name a few words before them, just after them, or over them in a table."""
        before = f"(?:{name}){FEW_WORDS}"
        return self.where(
            lambda found: found.follow(before) | found.precede(afterword(name)) | found.stand_under(before)
        )

    def in_row_with(self, name: str) -> Candidates:
        """Those whose row holds this name anywhere, as a table does in its heading."""

        def test(found: Candidates) -> Flags:
            is_first = np.diff(found.matches.rows, prepend=-1) != 0
            rows = found.text.slices(found.matches.rows[is_first]).gather()
            named = np.zeros(len(rows), np.bool_)
            named[compiled(name, flags=re.IGNORECASE).find(rows).rows] = True
            return np.asarray(named[is_first.cumsum() - 1])

        return self.where(test)

    def less(self, lead: str) -> Candidates:
        """Each without this, which it starts with."""
        if not len(self.matches):
            return self
        rest = replace(self.matches, starts=np.maximum(self._match(lead, FORWARDS), self.matches.starts))
        return Candidates(self.text, rest).where(lambda _: rest.starts < rest.ends)

    def sequels(self, regex: str, label: int) -> Candidates:
        """What matches this straight after a match with this label, and before the next match."""
        found = self.matches
        (own,) = (found.ids == label).nonzero()
        if not len(own):
            return Candidates(self.text, found.take(own))
        rows, starts = found.rows[own], found.ends[own]
        limits = np.minimum(
            self.text.offsets[1:][rows], np.append(found.starts, len(self.text.data))[own + 1]
        )
        ends = probe(regex, re.IGNORECASE, FORWARDS).ends(self.text.data, starts, limits)
        return Candidates(self.text, Matches(rows, starts, ends, found.ids[own]).take(ends > starts))

    def measures(self, letters: bool = False) -> tuple[Ints, Ints]:
        """The counts and heads that `kernels.numbers.measure` gives."""
        counts, heads = arrays.empty(len(self.matches)), arrays.empty(len(self.matches))
        kernels.numbers.measure(*self.matches.slices(self.text), letters, counts, heads)
        return counts, heads

    def begin(self, regex: str) -> Flags:
        return self._match(regex, FORWARDS) >= 0

    def follow(self, regex: str) -> Flags:
        """Whether each comes directly after this."""
        starts = self.matches.starts
        floors = np.maximum(self.text.offsets.take(self.matches.rows), starts - _FARTHEST)
        return probe(regex, re.IGNORECASE, BACKWARDS).ends(self.text.data, starts, floors) >= 0

    def stand_under(self, regex: str) -> Flags:
        """Whether each fills a cell of a table in its text, whose heading ends with this."""
        firsts, lasts = arrays.empty(len(self.matches)), arrays.empty(len(self.matches))
        places = self.matches.rows, self.matches.starts, self.matches.ends
        kernels.headings.find_headings(self.text.data, self.text.offsets, *places, firsts, lasts)
        return probe(regex, re.IGNORECASE, BACKWARDS).ends(self.text.data, lasts, firsts) >= 0

    def precede(self, regex: str) -> Flags:
        limits = self.text.offsets[1:].take(self.matches.rows)
        return probe(regex, re.IGNORECASE, FORWARDS).ends(self.text.data, self.matches.ends, limits) >= 0

    def _match(self, regex: str, way: int) -> Ints:
        return probe(regex, re.IGNORECASE, way).ends(*self.matches.slices(self.text))
