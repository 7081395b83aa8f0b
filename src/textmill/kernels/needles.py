"""Look in each row for texts of its own, in time linear in both.

A few short needles are tried in turn, behind a vector filter. For any other group, Aho and Corasick's
automaton is built afresh, from the needles' last bytes to their first, and reads rows backwards. So it
gives the longest needle at each start, as a dictionary does. Node 0 is the root, and as a link means none.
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
_FEW = 12
# One row: the character classes, the breaks, the data, its floor and limit, and whether words are whole.
_Text = tuple[Bytes, Ints, Bytes, int, int, bool]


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
def _splits_word(text: _Text, at: int) -> bool:
    classes, breaks, data, floor, limit, whole_words = text
    return whole_words and inside_read_word(classes, breaks, data, at, floor, limit, FIRM)


@helper
def _note(found: Found, count: int, row: int, start: int, end: int, needle: int) -> int:
    return record(found, count, row, start, end, needle) if count < found.shape[1] else count + 1


@helper
def _are_few(offsets: Ints, first: int, last: int) -> bool:
    """Whether trying each needle in turn takes a bounded time at each place."""
    return last - first <= _FEW and offsets[last] - offsets[first] <= _FEW * WIDTH // 2


@routine
def _pair_off(needles: Bytes, offsets: Ints, first: int, last: int, equals: OutInts) -> None:
    for needle in range(first, last):
        size = offsets[needle + 1] - offsets[needle]
        for other in range(needle - 1, first - 1, -1):
            if offsets[other + 1] - offsets[other] == size and same_bytes(
                needles, offsets[other], needles, offsets[needle], size
            ):
                equals[needle] = other


@helper
def _may_start(needles: Bytes, offsets: Ints, first: int, last: int, data: Bytes, at: int) -> int:
    """A bit for each of the places from `at` that has some needle's first and last bytes."""
    heads, bits = load_vector(data, at), 0
    for needle in range(first, last):
        start, end = offsets[needle], offsets[needle + 1] - 1
        if start <= end and at + end - start < len(data):
            tails = load_vector(data, at + end - start)
            bits |= between(heads, needles[start], needles[start]) & between(
                tails, needles[end], needles[end]
            )
    return bits


@helper
def _try_each(
    text: _Text,
    row: int,
    needles: Bytes,
    offsets: Ints,
    first: int,
    last: int,
    occurs: OutFlags,
    found: Found,
    count: int,
) -> int:
    data, floor, limit = text[2], text[3], text[4]
    for block in range(floor + (limit - floor - 1) // WIDTH * WIDTH, floor - 1, -WIDTH):
        places = low_bits(_may_start(needles, offsets, first, last, data, block), limit - block)
        while places:
            at, best, best_end = block + highest_bit(places), 0, 0
            places = low_bits(places, at - block)
            for needle in range(first, last):
                end = at + offsets[needle + 1] - offsets[needle]
                stands = at < end <= limit and same_bytes(needles, offsets[needle], data, at, end - at)
                if stands and not (_splits_word(text, at) or _splits_word(text, end)):
                    occurs[needle] = True
                    best, best_end = (needle, end) if end > best_end else (best, best_end)
            if best_end:
                count = _note(found, count, row, at, best_end, best)
    return count


@routine
def _walk(
    text: _Text, row: int, offsets: Ints, nodes: OutTable, occurs: OutFlags, found: Found, count: int
) -> int:
    data, floor, limit, node = text[2], text[3], text[4], 0
    for at in range(limit - 1, floor - 1, -1):
        node = _step(nodes, node, data[at])
        match, noted = nodes[node, _MATCH], False
        if match and _splits_word(text, at):
            continue
        while match and not (noted and occurs[nodes[match, _NEEDLE]]):
            needle = nodes[match, _NEEDLE]
            end = at + offsets[needle + 1] - offsets[needle]
            if not noted and not _splits_word(text, end):
                count, noted = _note(found, count, row, at, end, needle), True
            occurs[needle] |= noted
            match = nodes[nodes[match, _FALLBACK], _MATCH]
    return count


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
    its bound to the next. `equals` starts as each needle itself, and gets its first equal in its group,
    which is its id. That one is flagged in `occurs` if it occurs, even at the start of a longer one.
    `nodes` has a line for each byte of the largest group, and one more.
    """
    count, group = 0, -1
    for place in range(len(rows) - 1, -1, -1):
        row, first, last = rows[place], bounds[groups[place]], bounds[groups[place] + 1]
        floor, limit, few = offsets[row], offsets[row + 1], _are_few(needle_offsets, first, last)
        if groups[place] != group:
            group = groups[place]
            if few:
                _pair_off(needles, needle_offsets, first, last, equals)
            else:
                _build(needles, needle_offsets, first, last, nodes, equals)
        text = (classes, breaks, data, floor, limit, whole_words)
        if few:
            count = _try_each(text, row, needles, needle_offsets, first, last, occurs, found, count)
        else:
            count = _walk(text, row, needle_offsets, nodes, occurs, found, count)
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
