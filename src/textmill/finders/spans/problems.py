"""The ways in which a span can be bad, and what to tell the user."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from textmill.errors import Option, Part

#: A `Problem` for each span, or 0.
Problems = NDArray[np.int8]


class Problem(IntEnum):
    # These four are the marks of a wrong or missing offset, which the span's text can put right.
    PAST_END = 1
    SPLITS = 2
    NOWHERE = 3
    DIFFERS = 4

    NULL = 5
    NEGATIVE = 6
    REVERSED = 7
    UNCONFIRMED = 8

    # These belong to no one column.
    NO_COLUMN = 9
    UNDETECTED = 10
    PARTIAL = 11
    NO_LINE = 12


_UNIT = Option("unit")
#: Each follows its subject: a span, or from UNDETECTED on, the row.
_EXPLANATIONS: dict[Problem, tuple[Part, Part]] = {
    Problem.PAST_END: (
        "goes past the end of its text.",
        [" Check ", _UNIT, ", ", Option("base"), " and ", Option("inclusive"), "."],
    ),
    Problem.SPLITS: ("splits a character.", [" Check ", _UNIT, "."]),
    Problem.NOWHERE: ("has a text that is empty, or is nowhere in its row.", ""),
    Problem.DIFFERS: (
        "does not hold the text that it carries, and was not relocated.",
        [
            " Check ",
            _UNIT,
            ", or say ",
            Option("fields", {"text": None}),
            " if that field is not the span's text.",
        ],
    ),
    Problem.NULL: ("has a position that is null or not a whole number.", ""),
    Problem.NEGATIVE: ("starts before its text.", [" Check ", Option("base"), "."]),
    Problem.REVERSED: ("ends before it starts.", ""),
    Problem.UNCONFIRMED: (
        "carries no text to confirm its unit.",
        [" Name the ", _UNIT, " or the ", Option("producer"), "."],
    ),
    Problem.NO_COLUMN: (
        "names no column of the frame.",
        [" Say ", Option("fields", {"column": None}), " if that field means something else."],
    ),
    Problem.UNDETECTED: ("is null, so the detector failed. A row with no spans has an empty list.", ""),
    Problem.PARTIAL: ("says that it is cut short, so the rest of the row would pass unmasked.", ""),
    Problem.NO_LINE: (
        ["has no line in the span table, though ", Option("every_row"), " says that each has."],
        "",
    ),
}


def explain(problem: Problem, with_options: bool) -> Part:
    """`with_options` adds the options of `spans` that may put it right."""
    return _EXPLANATIONS[problem][: 1 + with_options]
