"""What finders return, and what they have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill import kernels
from textmill.columns import Flags, Ints, Slices, Strings, arrays

NO_LABEL = Strings.of(["REDACTED"])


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
        return replace(self, ids=arrays.zeros(len(self)), labels=label)

    def compact(self) -> Matches:
        """With no more labels than matches."""
        if len(self.labels) <= len(self):
            return self
        return replace(self, ids=np.arange(len(self)), labels=self.labels.take(self.ids))

    def with_sorted_labels(self) -> Matches:
        """With each label once, so that ids compare as labels do."""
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
        if len(parts) == 1:
            return parts[0]
        parts = [part.compact() for part in parts]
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

    def leftmost_longest(self) -> Matches:
        picked = arrays.empty(len(self))
        count = kernels.overlaps.pick_leftmost_longest(self.starts, self.ends, picked)
        return self if count == len(self) else self.take(picked[:count])


class Finder(ABC):
    """Finds matches from the text alone. Immutable, so safe to share between threads."""

    @abstractmethod
    def find(self, text: Strings, aim: Aim) -> Matches: ...
