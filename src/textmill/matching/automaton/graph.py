"""Turn `re`'s own parse of a pattern into a graph of nodes, by Thompson's construction."""

import re
from collections.abc import Sequence
from re import _parser as syntax  # type: ignore[attr-defined]
from typing import Any, NamedTuple

from textmill.kernels import automaton as ops

#: A pattern whose repeats unroll into more nodes than this is left to `re`.
MOST_NODES = 20_000
_ANCHORS = {f"AT_{name}" for name in ("BEGINNING", "BEGINNING_STRING", "END", "END_STRING")} | {
    "AT_BOUNDARY",
    "AT_NON_BOUNDARY",
}
_CATEGORIES = {
    f"CATEGORY_{negation}{name}" for negation in ("", "NOT_") for name in ("DIGIT", "SPACE", "WORD")
}
_REPEATS = (syntax.MAX_REPEAT, syntax.MIN_REPEAT, syntax.POSSESSIVE_REPEAT)
_CHARACTER_FLAGS = int(re.IGNORECASE | re.DOTALL | re.ASCII)
_WORD = (syntax.IN, ((syntax.CATEGORY, syntax.CATEGORY_WORD),))
_ANY = (syntax.ANY, None)
_MIRRORED = {
    ops.BEHIND: ops.AHEAD,
    ops.AHEAD: ops.BEHIND,
    ops.NOT_BEHIND: ops.NOT_AHEAD,
    ops.NOT_AHEAD: ops.NOT_BEHIND,
}
#: The lines of `sets` before the pattern's own: the kernel's three, and the set of a row's last newline.
LAST_NEWLINE_SET, FIRST_SET = 3, 4


class CharacterSet(NamedTuple):
    """An item of the parse that matches one character, and the flags in force."""

    item: tuple[Any, Any]
    flags: int


class Choice(NamedTuple):
    """Alternatives, of which a match takes one."""

    paths: list["Path"]


#: What every match passes, last first: nodes that read, and choices.
Path = list[int | Choice]


class _TooLarge(Exception):
    pass


def _is_single(item: tuple[Any, Any]) -> bool:
    """Whether it matches one character, in a way that `alphabet` knows."""
    kind, value = item
    if kind is not syntax.IN:
        return kind in (syntax.LITERAL, syntax.NOT_LITERAL, syntax.ANY)
    return all(
        str(member) in _CATEGORIES
        if own is syntax.CATEGORY
        else own in (syntax.LITERAL, syntax.RANGE, syntax.NEGATE)
        for own, member in value
    )


