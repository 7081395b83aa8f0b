"""The finder for a user's dictionary: its sources, and the checks that it must pass."""

import os
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill import engines
from textmill.columns import Ints, Strings, arrays, is_text
from textmill.columns.formatting import to_strings
from textmill.engines.base import Column, Frame
from textmill.errors import DataError, UsageError, WrongTypeError, listing
from textmill.matching.dictionary import Dictionary
from textmill.matching.forms import Form
from textmill.matching.matches import Aim, Finder, Matches
from textmill.signatures import checked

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
            keys if usable.all() else keys.take(rows),
            whole_words,
            Form("written", ignore_case, any_whitespace),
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
        keys = self.dictionary._arguments[0]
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
        return Dictionary(keys, *self.dictionary._arguments[1:]), labels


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


_SEVERAL = (list, tuple, set, frozenset)

_Columns = tuple[pa.Array | pa.ChunkedArray, pa.Array | pa.ChunkedArray | None]


@checked
def keywords(
    source: Any,
    *,
    whole_words: bool = True,
    ignore_case: bool = False,
    any_whitespace: bool = False,
    key: str | None = None,
    value: str | None = None,
    header: bool | None = None,
) -> Keywords:
    """A finder for the keys of a dictionary: one pass, leftmost then longest.

    `source` is `{key: value}`, `{value: [keys]}`, a list of keys, a frame of any engine, or a
    file's path. A table's first two columns are key and value unless `key=` and `value=` name
    them; `header=` says whether a file's first row holds names.
    """
    if isinstance(source, str | os.PathLike):
        from textmill.files import read_keywords

        source, key, value, header = (
            read_keywords(source, key=key, value=value, header=header),
            None,
            None,
            None,
        )
    adapted = engines.adapt(source)
    if header is not None or (not isinstance(adapted, Frame) and (key, value) != (None, None)):
        raise UsageError("key= and value= are for a frame or a file, and header= is for a file.")
    if isinstance(adapted, Frame):
        keys, values = _from_frame(adapted, key, value)
    elif isinstance(adapted, Column):
        keys, values = adapted.collect(), None
    else:
        keys, values = _from_python(source)
    return Keywords(
        _as_text("keys", keys),
        None if values is None else _as_text("values", values),
        whole_words,
        ignore_case,
        any_whitespace,
    )


def _from_frame(frame: Frame, key: str | None, value: str | None) -> _Columns:
    if frame.is_streaming:
        raise UsageError("A dictionary is read once, so it cannot be a stream.")
    named = [None if name is None else frame.column(name) for name in (key, value)]
    others = ((name,) for name in frame.names if (name,) not in named)
    paths = [path or next(others, None) for path in named]
    if paths[0] is None:
        raise UsageError("The dictionary's frame has no column for the keys.")
    keys, *values = frame.collect([path for path in paths if path])
    return keys, values[0] if values else None


def _from_python(source: object) -> _Columns:
    if not isinstance(source, Iterable) or isinstance(source, bytes):
        raise WrongTypeError(
            "A dictionary is a mapping, a list of keys, a frame or a file's path, "
            f"not {type(source).__name__}."
        )
    keys = list(source)
    check_key_count(len(keys))
    if not isinstance(source, Mapping):
        return _array("keys", keys), None
    values = list(source.values())
    if values and all(isinstance(each, _SEVERAL) for each in values):
        keys, values = (
            [key for group in values for key in group],
            [value for value, group in source.items() for _ in group],
        )
    return _array("keys", keys), _array("values", values)


def _array(what: str, items: list[Any]) -> pa.Array:
    try:
        return pa.array(items, from_pandas=True)
    except UnicodeError:
        raise DataError(
            f"One of the dictionary's {what} holds a lone surrogate, which is not valid Unicode."
        ) from None
    except (pa.ArrowException, OverflowError, TypeError):
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise WrongTypeError(f"The dictionary's {what} must all be text, but there are: {kinds}.") from None


def _as_text(what: str, column: pa.Array | pa.ChunkedArray) -> Strings:
    if not (is_text(column.type) or pa.types.is_integer(column.type)):
        raise WrongTypeError(f"The dictionary's {what} must be text or integers, not {column.type}.")
    check_key_count(len(column))
    text = to_strings(arrays.whole(column))
    # A copy, since the finder must not change if the source does.
    return Strings(text.data.copy(), text.offsets, text.valid)
