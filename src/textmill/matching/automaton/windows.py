"""Choose the rarest four bytes that every match must hold, for the vector filter to look for.

The filter tests a byte by its two nibbles, so a *place* is a set of low nibbles and a set of high ones,
in 32 bits. A *window* is four places in one integer, the first lowest. The union of two is their `|`.
"""

import math
import sys
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache, reduce
from itertools import combinations
from operator import or_

import numpy as np

from textmill.columns import Bytes, Flags, Ints
from textmill.kernels import automaton as ops
from textmill.kernels.characters import CODE_POINTS, REPLACEMENT
from textmill.matching.automaton.alphabet import WIDE_CUTS, Alphabet
from textmill.matching.automaton.graph import FIRST_SET, Choice, Graph, Path

BUCKETS = 8
PLACES = 4
_ANY_BYTE = (1 << 32) - 1
_SPACE = 1 | 1 << 16 + 2
_FIRST_BITS = sum(1 << 32 * index for index in range(PLACES))
# Limits that keep the choice quick: the steps of a path that are weighed, and the windows from one node.
_MOST_STEPS, _MOST_WINDOWS = 24, 16
_LONGEST_REACH = 64
# False marks at this rate cost about as much as one more bucket.
_NEGLIGIBLE = 5e-5
# Windows as rare as this mark little but true matches.
_SHARP = 5e-6


def _guess_frequencies() -> np.ndarray:
    """Each byte's share of text, were it prose, records or another script. By high and low nibble."""
    shares = np.full(256, 0.002)
    shares[:0x20] = 0.0002
    shares[0x80:0xC0] = 0.006
    shares[[0xC3, 0xD0, 0xD1, *range(0xE2, 0xEA), 0xEF, 0xF0, 0x80, 0x8C, 0x9F, 0xBC]] = 0.02
    for share, characters in [
        (0.16, b" "),
        (0.06, b"etaoinsr"),
        (0.025, b"hldcum"),
        (0.012, b"fpgwybvk.,0123456789"),
        (0.006, b"\n-:/\"'"),
    ]:
        shares[list(characters)] = share
    return shares.reshape(16, 16)


_FREQUENCIES = _guess_frequencies()
_NIBBLES = np.arange(16)


def _place(members: Iterable[int]) -> int:
    return reduce(or_, (1 << (byte & 15) | 1 << 16 + (byte >> 4) for byte in members), 0)


@lru_cache(4096)
def _share(place: int) -> float:
    return min(1.0, float((place >> 16 >> _NIBBLES & 1) @ _FREQUENCIES @ (place >> _NIBBLES & 1)))


@lru_cache(1 << 14)
def _rate(window: int) -> float:
    """The share of all positions that the window would mark."""
    return math.prod([_share(window >> 32 * index & _ANY_BYTE) for index in range(PLACES)])


def _tested_places(window: int) -> int:
    return next((index for index in range(PLACES) if ~window >> 32 * index & _ANY_BYTE == 0), PLACES)


def _anything(places: int) -> int:
    return (1 << 32 * places) - 1


def _ascii_places(members: Sequence[int]) -> list[int]:
    """One place, or one for each high nibble if that spares much: `[#@]` as one would take a space."""
    apart = [_place(byte for byte in members if byte >> 4 == high) for high in {b >> 4 for b in members}]
    together = reduce(or_, apart, 0)
    if not apart or _share(together) > 1.5 * sum(map(_share, apart)):
        return apart
    return [together] if ord(" ") in members else _sparing_spaces(apart)


def _sparing_spaces(places: Iterable[int]) -> list[int]:
    """The union of these, in two parts if as one it would take a space. Many a sign follows a space."""
    parts = [0, 0]
    for place in places:
        parts[place & _SPACE == _SPACE & ~1] |= place
    together = parts[0] | parts[1]
    return parts if all(parts) and together & _SPACE == _SPACE else [together]


def _wide_places(firsts: Ints, lasts: Ints, size: int) -> tuple[int, ...]:
    """A place for each byte of these runs of characters, whose UTF-8 is `size` bytes long."""
    places = []
    for index in range(size):
        shift, base = 6 * (size - 1 - index), 0x80 if index else 0xFF00 >> size & 0xFF
        lowest = firsts >> shift & 63
        counts = np.minimum((lasts >> shift) - (firsts >> shift) + 1, 64)
        ranges = set(zip(lowest.tolist(), counts.tolist(), strict=True))
        bits = reduce(or_, ((1 << count) - 1 << low for low, count in ranges))
        places.append(_place(base | bit for bit in range(64) if (bits | bits >> 64) >> bit & 1))
    return tuple(places)


def _spellings(starts: Ints, held: Flags) -> list[tuple[int, ...]]:
    """The sequences of places that a set's characters may be."""
    runs = np.flatnonzero(held)
    firsts, lasts = starts[runs], np.append(starts[1:], CODE_POINTS)[runs] - 1
    bounds = np.searchsorted(firsts, [*WIDE_CUTS, CODE_POINTS]).tolist()
    spellings: list[tuple[int, ...]] = [(place,) for place in _ascii_places(firsts[: bounds[0]].tolist())]
    for cut, start, end in zip(WIDE_CUTS, bounds, bounds[1:], strict=False):
        if start < end:
            spellings.append(_wide_places(firsts[start:end], lasts[start:end], len(chr(cut).encode())))
    if held[np.searchsorted(starts, REPLACEMENT, "right") - 1]:  # As which a stray byte reads.
        spellings.append((_place(range(0x80, 0x100)),))
    return spellings


