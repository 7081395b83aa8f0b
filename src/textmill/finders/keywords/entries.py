"""A dictionary's keys and values as columns, and the checks that they must pass."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints, Slices, Strings, arrays, is_text
from textmill.errors import DataError, Part, Private, TextmillError, WrongTypeError, listing
from textmill.matching.prefixes import prefixes

LONGEST_KEY = 65_536
MOST_KEYS = 50_000_000
MOST_KEY_BYTES = 1 << 30
KEYWORD = Strings.of(["KEYWORD"])
_FEW = 5


class Entries(NamedTuple):
    """A key in each row, and a value for each if there are any."""

    keys: Strings
    values: Strings | None = None

    def take(self, rows: Ints) -> "Entries":
        return Entries(self.keys.take(rows), None if self.values is None else self.values.take(rows))

    @staticmethod
    def stack(parts: Sequence["Entries"]) -> "Entries":
        """If only some parts have values, the keys of the others are labelled KEYWORD."""
        keys = Strings.stack([part.keys for part in parts])
        if all(part.values is None for part in parts):
            return Entries(keys)
        return Entries(keys, Strings.stack([part.labels() for part in parts]))

    def labels(self, otherwise: Strings = KEYWORD) -> Strings:
        return otherwise.take(arrays.zeros(len(self.keys))) if self.values is None else self.values

    def checked(self) -> "Entries":
        """No message here quotes a key, since the keys may be the very text to hide."""
        keys, sizes = self.keys, self.keys.sizes()
        check_key_count(len(keys))
        if len(keys.data) > MOST_KEY_BYTES:
            raise DataError(
                f"The dictionary's keys take {len(keys.data):,} bytes, and the limit is {MOST_KEY_BYTES:,}."
            )
        if len(keys.data) > LONGEST_KEY and (longest := sizes.max()) > LONGEST_KEY:
            raise DataError(
                f"The key at row index {sizes.argmax()} takes {longest:,} bytes, "
                f"and the limit is {LONGEST_KEY:,}."
            )
        faults = []
        if np.count_nonzero(sizes) < len(sizes):
            faults.append(_at_rows("Empty or null keys", sizes == 0))
        valued = None if self.values is None else self.values.valid
        if valued is not None and (unvalued := ~valued & (sizes > 0)).any():
            faults.append(_at_rows("Keys with a null value", unvalued))
        if faults:
            raise _unusable(" ".join(faults))
        return self

    def check_one_value_each(self, firsts: Ints, how: str) -> None:
        """`firsts` gives each key's first equal, and `how` says in what way they are equal."""
        again = np.flatnonzero(firsts != np.arange(len(firsts)))
        if self.values is None or not len(again):
            return
        same = Strings.stack([self.values.take(firsts[again]), self.values.take(again)]).index()[1]
        rows = np.unique(firsts[again][same[: len(again)] != same[len(again) :]])
        if len(rows):
            keys = self.keys.take(rows).to_arrow(pa.large_string()).to_pylist()
            cases = Private(listing(keys, _FEW), f"at row index {listing(rows.tolist(), _FEW)}")
            raise _unusable(f"Keys with two different values{how} ({len(rows):,}): ", cases, ".")


class Listing(NamedTuple):
    """A source as `mask` takes it, and as the other verbs do. An error stands where one cannot.

    They differ because `mask` guesses at no column: a wrong guess would print it, or leave it visible.
    """

    usual: Entries | TextmillError
    hiding: Entries | TextmillError
    #: The label of every key, in place of any values.
    label: Strings | None = None


def _at_rows(fault: str, flags: Flags) -> str:
    rows = np.flatnonzero(flags).tolist()
    return f"{fault}, by row index ({len(rows):,}): {listing(rows, _FEW)}."


def _unusable(*parts: Part) -> DataError:
    return DataError("The dictionary cannot be used. ", parts)


def check_key_count(count: int) -> None:
    if count > MOST_KEYS:
        raise DataError(f"The dictionary has {count:,} keys, and the limit is {MOST_KEYS:,}.")


def from_items(what: str, items: Any) -> Strings:
    """A collection of Python objects as text. Joining them is several times as fast as Arrow's conversion."""
    check_key_count(len(items))
    try:
        try:
            joined = np.frombuffer("\0".join(items).encode(), np.uint8)
            bounds = np.concatenate([[-1], prefixes(b"\0").positions(joined), [len(joined)]])
            if len(bounds) == len(items) + 1:
                return Slices(joined, bounds[:-1] + 1, bounds[1:]).gather()
        except TypeError:
            pass
        return from_column(what, pa.array(list(items), from_pandas=True))
    except UnicodeError:
        raise DataError(
            f"One of the dictionary's {what} holds a lone surrogate, which is not valid Unicode."
        ) from None
    except TextmillError:
        raise
    except (pa.ArrowException, OverflowError, TypeError):
        kinds = ", ".join(sorted({type(item).__name__ for item in items}))
        raise WrongTypeError(f"The dictionary's {what} must all be text, but there are: {kinds}.") from None


def from_column(what: str, column: pa.Array | pa.ChunkedArray) -> Strings:
    from textmill.columns.formatting import to_strings

    if not (is_text(column.type) or pa.types.is_integer(column.type)):
        raise WrongTypeError(f"The dictionary's {what} must be text or integers, not {column.type}.")
    check_key_count(len(column))
    text = to_strings(arrays.whole(column))
    if what == "keys" and not text.is_valid_utf8():
        raise DataError("The dictionary has a key that is not valid UTF-8.")
    # A copy, since the finder must not change if the source does.
    return Strings(text.data.copy(), text.offsets.copy(), text.valid)
