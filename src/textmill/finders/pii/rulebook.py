"""Apply many rules to a batch, the surest first."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from textmill import kernels
from textmill.columns import Ints, Strings
from textmill.finders.pii.rules import Candidates, Rule, Scan
from textmill.matching.automaton import NO_MATCHES, compiled, marks_of
from textmill.matching.matches import Matches
from textmill.matching.readings import PLAIN, folded

_SHARED = (Scan.EVERY_NUMBER, Scan.EVERY_CODE)
# A row with a number that is not plain ASCII: it has another script's digit, or a sign between its digits.
_UNUSUAL_SIGN = r"[\xa0\xad\u2000-\u2015\u202a-\u202f\u205f-\u2069\u2212\u3000\ufe58\ufe63\ufeff（）－．／：]"
_UNUSUAL_NUMBER = rf"[^\D0-9]|＋|[0-9][-. )]?{_UNUSUAL_SIGN}{{1,3}}[-. (]?[0-9A-Z]"


def outermost(first: Matches, second: Matches) -> Matches:
    """Both in order, less each match that lies within another. Of equals, `first` keeps its own."""
    if not len(second):
        return first
    columns = (column for each in (first, second) for column in (each.rows, each.starts, each.ends, each.ids))
    return Matches.record(len(first) + len(second), kernels.numbers.merge_outermost, *columns)


def _automaton_key(rule: Rule) -> Scan | str:
    return rule.scan if rule.scan in _SHARED else rule.shape


class _Rules:
    """Rules that read the same text, each with the id that its matches get."""

    def __init__(self, rules: Iterable[tuple[int, Rule]], flags: int) -> None:
        self._rules = sorted(rules, key=lambda labelled: labelled[1].certainty)
        self._shapes: dict[Scan | str, dict[str, int]] = {}
        for _, rule in self._rules:
            bits = self._shapes.setdefault(_automaton_key(rule), {})
            bits.setdefault(rule.shape, 1 << len(bits))
        self.automata = [
            compiled(*shapes, flags=flags, reporting=key in _SHARED) for key, shapes in self._shapes.items()
        ]

    def find(self, text: Strings, marks: Iterator[tuple[Ints, int]]) -> Matches:
        """Takes the next of `marks` for each of its automata."""
        ready = dict(zip(self._shapes, zip(self.automata, marks, strict=False), strict=True))
        found, shaped = NO_MATCHES, {}
        for label, rule in self._rules:
            key = _automaton_key(rule)
            if key not in shaped:
                automaton, (bitmap, marked) = ready[key]
                if rule.scan is Scan.NUMBER:
                    kernels.windows.unmark(found.starts, found.ends, bitmap)
                shaped[key] = automaton.search(text, bitmap, marked)
            own = shaped[key]
            if rule.scan in _SHARED and len(own):
                columns = own.rows, own.starts, own.ends, own.ids, self._shapes[key][rule.shape], label
                own = Matches.record(
                    len(own), kernels.numbers.pick_outside, *columns, found.starts, found.ends
                )
            else:
                own.ids[:] = label
            if len(own):
                found = outermost(found, rule.check(Candidates(text, own)).matches)
        return found


class Rulebook:
    def __init__(self, rules: list[tuple[int, Rule]]) -> None:
        self._of_text = _Rules((each for each in rules if each[1].scan is Scan.TEXT), 0)
        self._of_numbers = _Rules((each for each in rules if each[1].scan is not Scan.TEXT), re.ASCII)
        self._unusual = [compiled(_UNUSUAL_NUMBER)] if self._of_numbers.automata else []

    def find(self, text: Strings) -> Matches:
        """In order, and none within another."""
        marks = marks_of([*self._of_text.automata, *self._of_numbers.automata, *self._unusual], text)
        found, numbers = self._of_text.find(text, marks), self._of_numbers.find(text, marks)
        for automaton in self._unusual:
            if len(rows := automaton.search(text, *next(marks)).rows):
                numbers = self._read_plainly(text, rows, numbers)
        return outermost(found, numbers) if len(found) else numbers

    def _read_plainly(self, text: Strings, unusual: Ints, found: Matches) -> Matches:
        """With the numbers of these few rows found anew, in their plain form."""
        is_unusual = np.zeros(len(text), np.bool_)
        is_unusual[unusual] = True
        (rows,) = is_unusual.nonzero()
        part = text.slices(rows).gather()
        reading = folded(part, PLAIN)
        own = reading.back(
            self._of_numbers.find(reading.text, marks_of(self._of_numbers.automata, reading.text))
        )
        moved = text.offsets[rows[own.rows]] - part.offsets[own.rows]
        own = Matches(rows[own.rows], own.starts + moved, own.ends + moved, own.ids)
        return outermost(found.take(~is_unusual[found.rows]), own)
