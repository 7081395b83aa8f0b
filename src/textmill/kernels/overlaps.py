"""The overlap resolver. Matches come sorted by start, and none is empty."""

from textmill.kernels.jit import Found, Ints, OutFlags, OutInts, kernel, record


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
