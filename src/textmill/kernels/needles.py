"""Look in each row for texts of its own, in time linear in both: Aho and Corasick's automaton.

It is built afresh for each group of needles, from their last bytes to their first, and reads rows
backwards. So it gives the longest needle at each start, as a dictionary does. Node 0 is the root,
and as a link means none.
"""

from textmill.kernels.characters import FIRM, inside_read_word, same_bytes
from textmill.kernels.jit import (
    Bytes,
    Flags,
    Found,
    Ints,
    OutFlags,
    OutInts,
    OutTable,
    helper,
    kernel,
    record,
    routine,
)
from textmill.kernels.simd import WIDTH, between, highest_bit, load_vector, low_bits

# A node's columns. FALLBACK is the node of its longest proper suffix, and MATCH the first node along
# the fallbacks, itself included, that is a whole NEEDLE. QUEUE is room for the breadth-first walk.
_BYTE, _CHILD, _SIBLING, _FALLBACK, _MATCH, _NEEDLE, _QUEUE = range(7)
COLUMNS = 7


@helper
def _child(nodes: OutTable, node: int, byte: int) -> int:
    child = int(nodes[node, _CHILD])
    while child and nodes[child, _BYTE] != byte:
        child = nodes[child, _SIBLING]
    return child


@helper
def _step(nodes: OutTable, node: int, byte: int) -> int:
    while True:
        child = _child(nodes, node, byte)
        if child or not node:
            return child
        node = nodes[node, _FALLBACK]


@routine
def _build(needles: Bytes, offsets: Ints, first: int, last: int, nodes: OutTable, equals: OutInts) -> None:
    count = 1
    nodes[0, _CHILD] = nodes[0, _MATCH] = nodes[0, _QUEUE] = 0
    for needle in range(first, last):
        node = 0
        for at in range(offsets[needle + 1] - 1, offsets[needle] - 1, -1):
            child = _child(nodes, node, needles[at])
            if not child:
                child, count = count, count + 1
                nodes[child, _BYTE], nodes[child, _CHILD], nodes[child, _MATCH] = needles[at], 0, 0
                nodes[child, _SIBLING], nodes[node, _CHILD] = nodes[node, _CHILD], child
            node = child
        if node and not nodes[node, _MATCH]:
            nodes[node, _MATCH], nodes[node, _NEEDLE] = node, needle
        equals[needle] = nodes[node, _NEEDLE] if node else needle
    queued = 1
    for place in range(count):
        node = nodes[place, _QUEUE]
        child = nodes[node, _CHILD]
        while child:
            fallback = _step(nodes, nodes[node, _FALLBACK], nodes[child, _BYTE]) if node else 0
            nodes[child, _FALLBACK], nodes[queued, _QUEUE] = fallback, child
            nodes[child, _MATCH] = nodes[child, _MATCH] or nodes[fallback, _MATCH]
            child, queued = nodes[child, _SIBLING], queued + 1


@routine
def _splits_word(classes: Bytes, breaks: Ints, data: Bytes, at: int, floor: int, limit: int) -> bool:
    return inside_read_word(classes, breaks, data, at, floor, limit, FIRM)


@helper
def _after_last(data: Bytes, at: int, floor: int, low: int, high: int) -> int:
    """The position after the last byte before `at` that is from `low` to `high`, or `floor`."""
    while at > floor:
        start = max(at - WIDTH, floor)
        bits = low_bits(between(load_vector(data, start), low, high), at - start)
        if bits:
            return int(start + highest_bit(bits) + 1)
        at = start
    return floor


@kernel
def find_needles(
    classes: Bytes,
    breaks: Ints,
    needles: Bytes,
    needle_offsets: Ints,
    bounds: Ints,
    data: Bytes,
    offsets: Ints,
    rows: Ints,
    groups: Ints,
    whole_words: bool,
    nodes: OutTable,
    equals: OutInts,
    occurs: OutFlags,
    found: Found,
) -> int:
    """Record, last first, the longest needle at each start. Return the count, even if there is no room.

    `groups` has the group of each of `rows`, and equal groups stand together. A group's needles are from
    its bound to the next. `equals` gets each needle's first equal in its group, which is its id. That
    one is flagged in `occurs` if it occurs, even at the start of a longer one. `nodes` has a line for each
    byte of the largest group, and one more.
    """
    count, group, low, high = 0, -1, 0, 0
    for place in range(len(rows) - 1, -1, -1):
        if groups[place] != group:
            group, low, high = groups[place], 255, 0
            _build(needles, needle_offsets, bounds[group], bounds[group + 1], nodes, equals)
            child = nodes[0, _CHILD]
            while child:
                low, high = min(low, nodes[child, _BYTE]), max(high, nodes[child, _BYTE])
                child = nodes[child, _SIBLING]
        row, node = rows[place], 0
        floor, limit = offsets[row], offsets[row + 1]
        at = limit if low <= high else floor
        while True:
            at = (at if node else _after_last(data, at, floor, low, high)) - 1
            if at < floor:
                break
            node = _step(nodes, node, data[at])
            match, longest = nodes[node, _MATCH], True
            if match and whole_words and _splits_word(classes, breaks, data, at, floor, limit):
                continue
            while match:
                needle = nodes[match, _NEEDLE]
                end = at + needle_offsets[needle + 1] - needle_offsets[needle]
                if longest and not (whole_words and _splits_word(classes, breaks, data, end, floor, limit)):
                    count = (
                        record(found, count, row, at, end, needle) if count < found.shape[1] else count + 1
                    )
                    longest = False
                if not longest:
                    if occurs[needle]:
                        break
                    occurs[needle] = True
                match = nodes[nodes[match, _FALLBACK], _MATCH]
    return count


@kernel
def compare_slices(
    data: Bytes, starts: Ints, ends: Ints, texts: Bytes, offsets: Ints, wanted: Flags, differs: OutFlags
) -> None:
    """For each wanted slice of `data`, whether it is other than its text."""
    for index in range(len(starts)):
        size = offsets[index + 1] - offsets[index]
        differs[index] = wanted[index] and not (
            ends[index] - starts[index] == size
            and same_bytes(data, starts[index], texts, offsets[index], size)
        )
