"""Pick the rows that ftfy may change.

ftfy leaves a text alone unless its pattern of unlikely characters matches. The screen is derived from
that very pattern, so it holds for whichever ftfy is installed. Each alternative is cut down to three
characters in a row, and whatever is not understood allows any character: the screen only passes more.
"""

import re
from collections.abc import Sequence
from functools import cache
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import numpy as np

from textmill import kernels
from textmill.columns import Flags, Ints, Strings, arrays
from textmill.columns.arrays import Bytes

_ASCII = 0x80
_CATEGORIES = {_parser.CATEGORY_WORD: r"\w", _parser.CATEGORY_SPACE: r"\s"}


def possibly_damaged(text: Strings) -> Ints:
    if (tables := _tables()) is None:
        return np.flatnonzero(text.sizes())
    rows = arrays.empty(len(text))
    return rows[: kernels.mojibake.screen(*tables, text.data, text.offsets, rows)]


@cache
def _tables() -> tuple[Bytes, Ints] | None:
    """What the kernel takes, or None if the pattern has an alternative that cannot be screened for."""
    from ftfy.badness import BADNESS_RE

    match list(_parser.parse(BADNESS_RE.pattern, BADNESS_RE.flags)):
        case [(_parser.BRANCH, (_, alternatives))] if not BADNESS_RE.flags & re.IGNORECASE:
            runs = np.zeros((kernels.mojibake.PLACES, kernels.mojibake.LAST_CODE + 1), np.int64)
        case _:
            return None
    for index, alternative in enumerate(alternatives):
        if not (run := _run_of(alternative)):
            return None
        bit = np.int64(1 << index % 63)
        for place, table in enumerate(runs):
            table[run[place] if place < len(run) else slice(None)] |= bit
    return _first_bytes(np.flatnonzero(runs[0]).tolist()), runs.ravel()


def _run_of(items: Sequence[Any]) -> list[Flags]:
    """The characters allowed at each place, from the first place that allows no ASCII."""
    run: list[Flags] = []
    for item in items:
        allowed = _allowed(*item)
        if allowed is None and run:
            break
        if allowed is not None and (run or not allowed[:_ASCII].any()):
            run.append(allowed)
    return run


def _allowed(operation: Any, argument: Any) -> Flags | None:
    """At least the characters that an item matches; None unless it is one character of a set."""
    if operation not in (_parser.LITERAL, _parser.IN):
        return None
    last = kernels.mojibake.LAST_CODE
    members = argument if operation is _parser.IN else [(operation, argument)]
    allowed = np.zeros(last + 1, np.bool_)
    negated = members[0][0] is _parser.NEGATE
    for kind, value in members[negated:]:
        if kind in (_parser.LITERAL, _parser.RANGE):
            low, high = value if kind is _parser.RANGE else (value, value)
            allowed[min(low, last) : high + 1] = True
        elif value in _CATEGORIES and not negated:
            allowed[:_ASCII] |= [bool(re.match(_CATEGORIES[value], chr(code))) for code in range(_ASCII)]
            allowed[_ASCII:] = True
        else:
            return None
    if negated:
        allowed = ~allowed
        allowed[last] = True
    return allowed


def _first_bytes(codes: list[int]) -> Bytes:
    """For each low nibble a bit for each high one, from 0xC up; then each high nibble's bit."""
    table = np.array([0] * 28 + [1, 2, 4, 8], np.uint8)
    astral = range(0xF0, 0xF5) if kernels.mojibake.LAST_CODE in codes else ()
    for byte in {*astral, *(chr(code).encode(errors="surrogatepass")[0] for code in codes)}:
        table[byte & 15] |= 1 << (byte >> 4) - 0xC
    return table
