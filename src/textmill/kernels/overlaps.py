"""The overlap resolver. Matches come sorted by start, and none is empty."""

from textmill.kernels.jit import Found, Ints, OutFlags, OutInts, helper, kernel, record


@kernel
def pick_leftmost_longest(starts: Ints, ends: Ints, picked: OutInts) -> int:
    """Write the indices of the matches that win; the first of equals does. Return their number."""
    count = 0
    for match in range(len(starts)):
        if count == 0 or starts[match] >= ends[picked[count - 1]]:
            picked[count] = match
            count += 1
        elif starts[match] == starts[picked[count - 1]] and ends[match] > ends[picked[count - 1]]:
            picked[count - 1] = match
    return count


@kernel
def merge(
    rows: Ints, starts: Ints, ends: Ints, labels: Ints, lengths: Ints, mixed: OutFlags, found: Found
) -> int:
    """Record the unions of overlapping matches, and whether each is of matches that differ.

    A union takes the label of its longest match, then its earliest, then the lowest label.
    """
    count = leader = 0
    for match in range(len(starts)):
        if count == 0 or starts[match] >= found[2, count - 1]:
            mixed[count], leader = False, match
            count = record(found, count, rows[match], starts[match], ends[match], labels[match])
            continue
        union = count - 1
        tied = starts[match] == starts[leader] and lengths[match] == lengths[leader]
        mixed[union] |= not tied or labels[match] != labels[leader]
        if lengths[match] > lengths[leader] or (tied and labels[match] < labels[leader]):
            leader = match
        found[2, union], found[3, union] = max(found[2, union], ends[match]), labels[leader]
    return count


@helper
def _first_ending_after(ends: Ints, at: int, guess: int) -> int:
    """The index of the first end that is past `at`, or their number. It is most often `guess` or the next."""
    low, high = 0, len(ends)
    if guess == 0 or ends[guess - 1] <= at:
        low = guess
        high = guess + 1 if guess + 1 < len(ends) and ends[guess + 1] > at else high
    while low < high:
        middle = (low + high) >> 1
        low, high = (low, middle) if ends[middle] > at else (middle + 1, high)
    return low


@kernel
def widen(whole_starts: Ints, whole_ends: Ints, starts: OutInts, ends: OutInts) -> None:
    """Widen matches, in any order, so that none cuts a stretch that must stay whole. Those are in order."""
    place = 0
    for match in range(len(starts)):
        place = _first_ending_after(whole_ends, starts[match], place)
        if place < len(whole_starts) and whole_starts[place] < ends[match]:
            starts[match] = min(starts[match], whole_starts[place])
            last = _first_ending_after(whole_ends, ends[match], place)
            if last < len(whole_starts) and whole_starts[last] < ends[match]:
                ends[match] = whole_ends[last]
