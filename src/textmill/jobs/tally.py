"""What one run of a job has met so far, over all its batches."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints
from textmill.matching.matches import Matches

if TYPE_CHECKING:
    from textmill.finders.keywords import Keywords
    from textmill.finders.spans.table import SpanTable


class Tally:
    """Without `counting`, only what `finish` needs is kept."""

    def __init__(self, counting: bool = True) -> None:
        self.counting = counting
        self.matches = self.relocated = self.bad_rows = 0
        self._lock = threading.Lock()
        self._uses: dict[Keywords, Ints] = {}
        self._seen: dict[SpanTable, tuple[Flags, Sequence[str | None]]] = {}

    def add(self, matches: int, relocated: int = 0, bad_rows: int = 0) -> None:
        with self._lock:
            self.matches += matches
            self.relocated += relocated
            self.bad_rows += bad_rows

    def add_uses(self, keywords: Keywords, found: Matches) -> None:
        if self.counting:
            with self._lock:
                if keywords not in self._uses:
                    self._uses[keywords] = np.zeros(len(keywords.dictionary.keys), np.int64)
                np.add.at(self._uses[keywords], found.ids, 1)

    def most_used(self, count: int) -> list[tuple[str, int]]:
        used: list[tuple[str, int]] = []
        for keywords, uses in self._uses.items():
            top = np.argsort(-uses, kind="stable")[: min(count, int(np.count_nonzero(uses)))]
            keys = keywords.dictionary.keys.take(top).to_arrow(pa.large_string())
            used += zip(keys.to_pylist(), uses[top].tolist(), strict=True)
        return sorted(used, key=lambda each: -each[1])[:count]

    def seen(self, table: SpanTable, key_names: Sequence[str | None]) -> Flags:
        """The flags for the table's spans that have met their row."""
        with self._lock:
            if table not in self._seen:
                self._seen[table] = np.zeros(len(table), np.bool_), key_names
            return self._seen[table][0]

    def finish(self) -> None:
        """Raise if a span has met no row."""
        for table, (seen, key_names) in self._seen.items():
            table.check_all_seen(seen, key_names)
