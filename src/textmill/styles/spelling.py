"""One spelling for all the ways to write a text. Users store hashes of it, so it must never change."""

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints, Strings, arrays
from textmill.matching.escapes import Escapes
from textmill.matching.readings import loose_form

# Without their dots and colons, different addresses would be alike.
_IP_ADDRESS = r"^(\d{1,3}(\.\d{1,3}){3}|.*:.*:.*)$"


def one_spelling(texts: Strings) -> Strings:
    """The loose form, with escapes decoded. A number is its digits alone."""
    return _bare_numbers(loose_form(_decoded(texts)))


def _decoded(texts: Strings) -> Strings:
    if not (readings := Escapes(texts).readings):
        return texts
    deepest, count = np.arange(len(texts)), len(texts)
    for reading in readings:
        deepest[reading.rows], count = count + np.arange(len(reading.text)), count + len(reading.text)
    return Strings.stack([texts, *(reading.text for reading in readings)]).take(deepest)


def _bare_numbers(texts: Strings) -> Strings:
    data, digits = texts.data, texts.data - ord("0") < 10
    if not digits.any():
        return texts
    letters = (data - ord("a") < 26) | (data > 0x7F)
    counts = np.diff(_running(digits)[texts.offsets])
    numbers = np.flatnonzero(
        (counts > 0) & (counts < texts.sizes()) & (np.diff(_running(letters)[texts.offsets]) == 0)
    )
    if not len(numbers):
        return texts
    import pyarrow.compute as pc

    is_address = pc.match_substring_regex(texts.take(numbers).to_arrow(pa.large_string()), _IP_ADDRESS)
    bare = np.zeros(len(texts), np.bool_)
    bare[numbers[~arrays.to_flags(is_address)]] = True
    kept = digits | ~bare.repeat(texts.sizes())
    return Strings(data[kept], _running(kept)[texts.offsets])


def _running(flags: Flags) -> Ints:
    """How many are true before each position, and in all."""
    totals = arrays.zeros(len(flags) + 1)
    np.cumsum(flags, out=totals[1:])
    return totals
