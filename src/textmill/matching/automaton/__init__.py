"""Regular expressions as lazily built automata, run only near the bytes that a match needs."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from textmill.columns import Bytes, Ints, Strings, arrays
from textmill.kernels import automaton as ops
from textmill.matching.automaton.alphabet import Alphabet, first_equal_columns
from textmill.matching.automaton.graph import FIRST_SET, LAST_NEWLINE_SET, Graph
from textmill.matching.automaton.windows import BUCKETS, Windows, nibble_tables
from textmill.matching.callbacks import Lock
from textmill.matching.matches import Matches

# The numbers that one thread's states may take. When they are used up, all are forgotten.
_ROOM_FOR_STATES = 1 << 19


class Automaton:
    """Finds what `re.finditer` finds, less empty matches, if it is `exact`; if not, at least those rows.

    With `reporting` it takes up to 31 patterns, whose matches must be of bounded length. It finds every
    stretch that any of them can match, and the id has a bit for each that does.
    """

    def __init__(self, *patterns: str, flags: int = 0, reporting: bool = False) -> None:
        graph = Graph(patterns, flags, reporting)
        alphabet = Alphabet(list(graph.sets))
        rare = Windows(graph, alphabet)
        self.exact, self.may_be_empty, self.windows = graph.exact, graph.may_be_empty, rare.windows

        sets = np.zeros((FIRST_SET + len(graph.sets), alphabet.members.shape[1]), np.int32)
        sets[FIRST_SET:] = alphabet.members
        sets[LAST_NEWLINE_SET, ops.LAST_NEWLINE] = 1
        sets[ops.LEADING] = sets[rare.leading].any(axis=0)
        behind = {first for operation, first, _ in graph.nodes if operation in (ops.BEHIND, ops.NOT_BEHIND)}
        sets[ops.SEEN_FROM_BEHIND] = first_equal_columns(sets[list(behind)] != 0)
        self._tables = rare.reach, alphabet.pages, alphabet.classes, np.array(graph.nodes, np.int32), sets

        self._size = len(graph.nodes) + sets.shape[1]
        # A checkpoint has a bit for each node. They are spaced to take a quarter of the text's size.
        self._words = len(graph.nodes) // 64 + 1
        self._spacing = 0 if reporting else 5 + (self._words - 1).bit_length()
        #: The states and scratch space that no thread is using.
        self._idle: list[tuple[Ints, Ints]] = []

    def find(self, text: Strings) -> Matches:
        return find_each([self], text)[0]

    def _search(self, text: Strings, marks: Ints, marked: int) -> Matches:
        if not marked:
            return Matches(*np.empty((4, 0), np.int64))
        try:
            memory = self._idle.pop()
        except IndexError:
            states = np.zeros(_ROOM_FOR_STATES + 4 * self._size, np.int64)
            memory = states, np.zeros((3, 2 * self._size), np.int64)
        lines = (len(text.data) >> self._spacing) + 1 if self._spacing else 1
        passed = arrays.empty(lines * self._words).reshape(lines, -1)
        room = min(marked, len(text.data) // 4) + 16
        found = Matches.record(
            room, ops.search, text.data, text.offsets, marks, *self._tables, *memory, passed, self._spacing
        )
        self._idle.append(memory)
        return found


_remembered, _building = lru_cache(512)(Automaton), Lock()


def compiled(*patterns: str, flags: int = 0, reporting: bool = False) -> Automaton:
    """An automaton, built once in a process however many threads ask for it at first."""
    with _building:
        return _remembered(*patterns, flags=flags, reporting=reporting)


def _passes(automata: Sequence[Automaton]) -> Iterator[list[Automaton]]:
    """In groups whose windows fit the filter's buckets."""
    group: list[Automaton] = []
    for automaton in automata:
        if sum(len(each.windows) for each in [*group, automaton]) > BUCKETS:
            yield group
            group = []
        group.append(automaton)
    yield group


@lru_cache(1024)
def _filter(*windows: tuple[int, ...]) -> tuple[Bytes, Ints]:
    """The filter's tables for several patterns' windows, and the buckets that each pattern owns."""
    bounds = np.cumsum([0, *map(len, windows)], dtype=np.int64)
    return nibble_tables([window for each in windows for window in each]), np.diff(1 << bounds)


def find_each(automata: Sequence[Automaton], text: Strings) -> list[Matches]:
    """Each one's matches. As many as the filter has room for share one pass over the text."""
    found = []
    for group in _passes(automata):
        blocks = len(text.data) // 64 + 1
        marks, counts = arrays.empty(len(group) * blocks).reshape(-1, blocks), arrays.empty(len(group))
        ops.mark_windows(text.data, *_filter(*(tuple(each.windows) for each in group)), marks, counts)
        found += [each._search(text, *own) for each, *own in zip(group, marks, counts.tolist(), strict=True)]
    return found
