"""Nested text, flattened to one column of leaves and put back, so that no job knows about nesting."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns import arrays
from textmill.columns.arrays import STRING_VIEW, Flags, Ints
from textmill.columns.nesting import Field, Items, Tip, Tree, has_text_in_a_union, tree_of
from textmill.columns.paths import Path
from textmill.columns.strings import Strings, is_text
from textmill.errors import Option, UsageError, WrongTypeError


class Selection(NamedTuple):
    """The texts that a job works on in one of its inputs."""

    #: The input's name, as a message or a report gives it.
    name: str = ""
    #: Every text at or under these paths. The empty one is the input itself.
    paths: tuple[Path, ...] = ((),)
    #: False if the input is taken only because no column was named.
    named: bool = True


@dataclass(frozen=True, repr=False)
class Nested:
    """An input that is more than plain text, and the new texts for its tips."""

    array: pa.Array
    tree: Tree | None
    texts: Sequence[Strings]

    def to_arrow(self, text_type: pa.DataType) -> pa.Array:
        """Each text keeps its layout, unless the engine takes only views."""
        if self.tree is None:
            return self.array
        return self.tree.rebuilt(iter(self.texts), text_type if text_type == STRING_VIEW else None)


class Leaves:
    """All the texts that a job works on in one batch. A leaf is a row of `text`."""

    def __init__(self, text: Strings, names: Sequence[str] = ("",)) -> None:
        """Of plain columns with these names, stacked in `text`."""
        self.text, self.names = text, names
        #: How many rows the frame has.
        self.height = len(text) // len(names)
        #: Whether the input is one plain column, so that a leaf is the frame's row.
        self.is_flat = len(names) == 1

    @staticmethod
    def of(columns: Sequence[pa.Array], selections: Sequence[Selection], hides: bool = False) -> Leaves:
        """With `hides`, text that may not be rewritten is searched all the same, and must hold no match."""
        if all(is_text(each.type) and not isinstance(each, pa.ExtensionArray) for each in columns):
            text = Strings.stack([Strings.from_arrow(column) for column in columns])
            return Leaves(text, [each.name for each in selections])
        return _NestedLeaves(columns, selections, hides)

    @property
    def valid(self) -> Flags | None:
        """The frame's rows in which some input is not null; None if all are such."""
        if self.is_flat or self.text.valid is None:
            return self.text.valid
        valid: Flags = np.logical_or.reduce(self.text.valid.reshape(len(self.names), self.height))
        return valid

    def rows_of(self, leaves: Ints) -> Ints:
        """Each leaf's row of the frame."""
        return leaves if self.is_flat else leaves % max(self.height, 1)

    def paths_of(self, leaves: Ints) -> Strings:
        """Where each leaf is in its row, as in `messages[2].content`."""
        return Strings.of(self.names).take(leaves // max(self.height, 1))

    def under(self, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, Ints]]:
        """Each wanted name of a column, a field or a map's key, with the leaves that stand next under it."""
        for place, name in enumerate(self.names):
            if is_wanted(name):
                yield name, np.arange(place * self.height, (place + 1) * self.height)

    def reading_order(self, leaves: Ints) -> Ints:
        """The stable order that sorts leaves by row, then by input, then as they stand inside it."""
        return np.lexsort((leaves, self.rows_of(leaves)))

    def put_back(self, text: Strings) -> list[Strings | Nested]:
        """Each input, with a row of `text` in place of each leaf."""
        return [*text.split([self.height] * len(self.names))]


