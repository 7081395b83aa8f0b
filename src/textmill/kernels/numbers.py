"""Test the stretches of text that may be personal numbers. All that matters here is ASCII."""

from textmill.kernels.characters import is_alphanumeric, is_ascii_letter, is_digit, peek
from textmill.kernels.jit import Bytes, Found, Ints, OutFlags, OutInts, helper, kernel, record

# Schemes of check digits: ISO/IEC 7812 for cards, and ISO 7064's MOD 97-10 and MOD 11-2.
LUHN, MOD_97, MOD_11 = range(3)
#: The symbols of a number that `measure` keeps.
HEAD = 6


@kernel
def measure(data: Bytes, starts: Ints, ends: Ints, letters: bool, counts: OutInts, heads: OutInts) -> None:
    """Count each stretch's digits and `letters`, or its digits before any letter.

    Write also the first HEAD of them, as a number in base 36 with `letters`, and in base 10 without.
    """
    base = 36 if letters else 10
    for index in range(len(starts)):
        count = head = 0
        for at in range(starts[index], ends[index]):
            if is_ascii_letter(data[at]) and not letters:
                break
            counted = is_alphanumeric(data[at])
            head = head * base + _value(data[at]) if counted & (count < HEAD) else head
            count += counted
        counts[index], heads[index] = count, head


@kernel
def flag_apart(
    data: Bytes, offsets: Ints, rows: Ints, starts: Ints, ends: Ints, before: int, after: int, apart: OutFlags
) -> None:
    """Whether no sign joins each stretch to a digit. `before` and `after` have a bit for each such byte."""
    for index in range(len(rows)):
        start, end, joined = starts[index], ends[index], False
        if start - 2 >= offsets[rows[index]] and _is_one_of(before, data[start - 1]):
            joined = is_digit(data[start - 2])
        if end < len(data) and _is_one_of(after, data[end]):
            joined |= is_digit(peek(data, end + 1, offsets[rows[index] + 1]))
        apart[index] = not joined


@helper
def _is_one_of(signs: int, byte: int) -> bool:
    return signs >> min(byte, 63) & 1 != 0


@helper
def _value(byte: int) -> int:
    """Of a digit, or from 10 to 35 of a letter."""
    return byte & 15 if byte <= 0x39 else (byte & 31) + 9


@helper
def _passes_luhn(data: Bytes, start: int, end: int) -> bool:
    total = doubled = 0
    for at in range(end - 1, start - 1, -1):
        value = (data[at] & 15) * is_digit(data[at]) << doubled
        total += value - 9 * (value > 9)
        doubled ^= is_digit(data[at])
    return total % 10 == 0


@helper
def _mod_97(rest: int, data: Bytes, start: int, end: int) -> int:
    for at in range(start, end):
        if is_alphanumeric(data[at]):
            rest = rest * (10 if is_digit(data[at]) else 100) + _value(data[at])
        if rest >> 48:
            rest %= 97
    return rest


@helper
def _passes_mod_97(data: Bytes, start: int, end: int) -> bool:
    """The country and the check digits, which a space may part, count last."""
    cut = start + 4 + (not is_digit(data[start + 2]))
    return _mod_97(_mod_97(0, data, cut, end), data, start, cut) % 97 == 1


@helper
def _passes_mod_11(data: Bytes, start: int, end: int) -> bool:
    """Of up to 58 digits, of which the last may be X, for ten."""
    total = 0
    for at in range(start, end):
        if is_alphanumeric(data[at]):
            total = 2 * total + min(_value(data[at]), 10)
    return total % 11 == 1


@kernel
def flag_passing(data: Bytes, starts: Ints, ends: Ints, scheme: int, passing: OutFlags) -> None:
    """Whether each stretch has the right check digits."""
    for index in range(len(starts)):
        if scheme == LUHN:
            passing[index] = _passes_luhn(data, starts[index], ends[index])
        elif scheme == MOD_97:
            passing[index] = _passes_mod_97(data, starts[index], ends[index])
        else:
            passing[index] = _passes_mod_11(data, starts[index], ends[index])


@kernel
def pick_outside(
    rows: Ints,
    starts: Ints,
    ends: Ints,
    ids: Ints,
    bit: int,
    label: int,
    other_starts: Ints,
    other_ends: Ints,
    found: Found,
) -> int:
    """Record, with this label, the matches whose ids have the bit and that lie within none of the others.

    All starts are in order, and so are the others' ends.
    """
    chosen = count = other = reached = 0
    for index in range(len(ids)):
        found[3, chosen] = index
        chosen += ids[index] & bit != 0
    for place in range(chosen):
        index = found[3, place]
        while other < len(other_starts) and other_starts[other] <= starts[index]:
            other, reached = other + 1, other_ends[other]
        record(found, count, rows[index], starts[index], ends[index], label)
        count += ends[index] > reached
    return count


@kernel
def merge_outermost(
    rows: Ints,
    starts: Ints,
    ends: Ints,
    ids: Ints,
    other_rows: Ints,
    other_starts: Ints,
    other_ends: Ints,
    other_ids: Ints,
    found: Found,
) -> int:
    """Record two lists as one, in order, less each match that lies within another. The first wins ties."""
    own = other = count = reached = 0
    while own < len(starts) or other < len(other_starts):
        if other == len(other_starts) or (own < len(starts) and starts[own] <= other_starts[other]):
            row, start, end, id_ = rows[own], starts[own], ends[own], ids[own]
            own += 1
        else:
            row, start, end, id_ = other_rows[other], other_starts[other], other_ends[other], other_ids[other]
            other += 1
        if end > reached:
            count -= count > 0 and found[1, count - 1] == start
            count, reached = record(found, count, row, start, end, id_), end
    return count
