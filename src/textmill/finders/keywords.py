"""The finder for a user's dictionary, and the checks that the dictionary must pass."""

from collections.abc import Sequence
from functools import cached_property
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill.columns import Ints, Strings, arrays
from textmill.errors import DataError, listing
from textmill.matching.dictionary import Dictionary
from textmill.matching.matches import Aim, Finder, Matches

LONGEST_KEY = 65_536
MOST_KEYS = 50_000_000
MOST_KEY_BYTES = 1 << 30
_FEW = 5
_KEYWORD = Strings.of(["KEYWORD"])


class Keywords(Finder):
    """Made by `textmill.keywords`. A match's id is its key's row."""

    def __init__(
        self,
        keys: Strings,
        values: Strings | None,
        whole_words: bool,
        ignore_case: bool,
        any_whitespace: bool,
    ) -> None:
        _check_limits(keys)
        usable = keys.sizes() > 0
        rows = np.flatnonzero(usable)
        self.dictionary = Dictionary(
            keys if usable.all() else keys.take(rows), whole_words, ignore_case, any_whitespace
        )
        self.values = values
        self._labels = _KEYWORD.take(arrays.zeros(len(keys))) if values is None else values
        faults: dict[str, Sequence[object]] = {
            "Empty or null keys, by row index": np.flatnonzero(~usable).tolist()
        }
        if values is not None:
            valued = np.ones(len(keys), np.bool_) if values.valid is None else values.valid
            conflicts = _conflicts(values, rows, rows[self.dictionary.trie.firsts])
            faults["Keys with a null value"] = _texts(keys, np.flatnonzero(usable & ~valued))
            faults["Keys with two different values" + ", ignoring case" * ignore_case] = _texts(
                keys, conflicts
            )
        if counted := [
            f"{fault} ({len(cases):,}): {listing(cases, _FEW)}." for fault, cases in faults.items() if cases
        ]:
            raise DataError(f"The dictionary cannot be used. {' '.join(counted)}")

    def __repr__(self) -> str:
        return f"keywords(<{len(self.dictionary.keys):,} keys>)"

    def find(self, text: Strings, aim: Aim) -> Matches:
        dictionary, labels = self._in_both_forms if aim is Aim.HIDING else (self.dictionary, self._labels)
        found = dictionary.find(text, overlapping=aim is not Aim.FINAL)
        found.labels = labels
        return found

    @cached_property
    def _in_both_forms(self) -> tuple[Dictionary, Strings]:
        """With each key also composed and decomposed. Both look alike, so to miss one would be a leak."""
        keys = self.dictionary.keys
        rows = np.flatnonzero(~arrays.to_flags(pc.string_is_ascii(keys.to_arrow(pa.large_string()))))
        others = {
            other: row
            for row, key in zip(rows.tolist(), _texts(keys, rows), strict=True)
            for other in (normalize("NFC", key), normalize("NFD", key))
            if other != key
        }
        if not others:
            return self.dictionary, self._labels
        keys = Strings.stack([keys, Strings.of(others)])
        _check_limits(keys)
        labels = Strings.stack([self._labels, self._labels.take(np.array(list(others.values()), np.int64))])
        return Dictionary(keys, *self.dictionary.options), labels


def check_key_count(count: int) -> None:
    if count > MOST_KEYS:
        raise DataError(f"The dictionary has {count:,} keys, and the limit is {MOST_KEYS:,}.")


def _check_limits(keys: Strings) -> None:
    check_key_count(len(keys))
    if len(keys.data) > MOST_KEY_BYTES:
        raise DataError(
            f"The dictionary's keys take {len(keys.data):,} bytes, and the limit is {MOST_KEY_BYTES:,}."
        )
    if (longest := keys.sizes().max(initial=0)) > LONGEST_KEY:
        raise DataError(
            f"The key at row index {keys.sizes().argmax()} takes {longest:,} bytes, "
            f"and the limit is {LONGEST_KEY:,}."
        )
    if not keys.is_valid_utf8():
        raise DataError("The dictionary has a key that is not valid UTF-8.")


def _conflicts(values: Strings, rows: Ints, firsts: Ints) -> Ints:
    """The first rows of the keys that stand again with another value."""
    again = rows != firsts
    if not again.any():
        return rows[:0]
    pair = (values.take(each[again]).to_arrow(pa.large_binary()) for each in (rows, firsts))
    return np.unique(firsts[again][arrays.to_flags(pc.not_equal(*pair).fill_null(False))])


def _texts(keys: Strings, rows: Ints) -> list[str]:
    return keys.take(rows).to_arrow(pa.large_string()).to_pylist() if len(rows) else []
