"""The ways in which a span can be bad, and what to tell the user."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

#: A `Problem` for each span, or 0.
Problems = NDArray[np.int8]


class Problem(IntEnum):
    # These three are the marks of a wrong offset, which the span's text can put right.
    PAST_END = 1
    SPLITS = 2
    DIFFERS = 3

    NULL = 4
    NEGATIVE = 5
    REVERSED = 6
    UNCONFIRMED = 7

    # These two belong to no one column.
    NO_COLUMN = 8
    UNDETECTED = 9


EXPLANATIONS = {
    Problem.PAST_END: "goes past the end of its text. Check unit=, base= and inclusive=",
    Problem.SPLITS: "splits a character. Check unit=",
    Problem.DIFFERS: (
        "does not hold the text that it carries, and was not relocated. "
        'Check unit=, or say fields={"text": None} if that field is not the span\'s text'
    ),
    Problem.NULL: "has a position that is null or not a whole number",
    Problem.NEGATIVE: "starts before its text. Check base=",
    Problem.REVERSED: "ends before it starts",
    Problem.UNCONFIRMED: "carries no text to confirm its unit. Name the unit= or the producer=",
    Problem.NO_COLUMN: (
        'names no column of the frame. Say fields={"column": None} if that field means something else'
    ),
    Problem.UNDETECTED: "is null, so the detector failed. A row with no spans has an empty list",
}
