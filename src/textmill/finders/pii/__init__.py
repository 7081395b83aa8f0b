"""The finder `pii`. The other modules here hold the rules of its kinds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from typing import Literal, get_args

import numpy as np

from textmill.columns import Strings
from textmill.errors import Option, UsageError, WrongTypeError, check_choice
from textmill.finders.pii import emails, numbers, phones, secrets
from textmill.finders.pii.rules import Candidates, Certainty, Rule
from textmill.matching.automaton import compiled, find_each
from textmill.matching.matches import Aim, Finder, Matches
from textmill.matching.readings import PLAIN, folded
from textmill.signatures import checked

# Where two kinds are as sure of the same stretch, the earlier gives the label.
Kind = Literal["secret", "email", "iban", "cn_id", "card", "us_ssn", "ip", "phone"]
_KINDS: tuple[Kind, ...] = get_args(Kind)
_LABELS = Strings.of(kind.upper() for kind in _KINDS)


def _rules_of(kind: Kind, regions: Sequence[str]) -> list[Rule]:
    if kind in ("email", "phone"):
        return emails.rules() if kind == "email" else phones.rules(regions)
    return secrets.SECRET if kind == "secret" else getattr(numbers, kind.upper())


class _Rules:
    """Rules that read the same text. The shapes that may overlap are one automaton."""

    def __init__(self, rules: Iterable[tuple[int, Rule]]) -> None:
        self.rules = sorted(rules, key=lambda labelled: labelled[1].certainty)
        self._shared = list(dict.fromkeys(rule.shape for _, rule in self.rules if rule.overlapping))
        self._alone = [rule.shape for _, rule in self.rules if not rule.overlapping]

    def find(self, text: Strings, flags: int) -> Matches:
        automata = [compiled(shape, flags=flags) for shape in self._alone]
        automata += [compiled(*self._shared, flags=flags, reporting=True)] if self._shared else []
        shaped = find_each(automata, text)
        seen = int(np.bitwise_or.reduce(shaped[-1].ids))
        found = Matches(*np.empty((4, 0), np.int64))
        for _, rules in groupby(self.rules, lambda labelled: labelled[1].certainty):
            parts = [found]
            for label, rule in rules:
                if not rule.overlapping:
                    own = shaped[self._alone.index(rule.shape)]
                elif seen & (bit := 1 << self._shared.index(rule.shape)):
                    own = shaped[-1].take(np.flatnonzero(shaped[-1].ids & bit))
                else:
                    continue
                own = rule.check(Candidates(text, own).outside(found)).matches
                parts.append(Matches(own.rows, own.starts, own.ends, np.full(len(own), label)))
            found = _outermost(parts)
        return found


def _outermost(parts: Sequence[Matches]) -> Matches:
    """In order, less each that lies within another. Of equals, the first stays."""
    parts = [part for part in parts if len(part)] or parts[:1]
    columns = zip(*((part.rows, part.starts, part.ends, part.ids) for part in parts), strict=True)
    rows, starts, ends, ids = map(np.concatenate, columns)
    order = np.argsort((starts << 30) - (ends - starts), kind="stable")
    reached = np.maximum.accumulate(ends[order])
    return Matches(rows, starts, ends, ids, _LABELS).take(order[np.diff(reached, prepend=0) > 0])


@cache
def _rules(kinds: tuple[Kind, ...], regions: tuple[str, ...], hiding: bool, plain: bool) -> _Rules:
    return _Rules(
        (_KINDS.index(kind), rule)
        for kind in kinds
        for rule in _rules_of(kind, regions)
        if rule.plain == plain and (hiding or rule.certainty is not Certainty.MISTYPED)
    )


@dataclass(frozen=True)
class Pii(Finder):
    kinds: tuple[Kind, ...]
    regions: tuple[str, ...]

    def without(self, labels: frozenset[str]) -> Finder | None:
        others = tuple(kind for kind in self.kinds if kind.upper() not in labels)
        return Pii(others, self.regions) if others and others != self.kinds else None

    def find(self, text: Strings, aim: Aim) -> Matches:
        as_written, plain = (
            _rules(self.kinds, self.regions, aim is Aim.HIDING, each) for each in (False, True)
        )
        parts = [as_written.find(text, 0)] if as_written.rules else []
        if plain.rules:
            reading = folded(text, PLAIN)
            parts.append(reading.back(plain.find(reading.text, re.ASCII)))
        found = _outermost(parts) if len(parts) > 1 else parts[0]
        return found.leftmost_longest() if aim is Aim.FINAL else found


def _listed(option: str, names: object) -> list[str]:
    listed = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(name, str) for name in listed):
        raise WrongTypeError(Option(option), " must be a name or a list of names.")
    return listed


@checked
def pii(kinds: Kind | Sequence[Kind] | None = None, *, regions: str | Sequence[str] = ()) -> Finder:
    """Personal data with a known shape: e-mail addresses, phone and card numbers, secrets and more.

    Each match is labelled with its kind, in capitals.

    Args:
        kinds: The kinds to find. By default, all.
        regions: Countries, by codes such as GB or DE, whose phone numbers are also found in national form
            with no word such as "phone" beside them.

    >>> text = pa.array(["zork@example.org, +1 202 555 0143"])
    >>> tm.mask(text, tm.pii(), style=tm.styles.label()).to_pylist()
    ['<EMAIL>, <PHONE>']
    """
    wanted = [kind.lower() for kind in _listed("kinds", _KINDS if kinds is None else kinds)]
    if not wanted:
        raise UsageError(Option("kinds"), " is empty, so nothing would be found. Leave it out to find all.")
    for kind in wanted:
        check_choice("kind of personal data", kind, sorted(_KINDS))
    codes = sorted({region.upper() for region in _listed("regions", regions)})
    for code in codes:
        check_choice("region", code, sorted(phones.known_regions()))
    return Pii(tuple(kind for kind in _KINDS if kind in wanted), tuple(codes))