class Graph:
    """With one pattern, its matches are `re`'s. With `reporting`, each pattern's every match counts.

    A graph for reading `backwards` is of the pattern's mirror image. Where a graph cannot follow `re`
    it is not `exact`, and accepts more, never less.
    """

    def __init__(
        self,
        patterns: Sequence[str],
        flags: int,
        reporting: bool = False,
        backwards: bool = False,
        most_nodes: int = MOST_NODES,
    ) -> None:
        self._backwards, self._most_nodes = backwards, most_nodes
        trees = [syntax.parse(pattern, flags) for pattern in patterns]
        self.may_be_empty = any(tree.getwidth()[0] == 0 for tree in trees)
        try:
            self._build(trees, reporting, unrolled=True)
        except _TooLarge:
            self._build(trees, reporting, unrolled=False)
        #: The set of which the pattern starts with any number, as `\w+@` does.
        self.first_run = None if reporting or backwards else self._first_run(trees[0])

    def _first_run(self, tree: Any) -> int | None:
        if not len(tree) or tree[0][0] not in _REPEATS:
            return None
        _, most, items = tree[0][1]
        is_run = most == syntax.MAXREPEAT and len(items) == 1 and _is_single(items[0])
        return self._set(items[0], tree.state.flags) if is_run else None

    def _build(self, trees: Sequence[Any], reporting: bool, unrolled: bool) -> None:
        self.nodes = [(ops.FORK, 0, 0)]
        self.sets: dict[CharacterSet, int] = {}
        self.exact = self._unrolled = unrolled
        self._following: dict[int, tuple[list[int], bool]] = {}
        paths: list[Path] = [[] for _ in trees]
        firsts = []
        for index, (tree, path) in enumerate(zip(trees, paths, strict=True)):
            last = self._add(ops.REPORT if reporting else ops.ACCEPT, 1 << index, 0)
            firsts.append(self._sequence(tree, tree.state.flags, last, path))
        first = self._either(firsts)
        self.nodes[ops.ENTRY] = (ops.FORK, first, first)
        self.path: Path = [Choice(paths)]

    def following(self, start: int) -> tuple[list[int], bool]:
        """The nodes that may read next from this one, and whether a match may end first."""
        if start not in self._following:
            readers, ends, seen, stack = [], False, set(), [start]
            while stack:
                if (node := stack.pop()) in seen:
                    continue
                seen.add(node)
                operation, first, second = self.nodes[node]
                if operation == ops.READ:
                    readers.append(node)
                elif operation > ops.FORK:
                    ends = True
                else:
                    stack += [second, first] if operation == ops.FORK else [second]
            self._following[start] = readers, ends
        return self._following[start]

    def _set(self, item: tuple[Any, Any], flags: int) -> int:
        hashable = (item[0], tuple(item[1])) if item[0] is syntax.IN else item
        return self.sets.setdefault(
            CharacterSet(hashable, flags & _CHARACTER_FLAGS), FIRST_SET + len(self.sets)
        )

    # Each method below adds nodes that lead to the node `then`, and returns the first of them.

    def _add(self, operation: int, first: int, second: int) -> int:
        self.nodes.append((operation, first, second))
        return len(self.nodes) - 1

    def _test(self, operation: int, item: tuple[Any, Any], flags: int, then: int) -> int:
        if self._backwards:
            operation = _MIRRORED.get(operation, operation)
        return self._add(operation, self._set(item, flags), then)

    def _either(self, firsts: Sequence[int]) -> int:
        node = firsts[-1]
        for preferred in reversed(firsts[:-1]):
            node = self._add(ops.FORK, preferred, node)
        return node

    def _sequence(self, items: Any, flags: int, then: int, path: Path) -> int:
        for item in list(items)[:: 1 if self._backwards else -1]:
            then = self._item(item, flags, then, path)
        return then

    def _item(self, item: tuple[Any, Any], flags: int, then: int, path: Path) -> int:
        kind, value = item
        if _is_single(item):
            path.append(node := self._test(ops.READ, item, flags, then))
            return node
        if kind is syntax.SUBPATTERN:
            _, added, removed, items = value
            kept = flags & ~syntax.TYPE_FLAGS if added & syntax.TYPE_FLAGS else flags
            return self._sequence(items, (kept | added) & ~removed, then, path)
        if kind is syntax.BRANCH:
            path.append(choice := Choice([[] for _ in value[1]]))
            pairs = zip(value[1], choice.paths, strict=True)
            return self._either([self._sequence(items, flags, then, own) for items, own in pairs])
        if kind in _REPEATS:
            self.exact &= kind is not syntax.POSSESSIVE_REPEAT
            return self._repeat(value, kind is syntax.MIN_REPEAT, flags, then, path)
        if kind is syntax.AT and str(value) in _ANCHORS:
            return self._anchor(value, flags, then)
        if kind in (syntax.ASSERT, syntax.ASSERT_NOT):
            return self._look(value, kind is syntax.ASSERT_NOT, flags, then)
        self.exact = False
        if kind is syntax.ATOMIC_GROUP:
            return self._sequence(value, flags, then, path)
        # A back reference, a condition on a group, or what a later Python has added: any text may do.
        _, any_text = self._loop([_ANY], True, re.DOTALL, then, [])
        return any_text

    def _loop(self, items: Any, lazy: bool, flags: int, then: int, path: Path) -> tuple[int, int]:
        """The first nodes of `items+` and of `items*`."""
        fork = self._add(ops.FORK, 0, 0)
        body = self._sequence(items, flags, fork, path)
        self.nodes[fork] = (ops.FORK, then, body) if lazy else (ops.FORK, body, then)
        return body, fork

    def _repeat(self, repeat: tuple[int, int, Any], lazy: bool, flags: int, then: int, path: Path) -> int:
        least, most, items = repeat
        # `re` has rules of its own for a round that matches nothing.
        self.exact &= most <= 1 or items.getwidth()[0] > 0
        if not self._unrolled:
            least, most = min(least, 1), syntax.MAXREPEAT
        node = then
        if most == syntax.MAXREPEAT:
            node = self._loop(items, lazy, flags, then, path if least else [])[least == 0]
            least = most = max(least - 1, 0)
        for rounds in range(most):
            if max(len(self.nodes), rounds) > self._most_nodes and self._unrolled:
                raise _TooLarge
            if rounds < most - least:
                body = self._sequence(items, flags, node, [])
                node = self._either([then, body] if lazy else [body, then])
            else:
                node = self._sequence(items, flags, node, path)
        return node

    def _look(self, look: tuple[int, Any], negated: bool, flags: int, then: int) -> int:
        direction, items = look
        if len(items) != 1 or not _is_single(items[0]):
            self.exact = False
            return then
        operations = (ops.BEHIND, ops.NOT_BEHIND) if direction < 0 else (ops.AHEAD, ops.NOT_AHEAD)
        return self._test(operations[negated], items[0], flags, then)

    def _anchor(self, anchor: Any, flags: int, then: int) -> int:
        if anchor in (syntax.AT_BOUNDARY, syntax.AT_NON_BOUNDARY):
            flags &= re.ASCII
            word, other = (self._test(test, _WORD, flags, then) for test in (ops.AHEAD, ops.NOT_AHEAD))
            after_word, after_other = (other, word) if anchor is syntax.AT_BOUNDARY else (word, other)
            return self._either(
                [
                    self._test(ops.BEHIND, _WORD, flags, after_word),
                    self._test(ops.NOT_BEHIND, _WORD, flags, after_other),
                ]
            )
        # An edge is where no character stands; for a line, none that `.` matches.
        of_line = flags & re.MULTILINE and anchor in (syntax.AT_BEGINNING, syntax.AT_END)
        is_start = anchor in (syntax.AT_BEGINNING, syntax.AT_BEGINNING_STRING)
        edge = self._test(ops.NOT_BEHIND if is_start else ops.NOT_AHEAD, _ANY, 0 if of_line else re.S, then)
        if anchor is syntax.AT_END and not of_line:
            return self._either([edge, self._add(ops.AHEAD, LAST_NEWLINE_SET, then)])
        return edge
