"""Regular expressions as lazily built automata, run only near the bytes that a match needs."""

import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from textmill import kernels
from textmill.columns import Bytes, Ints, Strings, arrays
from textmill.kernels import automaton as ops
from textmill.matching.automaton.alphabet import Alphabet, first_equal_columns
from textmill.matching.automaton.graph import FIRST_SET, LAST_NEWLINE_SET, Graph
from textmill.matching.automaton.opening import opening
from textmill.matching.automaton.windows import BUCKETS, Windows, nibble_tables
from textmill.matching.callbacks import Lock
from textmill.matching.matches import Matches

# The numbers that one thread's states may take. When they are used up, all are forgotten.
_ROOM_FOR_STATES = 1 << 19
# With a mark in fewer bytes than this, the second filter costs less than it spares, unless they are few.
_DENSE, _FEW = 1000, 200
# Each pattern of a pass has a bitmap, an eighth of the text's size.
_IN_ONE_PASS = 16

NO_MATCHES = Matches(*np.empty((4, 0), np.int64))


class _Machine:
    """A graph as kernels take it, and the states that they have made of it."""

    def __init__(self, graph: Graph, alphabet: Alphabet, leading: Sequence[int] = ()) -> None:
        sets = np.zeros((FIRST_SET + len(graph.sets), alphabet.members.shape[1]), np.int32)
        sets[FIRST_SET:] = alphabet.members
        sets[LAST_NEWLINE_SET, ops.LAST_NEWLINE] = 1
        sets[ops.LEADING] = sets[list(leading)].any(axis=0)
        if graph.first_run is not None:
            sets[ops.FIRST_RUN] = sets[graph.first_run]
        behind = {first for operation, first, _ in graph.nodes if operation in (ops.BEHIND, ops.NOT_BEHIND)}
        sets[ops.SEEN_FROM_BEHIND] = first_equal_columns(sets[list(behind)] != 0)
        self._tables = alphabet.pages, alphabet.classes, np.array(graph.nodes, np.int32), sets
        self._size = len(graph.nodes) + sets.shape[1]
        #: The states and scratch space that no thread is using.
        self._idle: list[tuple[Ints, Ints]] = []

    def _borrow(self) -> tuple[Ints, Ints]:
        try:
            return self._idle.pop()
        except IndexError:
            states = np.empty(_ROOM_FOR_STATES + 4 * self._size, np.int64)
            states[: self._size + ops.FIRSTS] = 0
            return states, np.zeros((3, 2 * self._size), np.int64)


class Probe(_Machine):
    """Tests one of textmill's own patterns at given places. `way` is how `kernels.automaton.probe` reads."""

    def __init__(self, pattern: str, flags: int, way: int) -> None:
        graph = Graph([pattern], flags, backwards=way == ops.BACKWARDS, most_nodes=sys.maxsize)
        assert graph.exact, pattern
        super().__init__(graph, Alphabet(list(graph.sets)))
        self._way = way

    def ends(self, data: Bytes, starts: Ints, limits: Ints) -> Ints:
        """Where the match from each start ends, or -1. The pattern sees nothing outside start and limit."""
        ends, memory = arrays.empty(len(starts)), self._borrow()
        ops.probe(data, starts, limits, self._way, *self._tables, *memory, ends)
        self._idle.append(memory)
        return ends


class Automaton(_Machine):
    """Finds what `re.finditer` finds, less empty matches, if it is `exact`; if not, at least those rows.

    With `reporting` it takes up to 31 patterns, whose matches must be of bounded length. It finds every
    stretch that any of them can match, and the id has a bit for each that does.
    """

    def __init__(self, *patterns: str, flags: int = 0, reporting: bool = False) -> None:
        graph = Graph(patterns, flags, reporting)
        alphabet = Alphabet(list(graph.sets))
        rare = Windows(graph, alphabet, at_start=reporting)
        super().__init__(graph, alphabet, rare.leading)
        self.exact, self.may_be_empty = graph.exact, graph.may_be_empty
        self.windows, self._extent = tuple(rare.windows or [0]), (rare.reach, rare.tail)
        self._opening = None if rare.reach or rare.are_sharp else opening(graph, alphabet)
        # A checkpoint has a bit for each node. They are spaced to take a quarter of the text's size.
        self._words = len(graph.nodes) // 64 + 1
        self._spacing = 0 if reporting else 5 + (self._words - 1).bit_length()

    def find(self, text: Strings) -> Matches:
        return self.search(text, *next(marks_of([self], text)))

    def search(self, text: Strings, marks: Ints, marked: int) -> Matches:
        """The matches that hold one of these marks."""
        if not marked:
            return NO_MATCHES
        lines = (len(text.data) >> self._spacing) + 1 if self._spacing else 1
        passed, memory = arrays.empty(lines * self._words).reshape(lines, -1), self._borrow()
        arguments = (
            text.data,
            text.offsets,
            marks,
            *self._extent,
            *self._tables,
            *memory,
            passed,
            self._spacing,
        )
        found = Matches.record(min(2 * marked, len(text.data) // 4) + 16, ops.search, *arguments)
        self._idle.append(memory)
        return found


_automata, _probes, _building = lru_cache(512)(Automaton), lru_cache(128)(Probe), Lock()


def compiled(*patterns: str, flags: int = 0, reporting: bool = False) -> Automaton:
    """An automaton, built once in a process however many threads ask for it at first."""
    with _building:
        return _automata(*patterns, flags=flags, reporting=reporting)


def probe(pattern: str, flags: int, way: int) -> Probe:
    with _building:
        return _probes(pattern, flags, way)


@lru_cache(256)
def _filter(*windows: tuple[int, ...]) -> tuple[Bytes, Ints, list[int]]:
    """The tables for several patterns, the buckets that each line of marks owns, and each one's line."""
    tables: list[list[int]] = []
    for pattern in sorted(range(len(windows)), key=lambda pattern: -len(windows[pattern])):
        roomy = (each for each in tables if sum(len(windows[own]) for own in [*each, pattern]) <= BUCKETS)
        if (table := next(roomy, None)) is None:
            tables.append(table := [])
        table.append(pattern)
    bounds = (np.cumsum([0, *(len(windows[own]) for own in each)], dtype=np.int64) for each in tables)
    order = [own for each in tables for own in each]
    return (
        np.concatenate(
            [nibble_tables([window for own in each for window in windows[own]]) for each in tables]
        ),
        np.concatenate([np.diff(1 << each) for each in bounds]),
        np.argsort(order).tolist(),
    )


def marks_of(automata: Sequence[Automaton], text: Strings) -> Iterator[tuple[Ints, int]]:
    """Each one's marks and their number. They share passes over the text."""
    blocks, row_starts = len(text.data) // 64 + 1, None
    for first in range(0, len(automata), _IN_ONE_PASS):
        group = automata[first : first + _IN_ONE_PASS]
        bitmaps, counts = arrays.empty(len(group) * blocks).reshape(-1, blocks), arrays.empty(len(group))
        tables, owned, lines = _filter(*[each.windows for each in group])
        kernels.windows.mark_windows(text.data, tables, owned, bitmaps, counts)
        for automaton, line in zip(group, lines, strict=True):
            marks, marked = bitmaps[line], counts.item(line)
            if automaton._opening and marked > len(text.data) // _DENSE + _FEW:
                if row_starts is None:
                    row_starts = arrays.bitmap_for(text.data)
                    kernels.bitmaps.mark_positions(text.offsets, row_starts)
                marked = kernels.windows.narrow(text.data, row_starts, *automaton._opening, marks)
            yield marks, marked
