"""Sort all code points into the few classes that a pattern can tell apart.

Code points are cut into runs that no set of the pattern divides. `re` itself is then asked about the
first of each run, so that case, `\\w` and the rest mean exactly what they mean to it.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from re import _compiler as compiler  # type: ignore[attr-defined]
from re import _parser as syntax  # type: ignore[attr-defined]
from typing import Any

import numpy as np
from numpy.typing import NDArray

from textmill.columns import Flags, Ints
from textmill.kernels.automaton import LAST_NEWLINE, PAGE_BITS
from textmill.kernels.characters import CODE_POINTS
from textmill.matching.automaton.graph import CharacterSet

# No later code point is a letter, a digit or a space.
_LETTERS_END = 0x40000
#: No run crosses these: where UTF-8 grows, and where full-width forms and emoji begin, which are common.
WIDE_CUTS = [0x80, 0x800, 0xF000, 0x10000, 0x1F000]
_FIXED_CUTS = np.array([*range(0x80), *WIDE_CUTS])
_PAGE = 1 << PAGE_BITS


def _as_text(codes: NDArray[Any]) -> str:
    return codes.astype("<u4").tobytes().decode("utf-32-le", "surrogatepass")


@cache
def _category_cuts(letter: str) -> Ints:
    runs = re.finditer(rf"\{letter}+|\{letter.upper()}+", _as_text(np.arange(_LETTERS_END)))
    return np.array([run.end() for run in runs])


@cache
def _case_cuts() -> Ints:
    """Round each character that has another case."""
    text = _as_text(np.arange(_LETTERS_END // 2))
    pieces = (text[at : at + _PAGE] for at in range(0, len(text), _PAGE))
    cased = "".join(piece for piece in pieces if piece.lower() != piece.upper())
    codes = np.array([ord(each) for each in cased if each.lower() != each.upper()])
    return np.concatenate([codes, codes + 1])


def _cuts(members: CharacterSet) -> Iterator[Ints | Sequence[int]]:
    for kind, value in members.item[1] if members.item[0] is syntax.IN else [members.item]:
        if kind in (syntax.LITERAL, syntax.NOT_LITERAL):
            yield value, value + 1
        elif kind is syntax.RANGE:
            yield value[0], value[1] + 1
        elif kind is syntax.CATEGORY and not members.flags & re.ASCII:
            yield _category_cuts(value.name.rpartition("_")[2][0].lower())


@lru_cache(1024)
def _runs_of(members: CharacterSet) -> re.Pattern[str]:
    state = syntax.State()
    state.flags = members.flags if members.flags & re.ASCII else members.flags | re.UNICODE.value
    repeat = syntax.MAX_REPEAT, (1, syntax.MAXREPEAT, syntax.SubPattern(state, [members.item]))
    compiled: re.Pattern[str] = compiler.compile(syntax.SubPattern(state, [repeat]))
    return compiled


def _held(members: CharacterSet, codes: Ints, text: str) -> Flags:
    if members.item[0] is syntax.LITERAL and not members.flags & re.IGNORECASE:
        return np.asarray(codes == members.item[1])
    held = bytearray(len(text))
    for run in _runs_of(members).finditer(text):
        held[run.start() : run.end()] = b"\1" * len(run[0])
    return np.frombuffer(held, np.bool_)


class Alphabet:
    """The class of the code point `code` is `classes[pages[code // 64] + code % 64]`."""

    def __init__(self, sets: Sequence[CharacterSet]) -> None:
        cuts = [_FIXED_CUTS, *(cut for members in sets for cut in _cuts(members))]
        if any(members.flags & (re.IGNORECASE | re.ASCII) == re.IGNORECASE for members in sets):
            cuts.append(_case_cuts())
        starts = _distinct(np.concatenate([*cuts, [CODE_POINTS]]))[:-1]
        text = _as_text(starts)
        held = np.array([_held(members, starts, text) for members in sets], np.bool_).reshape(-1, len(starts))

        kept = (held != np.roll(held, 1, axis=1)).any(axis=0)
        kept[np.searchsorted(starts, _FIXED_CUTS)] = True
        #: Where each run starts, and for each set whether it holds the run.
        self.starts, self.held = starts[kept], held[:, kept]

        firsts = first_equal_columns(self.held)
        samples = _distinct(firsts)
        of_runs = np.searchsorted(samples, firsts) + LAST_NEWLINE + 1
        #: For each set, whether it holds each class: the edge, a row's last newline, and the rest.
        self.members: Flags = np.column_stack(
            [np.zeros(len(sets), np.bool_), self.held[:, ord("\n")], self.held[:, samples]]
        )
        self.pages, self.classes = _paged(self.starts, of_runs, self.members.shape[1])


def _distinct(numbers: Ints) -> Ints:
    """`np.unique`, whose first call imports much."""
    ordered = np.sort(numbers)
    return np.asarray(ordered[np.diff(ordered, prepend=-1) != 0])


def first_equal_columns(table: Flags) -> Ints:
    """For each column, the first that equals it."""
    seen: dict[bytes, int] = {}
    columns = np.ascontiguousarray(np.packbits(table, axis=0).T)
    return np.array([seen.setdefault(column.tobytes(), at) for at, column in enumerate(columns)], np.int64)


def _paged(starts: Ints, of_runs: Ints, count: int) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """A page where a run starts has its own classes. The others share a page for each class."""
    mixed = _distinct(starts >> PAGE_BITS)
    pages = np.repeat(len(mixed) + of_runs, np.diff(starts >> PAGE_BITS, append=CODE_POINTS >> PAGE_BITS))
    pages[mixed] = np.arange(len(mixed))
    places = pages[starts >> PAGE_BITS] * _PAGE + starts % _PAGE
    own = np.repeat(of_runs, np.diff(places, append=len(mixed) * _PAGE))
    classes = np.concatenate([own, np.repeat(np.arange(count), _PAGE)])
    return (pages * _PAGE).astype(np.int32), classes.astype(np.int32)
