"""Read the numbers that may be personal, and test their check digits. All that matters here is ASCII."""

from textmill.kernels.characters import is_ascii_letter, is_digit, peek
from textmill.kernels.jit import Bytes, Ints, OutBytes, OutFlags, OutInts, helper, kernel

# Schemes of check digits: ISO/IEC 7812 for cards, and ISO 7064's MOD 97-10 and MOD 11-2.
LUHN, MOD_97, MOD_11 = range(3)


@kernel
def spell(data: Bytes, starts: Ints, ends: Ints, letters: bool, out: OutBytes, offsets: OutInts) -> None:
    """Write a row for each stretch: its digits and capitalised `letters`, or the digits before any letter."""
    size = offsets[0] = 0
    for index in range(len(starts)):
        for at in range(starts[index], ends[index]):
            is_letter = is_ascii_letter(data[at])
            if is_letter and not letters:
                break
            out[size] = data[at] & ~(is_letter << 5)
            size += is_letter | is_digit(data[at])
        offsets[index + 1] = size


@kernel
def flag_apart(
    data: Bytes, offsets: Ints, rows: Ints, starts: Ints, ends: Ints, before: int, after: int, apart: OutFlags
) -> None:
    """Whether no sign joins each stretch to a digit. `before` and `after` have a bit for each such byte."""
    for index in range(len(rows)):
        start, end = starts[index], ends[index]
        apart[index] = True
        if start - 2 >= offsets[rows[index]] and is_digit(data[start - 2]) and data[start - 1] < 63:
            apart[index] = not before >> data[start - 1] & 1
        if is_digit(peek(data, end + 1, offsets[rows[index] + 1])) and data[end] < 63:
            apart[index] &= not after >> data[end] & 1


@helper
def _passes_luhn(data: Bytes, start: int, end: int) -> bool:
    total = 0
    for at in range(start, end):
        value = (data[at] & 15) << (end - 1 - at & 1)
        total += value - 9 * (value > 9)
    return total % 10 == 0


@helper
def _passes_mod_97(data: Bytes, start: int, end: int) -> bool:
    """The first four characters count last, and a letter counts as a number from 10 to 35."""
    rest = 0
    for place in range(start + 4, end + 4):
        byte = data[place if place < end else place - (end - start)]
        rest = rest * 10 + (byte & 15) if is_digit(byte) else rest * 100 + (byte & 31) + 9
        if rest >> 48:
            rest %= 97
    return rest % 97 == 1


@helper
def _passes_mod_11(data: Bytes, start: int, end: int) -> bool:
    """Of up to 58 digits, of which the last may be X, for ten."""
    total = 0
    for at in range(start, end):
        total = 2 * total + (data[at] & 15 if is_digit(data[at]) else 10)
    return total % 11 == 1


@kernel
def flag_passing(data: Bytes, offsets: Ints, scheme: int, passing: OutFlags) -> None:
    """Whether each row, as `spell` wrote it, has the right check digits."""
    for row in range(len(passing)):
        if scheme == LUHN:
            passing[row] = _passes_luhn(data, offsets[row], offsets[row + 1])
        elif scheme == MOD_97:
            passing[row] = _passes_mod_97(data, offsets[row], offsets[row + 1])
        else:
            passing[row] = _passes_mod_11(data, offsets[row], offsets[row + 1])
