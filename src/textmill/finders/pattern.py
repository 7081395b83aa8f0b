"""The finder `pattern`."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from textmill.columns import Flags, Ints, Strings
from textmill.errors import Option, UsageError, WrongTypeError, unknown
from textmill.matching.automaton import Automaton, compiled, marks_of
from textmill.matching.callbacks import call_privately
from textmill.matching.matches import Aim, Finder, Matches, one_label
from textmill.signatures import checked

# Each byte of invalid UTF-8 is one character, as it is for the automaton.
_ERRORS = "surrogateescape"


@dataclass(eq=False)
class Pattern:
    regex: re.Pattern[str]
    label: Strings
    group: int
    check: Callable[[str], object] | None
    _automaton: Automaton | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return Pattern, (self.regex, self.label, self.group, self.check)

    @property
    def automaton(self) -> Automaton:
        """Built on first use, and kept here since a call may have more patterns than `compiled` keeps."""
        if self._automaton is None:
            self._automaton = compiled(self.regex.pattern, flags=self.regex.flags)
        return self._automaton

    def finish(self, text: Strings, found: Matches, aim: Aim) -> Matches:
        """The pattern's matches, from its automaton's."""
        if self.group and self.automaton.may_be_empty:  # A group in a look-around may outgrow its match.
            found = self._by_re(text, np.flatnonzero(text.sizes()))
        elif self.group or not self.automaton.exact:
            found = self._by_re(text, found.rows[np.diff(found.rows, prepend=-1) != 0])
        if self.check is not None and len(found):
            found = found.take(self._approved(self.check, text, found, aim))
        return replace(found, labels=self.label)

    def _by_re(self, text: Strings, rows: Ints) -> Matches:
        spans: list[int] = []
        whole = text.data.data
        _, floors, limits = text.slices(rows)
        for row, floor, limit in zip(rows.tolist(), floors.tolist(), limits.tolist(), strict=True):
            line = str(whole[floor:limit], "utf-8", _ERRORS)
            own = [match.span(self.group) for match in self.regex.finditer(line)]
            for start, end in own if len(line) == limit - floor else _in_bytes(line, own):
                if start < end:
                    spans += (row, floor + start, floor + end, 0)
        return Matches(*np.array(spans, np.int64).reshape(-1, 4).T.copy()).in_order()

    @staticmethod
    def _approved(check: Callable[[str], object], text: Strings, found: Matches, aim: Aim) -> Flags:
        def ask() -> list[bool]:
            whole, bounds = text.data.data, zip(found.starts.tolist(), found.ends.tolist(), strict=True)
            return [bool(check(str(whole[start:end], "utf-8", "replace"))) for start, end in bounds]

        return np.array(call_privately(ask) if aim is Aim.HIDING else ask(), np.bool_)


def _in_bytes(line: str, spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    at = size = 0
    for start, end in sorted(spans):
        if start < end:
            at, size = start, size + len(line[at:start].encode("utf-8", _ERRORS))
            yield size, size + len(line[start:end].encode("utf-8", _ERRORS))


@dataclass(frozen=True, repr=False)
class Patterns(Finder):
    """Any number of patterns. Each has the matches that it would have alone."""

    patterns: tuple[Pattern, ...]

    def __repr__(self) -> str:
        # A pattern may spell out what is to be hidden.
        return "pattern(...)" if len(self.patterns) == 1 else f"pattern(<{len(self.patterns):,} patterns>)"

    def joined(self, other: Finder) -> Finder | None:
        return Patterns(self.patterns + other.patterns) if isinstance(other, Patterns) else None

    def find(self, text: Strings, aim: Aim) -> Matches:
        automata = [each.automaton for each in self.patterns]
        found = (
            each.search(text, *marks) for each, marks in zip(automata, marks_of(automata, text), strict=True)
        )
        parts = [each.finish(text, own, aim) for each, own in zip(self.patterns, found, strict=True)]
        if len(parts) == 1 and not self.patterns[0].group:
            return parts[0]
        matches = Matches.concatenate(parts).in_order()
        return matches.leftmost_longest() if aim is Aim.FINAL else matches


def _compile(regex: object, ignore_case: bool) -> re.Pattern[str]:
    source, flags = (regex.pattern, regex.flags) if isinstance(regex, re.Pattern) else (regex, 0)
    if not isinstance(source, str):
        raise WrongTypeError(
            f"A pattern is a str, or one that re has compiled, not {type(source).__name__}. "
            "For several, give the verb a list of pattern finders."
        )
    try:
        return re.compile(source, flags | re.IGNORECASE * ignore_case)
    except (re.error, OverflowError, RecursionError, ValueError) as error:
        raise UsageError(f"The pattern is not a regular expression that re can read: {error}.") from None


@checked
def pattern(
    regex: str | re.Pattern[str],
    *,
    label: str = "PATTERN",
    ignore_case: bool = False,
    group: int | str = 0,
    check: Callable[[str], object] | None = None,
) -> Finder:
    r"""What a regular expression matches, with the syntax and the matches of Python's `re`.

    Args:
        regex: The regular expression. Its empty matches are left out.
        label: The label of every match.
        ignore_case: Match letters in either case.
        group: The number or the name of the group to take, in place of the whole match.
        check: A function that is given the text of each match, and returns whether to keep it.

    >>> tm.extract(pa.array(["ORD-12 xORD-3 ORD-456"]), tm.pattern(r"\bORD-\d+")).to_pylist()
    [['ORD-12', 'ORD-456']]
    """
    expression = _compile(regex, ignore_case)
    groups = {str(number): number for number in range(expression.groups + 1)} | dict(expression.groupindex)
    if str(group) not in groups:
        raise unknown([Option("group"), " value"], str(group), groups)
    if check is not None and not callable(check):
        raise WrongTypeError(Option("check"), f" must be a function, not {type(check).__name__}.")
    return Patterns((Pattern(expression, one_label(label), groups[str(group)], check),))
