"""What finders return, and what they have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa

from textmill import kernels
from textmill.columns import Flags, Ints, Slices, Strings, arrays
from textmill.errors import Option, WrongTypeError

NO_LABEL = Strings.of(["REDACTED"])


def one_label(label: str) -> Strings:
    """The labels of a finder that has only this one."""
    if not isinstance(label, str) or not label:
        raise WrongTypeError(Option("label"), " must be a str that is not empty.")
    return Strings.of([label])


class Aim(Enum):
    """What the matches are for."""

    FINAL = "in order and apart"
    RIVALS = "to compete with other finders' matches, so all that could win"
    HIDING = "to be masked, so erring towards more"


@dataclass(slots=True, eq=False, repr=False)
class Matches:
    """Stretches of a batch, none empty, in order of their starts. `ids` are rows of `labels`."""

    rows: Ints
    starts: Ints
    ends: Ints
    ids: Ints
    labels: Strings = NO_LABEL

    def __len__(self) -> int:
        return len(self.rows)

    @staticmethod
    def none() -> Matches:
        return Matches(*arrays.empty(0).reshape(4, 0))

    @staticmethod
    def record(room: int, kernel: Callable[..., int], *arguments: Any) -> Matches:
        """Call a kernel whose last argument takes matches, again if it reports more than `room`."""
        found = arrays.empty(4 * room).reshape(4, room)
        count = kernel(*arguments, found) if room else 0
        return Matches(*found[:, :count]) if count <= room else Matches.record(count, kernel, *arguments)

    def take(self, chosen: Ints | Flags) -> Matches:
        return Matches(
            self.rows[chosen], self.starts[chosen], self.ends[chosen], self.ids[chosen], self.labels
        )

    def slices(self, text: Strings) -> Slices:
        return Slices(text.data, self.starts, self.ends)

    def labelled(self, label: Strings) -> Matches:
        """With one label for all."""
        return Matches(self.rows, self.starts, self.ends, arrays.zeros(len(self.rows)), label)

    def compact(self) -> Matches:
        """With no more labels than matches."""
        if len(self.labels) <= len(self):
            return self
        return replace(self, ids=np.arange(len(self)), labels=self.labels.take(self.ids))

    def with_sorted_labels(self) -> Matches:
        """With each label once, so that ids compare as labels do."""
        if len(self.labels) == 1:
            return self
        import pyarrow.compute as pc

        compact = self.compact()
        encoded = compact.labels.to_arrow(pa.large_binary()).dictionary_encode()
        order = arrays.to_ints(pc.sort_indices(encoded.dictionary))
        ranks = np.argsort(order)[arrays.to_ints(encoded.indices)]
        return replace(
            self, ids=ranks[compact.ids], labels=Strings.from_arrow(encoded.dictionary).take(order)
        )

    @staticmethod
    def concatenate(parts: Sequence[Matches]) -> Matches:
        """One after another, and so not yet in order."""
        if len(filled := [part for part in parts if len(part)]) < 2:
            return (filled or parts or [Matches.none()])[0]
        if all(part.labels is filled[0].labels for part in filled):
            shared = zip(*((part.rows, part.starts, part.ends, part.ids) for part in filled), strict=True)
            rows, starts, ends, ids = map(np.concatenate, shared)
            return Matches(rows, starts, ends, ids, filled[0].labels)
        parts = [part.compact() for part in filled]
        firsts = np.cumsum([0, *(len(part.labels) for part in parts[:-1])])
        columns = [
            (part.rows, part.starts, part.ends, part.ids + first)
            for part, first in zip(parts, firsts, strict=True)
        ]
        rows, starts, ends, ids = map(np.concatenate, zip(*columns, strict=True))
        return Matches(rows, starts, ends, ids, Strings.stack([part.labels for part in parts]))

    def in_order(self) -> Matches:
        if (self.starts[1:] >= self.starts[:-1]).all():
            return self
        return self.take(np.argsort(self.starts, kind="stable"))

    def outside(self, others: Matches) -> Matches:
        """Those that lie wholly inside none of the others. Neither need be in order."""
        if not (len(self) and len(others)):
            return self
        others = others.in_order()
        reaches = np.concatenate([[-1], np.maximum.accumulate(others.ends)])
        return self.take(reaches[np.searchsorted(others.starts, self.starts, "right")] < self.ends)

    def leftmost_longest(self) -> Matches:
        picked = arrays.empty(len(self))
        count = kernels.overlaps.pick_leftmost_longest(self.starts, self.ends, picked)
        return self if count == len(self) else self.take(picked[:count])


@dataclass(frozen=True)
class Kept:
    """The labels whose matches `mask` leaves as they are. It is false if there are none."""

    labels: frozenset[str] = frozenset()
    every_label: bool = False

    def __bool__(self) -> bool:
        return self.every_label or bool(self.labels)

    def among(self, found: Matches) -> Flags:
        if not self.labels:
            return np.full(len(found), self.every_label)
        import pyarrow.compute as pc

        kept, found = Strings.of(self.labels).to_arrow(pa.large_binary()), found.compact()
        return arrays.to_flags(pc.is_in(found.labels.to_arrow(pa.large_binary()), kept))[found.ids]


class Finder(ABC):
    """Finds matches from the text alone. Immutable, so safe to share between threads."""

    #: Whether its labels are cells of the caller's data, which no summary may show.
    private_labels = False

    @abstractmethod
    def find(self, text: Strings, aim: Aim) -> Matches: ...

    def prepared(self, aim: Aim) -> Finder:
        """The finder to use. This runs once, when the verb is called, so it may refuse the aim."""
        return self

    def cue(self, name: str) -> str | None:
        """Words to read before each text under this name of a column or a key, if that says what it holds."""
        return None

    def joined(self, other: Finder) -> Finder | None:
        """One finder that does the work of both in one pass, if there is such."""
        return None

    def without(self, labels: frozenset[str]) -> Finder | None:
        """A finder for the matches that those with these labels keep out of sight, if any can."""
        return None