def _dealt(windows: Collection[int], most: int) -> set[int]:
    """No more than so many, by merging neighbours."""
    ordered, step = sorted(windows), (len(windows) - 1) // most + 1
    return {reduce(or_, ordered[at : at + step]) for at in range(0, len(ordered), step or 1)}


def _spaces(window: int) -> int:
    """A bit for each place that takes a space."""
    return window & window >> 18 & _FIRST_BITS


@lru_cache(1 << 12)
def _loss(pair: tuple[int, int]) -> float:
    first, second = pair
    takes_spaces = _spaces(first | second) != _spaces(first) | _spaces(second)
    return max(_rate(first | second) - _rate(first) - _rate(second), 0) + 2 * _NEGLIGIBLE * takes_spaces


def _fewer(windows: Collection[int]) -> list[int]:
    """Merge the windows that are most alike, until they fit the buckets and no merger is free."""
    kept: set[int] = set()
    for window in sorted(_dealt(windows, 128)):
        kept.add(window)
        while len(kept) > 1:
            pair = min(combinations(sorted(kept), 2), key=_loss)
            if len(kept) <= BUCKETS and _loss(pair) > _NEGLIGIBLE:
                break
            kept = kept - set(pair) | {pair[0] | pair[1]}
    return sorted(kept)


class Windows:
    """Every match holds one of `windows`, after at most `reach` characters of the sets `leading`."""

    def __init__(self, graph: Graph, alphabet: Alphabet, at_start: bool) -> None:
        self._graph = graph
        self._spellings = dict(enumerate((_spellings(alphabet.starts, s) for s in alphabet.held), FIRST_SET))
        self._known: dict[tuple[int, int], set[int]] = {}
        firsts = graph.following(ops.ENTRY)[0]
        self._before = {} if at_start else self._bytes_before(firsts)
        # Far from a match's start, a mark leaves more places to try.
        rate, cut = (math.inf, firsts) if at_start else self._rarest(graph.path)
        if sum(map(self._rate_at, firsts)) <= 2 * rate:
            cut = firsts
        self.windows = _fewer({window for node in cut for window in self._around(node)})
        self.are_sharp = sum(map(_rate, self.windows)) < _SHARP
        #: The fewest bytes that a match has from its mark.
        self.tail = min(map(_tested_places, self.windows), default=0)
        self.leading, self.reach = self._way_to(set(cut), firsts)

    def _bytes_before(self, firsts: list[int]) -> dict[int, set[int]]:
        """For each node that cannot read first, the places of the byte before it."""
        arriving: dict[int, set[int]] = {}
        for operation, members, then in self._graph.nodes:
            if operation == ops.READ:
                arriving.setdefault(then, set()).update(each[-1] for each in self._spellings[members])
        before: dict[int, set[int]] = {}
        for then, places in arriving.items():
            for node in self._graph.following(then)[0]:
                before.setdefault(node, set()).update(places)
        for node in firsts:
            before.pop(node, None)
        return before

    def _from(self, node: int, places: int) -> set[int]:
        """The windows of this many places that start with what the node reads."""
        _, members, then = self._graph.nodes[node]
        return {
            (head | rest << 32 * len(spelling)) & _anything(places)
            for spelling in self._spellings[members]
            for head in [sum(place << 32 * index for index, place in enumerate(spelling))]
            for rest in self._after(then, places - len(spelling))
        }

    def _after(self, then: int, places: int) -> set[int]:
        if places <= 0:
            return {0}
        if (then, places) not in self._known:
            readers, ends = self._graph.following(then)
            found = {_anything(places)} if ends else set().union(*(self._from(n, places) for n in readers))
            self._known[then, places] = _dealt(found, _MOST_WINDOWS)
        return self._known[then, places]

    def _around(self, node: int) -> set[int]:
        if node not in self._before:
            return self._from(node, PLACES)
        rests = self._from(node, PLACES - 1)
        return {place | rest << 32 for place in _sparing_spaces(self._before[node]) for rest in rests}

    def _rate_at(self, node: int) -> float:
        return sum(map(_rate, self._around(node)))

    def _rarest(self, path: Path) -> tuple[float, list[int]]:
        """Nodes of which every match passes one, and the rate of their windows."""
        best: tuple[float, list[int]] = math.inf, []
        for step in path[: -_MOST_STEPS - 1 : -1]:
            if isinstance(step, Choice):
                rates, cuts = zip(*map(self._rarest, step.paths), strict=True)
                rate, cut = sum(rates), [node for each in cuts for node in each]
            else:
                rate, cut = self._rate_at(step), [step]
            if rate < 0.8 * best[0]:
                best = rate, cut
            if best[0] < _SHARP:
                break
        return best

    def _way_to(self, cut: set[int], firsts: list[int]) -> tuple[list[int], int]:
        nodes, seen = self._graph.nodes, set[int]()
        level, reach = set(firsts) - cut, 0
        while level and (reach < _LONGEST_REACH or not level <= seen):
            seen |= level
            level = {later for node in level for later in self._graph.following(nodes[node][2])[0]} - cut
            reach += 1
        return sorted({nodes[node][1] for node in seen}), sys.maxsize if level else reach


def nibble_tables(windows: Sequence[int]) -> Bytes:
    """As the kernel takes them: for each place and nibble, a bit for each window that allows it."""
    packed = b"".join(window.to_bytes(4 * PLACES, "little") for window in windows).ljust(128, b"\0")
    bits = np.unpackbits(np.frombuffer(packed, np.uint8), bitorder="little").reshape(BUCKETS, -1)
    return np.packbits(bits, axis=0, bitorder="little").ravel()
