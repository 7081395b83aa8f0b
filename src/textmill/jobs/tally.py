"""What one run of a job has met so far, over all its batches."""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from typing import Any, Protocol, TypeVar

import numpy as np
import pyarrow as pa

from textmill.columns import Ints, Strings
from textmill.errors import Option
from textmill.matching.dictionary import Dictionary
from textmill.matching.matches import Matches

#: Follows the news that a span matches no row, whichever engine finds that out.
UNMATCHED = (
    "Its text may be passing unmasked. If the frame is only a subset, say ",
    Option("unmatched", "ignore"),
    ".",
)


class Keyed(Protocol):
    """A finder whose ids are rows of its dictionary's keys."""

    @property
    def dictionary(self) -> Dictionary: ...


class Check(Protocol):
    """Something that only all the rows together can settle."""

    def progress(self) -> Ints: ...

    def absorb(self, progress: Ints) -> None:
        """Take in what another process has met in the same run."""

    def finish(self) -> None:
        """Raise if it has failed."""


C = TypeVar("C", bound=Check)


class Tally:
    """Without `counting`, only what `finish` needs is kept."""

    def __init__(self, counting: bool = True) -> None:
        self.counting = counting
        self.matches = self.relocated = self.bad_rows = 0
        #: The matches by label. No label here is private.
        self.labels: Counter[str] = Counter()
        self._lock = threading.Lock()
        self._uses: dict[Strings, Ints] = {}
        self._checks: dict[Hashable, Any] = {}

    def add(self, matches: int, relocated: int = 0, bad_rows: int = 0) -> None:
        with self._lock:
            self.matches += matches
            self.relocated += relocated
            self.bad_rows += bad_rows

    def add_labels(self, found: Matches) -> None:
        found = found.with_sorted_labels()
        labels = found.labels.to_arrow(pa.large_binary()).to_pylist()
        counts = np.bincount(found.ids, minlength=len(labels)).tolist()
        with self._lock:
            for label, count in zip(labels, counts, strict=True):
                if count:
                    self.labels[label.decode(errors="replace")] += count

    def add_uses(self, keywords: Keyed, found: Matches) -> None:
        if self.counting:
            keys = keywords.dictionary.keys
            with self._lock:
                if keys not in self._uses:
                    self._uses[keys] = np.zeros(len(keys), np.int64)
                np.add.at(self._uses[keys], found.ids, 1)

    def most_used(self, count: int) -> list[tuple[str, int]]:
        used: list[tuple[str, int]] = []
        for keys, uses in self._uses.items():
            top = np.argsort(-uses, kind="stable")[: min(count, int(np.count_nonzero(uses)))]
            used += zip(
                keys.take(top).to_arrow(pa.large_string()).to_pylist(), uses[top].tolist(), strict=True
            )
        return sorted(used, key=lambda each: -each[1])[:count]

    def check(self, subject: Hashable, make: Callable[[], C]) -> C:
        """This run's one check of the subject."""
        with self._lock:
            if subject not in self._checks:
                self._checks[subject] = make()
            check: C = self._checks[subject]
            return check

    def progress(self) -> list[Ints]:
        return [check.progress() for check in self._checks.values()]

    def absorb(self, progress: Sequence[Ints]) -> None:
        """Take in another process's `progress`. A batch, even an empty one, must have run here first."""
        for place, each in enumerate(progress):
            list(self._checks.values())[place].absorb(each)

    def finish(self) -> None:
        for check in self._checks.values():
            check.finish()
