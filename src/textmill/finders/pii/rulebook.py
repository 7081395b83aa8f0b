"""Apply many rules to a batch, the surest first."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from textmill import kernels
from textmill.columns import Ints, Strings
from textmill.finders.pii.rules import Candidates, Certainty, Rule, Scan
from textmill.matching.automaton import NO_MATCHES, compiled, marks_of
from textmill.matching.matches import Matches
from textmill.matching.readings import PLAIN, folded

_SHARED = (Scan.EVERY_NUMBER, Scan.EVERY_CODE)
# A row with a number that is not plain ASCII: it has another script's digit, or a sign between its digits.
_UNUSUAL_SIGN = r"[\xa0\xad\u2000-\u2015\u202a-\u202f\u205f-\u2069\u2212\u3000\ufe58\ufe63\ufeff（）－．／：]"
_UNUSUAL_NUMBER = rf"[^\D0-9]|＋[0-9]|[0-9][-. )]?{_UNUSUAL_SIGN}{{1,3}}[-. (]?[0-9A-Z]"


def outermost(first: Matches, second: Matches) -> Matches:
    """Both in order, less each match that lies within another. Of equals, `first` keeps its own."""
    if not len(second):
        return first
    columns = (column for each in (first, second) for column in (each.rows, each.starts, each.ends, each.ids))
    return Matches.record(len(first) + len(second), kernels.numbers.merge_outermost, *columns)


class _Step(NamedTuple):
    rule: Rule
    #: The id that its matches get.
    label: int
    #: Which automaton finds its shape, and the shape's bit if that one reports; otherwise 0.
    automaton: int
    bit: int


class _Rules:
    """Rules that read the same text."""

    def __init__(self, rules: Iterable[tuple[int, Rule]], flags: int) -> None:
        groups: dict[Scan | str, dict[str, int]] = {}
        self._steps, self._sequels = [], []
        for label, rule in sorted(rules, key=lambda labelled: labelled[1].certainty):
            if rule.scan is Scan.SEQUEL:
                self._sequels.append((label, rule))
                continue
            shares = rule.scan in _SHARED
            bits = groups.setdefault(key := rule.scan if shares else rule.shape, {})
            bit = bits.setdefault(rule.shape, shares << len(bits))
            self._steps.append(_Step(rule, label, list(groups).index(key), bit))
        self.automata = [
            compiled(*each, flags=flags, reporting=key in _SHARED) for key, each in groups.items()
        ]

    def find(self, text: Strings, marks: Iterator[tuple[Ints, int]]) -> Matches:
        """Takes the next of `marks` for each of its automata."""
        own_marks = list(islice(marks, len(self.automata)))
        found = sure = NO_MATCHES
        # For each automaton that has run, its matches and the union of their ids.
        shaped: dict[int, tuple[Matches, int]] = {}
        for rule, label, index, bit in self._steps:
            bitmap, marked = own_marks[index]
            if not marked:
                continue
            if index not in shaped:
                if rule.scan is Scan.NUMBER:
                    kernels.windows.unmark(sure.starts, sure.ends, bitmap)
                own = self.automata[index].search(text, bitmap, marked)
                shaped[index] = own, int(np.bitwise_or.reduce(own.ids)) if bit else 0
            own, bits = shaped[index]
            if bits & bit:
                columns = own.rows, own.starts, own.ends, own.ids, bit, label, found.starts, found.ends
                own = Matches.record(len(own), kernels.numbers.pick_outside, *columns)
            elif bit or not len(own):
                continue
            else:
                own.ids.fill(label)
            found = outermost(found, rule.check(Candidates(text, own)).matches)
            sure = found if rule.certainty < Certainty.DOUBTFUL else sure
        for label, rule in self._sequels:
            found = outermost(found, rule.check(Candidates(text, found).sequels(rule.shape, label)).matches)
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