class _NestedLeaves(Leaves):
    """The texts of each tip of each input in turn."""

    def __init__(self, columns: Sequence[pa.Array], selections: Sequence[Selection], hides: bool) -> None:
        for column, (name, paths, named) in zip(columns, selections, strict=True):
            if (hides or named) and () in paths and has_text_in_a_union(column.type):
                raise WrongTypeError(
                    f"The column {name!r} holds text in a union. Cast it, or name other columns."
                )
        self._columns = columns
        self._trees = [
            tree_of(column, each.paths, each.named) for column, each in zip(columns, selections, strict=True)
        ]
        self._tips = [(place, tip) for place, tree in enumerate(self._trees) if tree for tip in tree.tips()]
        self._texts = [tip.text() if tip.is_writable or hides else Strings.of([]) for _, tip in self._tips]
        self._firsts = np.cumsum([0, *map(len, self._texts)])
        self.text = Strings.stack(self._texts or [Strings.of([])])
        self.names, self.height, self.is_flat = [each.name for each in selections], len(columns[0]), False

    @property
    def valid(self) -> Flags | None:
        masks = [mask for column in self._columns if (mask := arrays.valid_rows(column)) is not None]
        return np.logical_or.reduce(masks) if len(masks) == len(self._columns) else None

    def _climb(self, leaves: Ints) -> Iterator[tuple[Ints, int, Tip, list[Ints]]]:
        """For each tip: which of `leaves` it holds, its input, and where they are at each step down to it.

        The first of those lists holds their rows of the frame, and the last their rows of the tip.
        """
        order, bounds = arrays.sort_by_group(
            np.searchsorted(self._firsts, leaves, "right") - 1, len(self._tips)
        )
        for index, (place, tip) in enumerate(self._tips):
            if len(chosen := order[bounds[index] : bounds[index + 1]]):
                levels = [leaves[chosen] - self._firsts[index]]
                for step in reversed(tip.route):
                    levels.append(step.rows_of(levels[-1]) if isinstance(step, Items) else levels[-1])
                yield chosen, place, tip, levels[::-1]

    def rows_of(self, leaves: Ints) -> Ints:
        rows = arrays.empty(len(leaves))
        for chosen, _, _, levels in self._climb(leaves):
            rows[chosen] = levels[0]
        return rows

    def paths_of(self, leaves: Ints) -> Strings:
        paths, places, count = [Strings.of([])], arrays.empty(len(leaves)), 0
        for chosen, place, tip, levels in self._climb(leaves):
            parts = [Strings.of([self.names[place]])]
            for step, rows, items in zip(tip.route, levels, levels[1:], strict=False):
                if isinstance(step, Field):
                    parts.append(Strings.of([f".{step.name}"]))
                elif step.paths is not None:
                    parts.append(Strings.from_arrow(step.paths).take(items))
                else:
                    indices = arrays.from_ints(items - step.bounds[rows]).cast(pa.large_string())
                    parts += [Strings.of(["["]), Strings.from_arrow(indices), Strings.of(["]"])]
            paths.append(Strings.join(parts, len(chosen)))
            places[chosen], count = np.arange(count, count + len(chosen)), count + len(chosen)
        return Strings.stack(paths).take(places)

    def under(self, is_wanted: Callable[[str], object]) -> Iterator[tuple[str, Ints]]:
        for (place, tip), first, text in zip(self._tips, self._firsts, self._texts, strict=False):
            for name, rows in tip.names(self.names[place], is_wanted) if len(text) else ():
                yield name, first + rows

    def reading_order(self, leaves: Ints) -> Ints:
        if len(self._tips) < 2:
            return np.argsort(leaves, kind="stable")
        keys = np.zeros((2 + max(len(tip.route) for _, tip in self._tips), len(leaves)), np.int64)
        for chosen, place, tip, levels in self._climb(leaves):
            keys[0, chosen], keys[1, chosen] = levels[0], place
            for depth, step in enumerate(tip.route):
                keys[2 + depth, chosen] = step.place if isinstance(step, Field) else levels[depth + 1]
        return np.lexsort(keys[::-1])

    def put_back(self, text: Strings) -> list[Strings | Nested]:
        texts = text.split(list(map(len, self._texts)))
        for (place, tip), before, after in zip(self._tips, self._texts, texts, strict=True):
            if not tip.is_writable and not np.array_equal(before.data, after.data):
                raise UsageError(
                    f"The column {self.names[place]!r} holds text to hide in a type of its own, "
                    "such as JSON, which is rewritten only when named. Name it in ",
                    Option("column"),
                    ".",
                )
        remaining = iter(texts)
        results: list[Strings | Nested] = []
        for column, tree in zip(self._columns, self._trees, strict=True):
            own = list(islice(remaining, len(list(tree.tips())) if tree else 0))
            is_plain = isinstance(tree, Tip) and not isinstance(column, pa.ExtensionArray)
            results.append(own[0] if is_plain else Nested(column, tree, own))
        return results
