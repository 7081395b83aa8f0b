"""A second filter, for text in which a pattern's windows prove common: how can a match begin?"""

from typing import NamedTuple

import numpy as np

from textmill.columns import Bytes, Flags
from textmill.kernels import automaton as ops
from textmill.kernels.characters import ascii_set
from textmill.matching.automaton.alphabet import Alphabet
from textmill.matching.automaton.graph import FIRST_SET, Graph
from textmill.matching.automaton.windows import PLACES

_LONGEST, _ASCII = 8, 0x80
# A set with more characters than this tells little.
_BROAD = 96


class Opening(NamedTuple):
    """As `kernels.windows.narrow` takes them."""

    tables: Bytes
    wide: int


def _barred(graph: Graph, alphabet: Alphabet) -> Flags:
    """The ASCII characters that no match can follow."""
    allowed = np.zeros(_ASCII, np.bool_)
    stack, seen = [(ops.ENTRY, ~allowed)], set()
    while stack:
        node, fitting = stack.pop()
        if (key := (node, fitting.tobytes())) in seen:
            continue
        seen.add(key)
        operation, first, second = graph.nodes[node]
        if operation == ops.READ:
            allowed |= fitting
        elif operation in (ops.BEHIND, ops.NOT_BEHIND):
            held = alphabet.held[first - FIRST_SET, :_ASCII]
            stack.append((second, fitting & (held if operation == ops.BEHIND else ~held)))
        elif operation == ops.FORK:
            stack += [(first, fitting), (second, fitting)]
        elif operation in (ops.AHEAD, ops.NOT_AHEAD):
            stack.append((second, fitting))
    return ~allowed


def opening(graph: Graph, alphabet: Alphabet) -> Opening | None:
    """None if it would test no more than a window does."""
    places, wide, level = [_barred(graph, alphabet)], 0, set(graph.following(ops.ENTRY)[0])
    while level and len(places) <= _LONGEST:
        sets = list({graph.nodes[node][1] - FIRST_SET for node in level})
        held = np.asarray(alphabet.held[sets].any(axis=0))
        wide |= int(held[_ASCII:].any()) << len(places) - 1
        places.append(held[:_ASCII])
        later = [graph.following(graph.nodes[node][2]) for node in level]
        level = set() if any(ends for _, ends in later) else {node for nodes, _ in later for node in nodes}
    while len(places) > 1 and places[-1].sum() > _BROAD:
        places.pop()
    if not places[0].any() and len(places) <= PLACES + 1:
        return None
    members = ("".join(map(chr, np.flatnonzero(place).tolist())) for place in places)
    return Opening(np.concatenate([ascii_set(each) for each in members]), wide)
