"""Run a pattern's graph as a deterministic automaton, whose states are made when first needed.

`matching/automaton` builds the inputs. A line of `nodes` is an operation and two operands. Characters
fall into classes that the pattern cannot tell apart, and `sets[set, class]` says whether a set holds one.

A *thread* is a node that a run has reached, and a *state* is a run's threads in order of priority.
`states` keeps them from call to call. A state is an index into it: there stand its successors, one for
each class, and then its fields. The index is odd if a match ended just before the character that led there.
"""

from textmill.kernels.characters import decode, decode_before, is_ascii_letter, is_continuation, is_digit
from textmill.kernels.jit import (
    Bytes,
    Codes,
    Found,
    Ints,
    Memo,
    OutInts,
    Table,
    helper,
    kernel,
    record,
    routine,
    row_of,
)
from textmill.kernels.simd import WIDTH, lowest_bit, scramble, shift_down

# Operations. The first five take a set and the next node; FORK two nodes, the preferred one first.
READ, BEHIND, NOT_BEHIND, AHEAD, NOT_AHEAD, FORK = range(6)
ACCEPT = 6  # A match, which ends all threads of lower priority.
REPORT = 7  # A match of the pattern whose bit is the operand. Other threads go on.
ENTRY = 0  # The node that a run starts from. No other leads to it.

# Classes that no code point has.
EDGE, LAST_NEWLINE = range(2)
# Lines of `sets` that are not the pattern's.
LEADING = 0  # What may stand in a match before its mark.
SEEN_FROM_BEHIND = 1  # For each class, the first that looks the same to BEHIND and NOT_BEHIND.
FIRST_RUN = 2  # What the pattern starts with any number of. If no match starts at one, none does at the next.
PAGE_BITS = 6
#: How `probe` reads: backwards for the shortest match, or over digits, past signs and up to a letter.
FORWARDS, BACKWARDS, OVER_DIGITS = range(3)

# In `states`: two counters, the first state after each class, a hash table's chains, and the states.
# The first two parts start as zeros.
_TOP, _STAMP, FIRSTS = 0, 1, 4
_CHAINS = 1 << 10
_CHAINED, _BEHIND, _MATCHED, _SIZE, _THREADS = range(5)
# Successors that are not states.
_UNKNOWN, _FAILED, _FINISHED = 0, 2, 3
# Lines of `work`.
_STACK, _VISITED, _NEXT = range(3)


@helper
def _forget(states: OutInts, width: int) -> None:
    states[_TOP] = FIRSTS + width + _CHAINS
    for index in range(FIRSTS, states[_TOP]):
        states[index] = 0


@routine
def _link(states: OutInts, source: int, width: int, behind: int, matched: int, work: Memo, size: int) -> int:
    """Find or make the state of the `size` threads in `work`, and store it at `source`."""
    if states[_TOP] == 0:
        _forget(states, width)
    hashed = behind + (matched << 20)
    for index in range(size):
        hashed = scramble(hashed) ^ work[_NEXT, index]
    chain = FIRSTS + width + shift_down(scramble(hashed), 64 - lowest_bit(_CHAINS))
    state: int = states[chain]
    while state:
        fields = state + width
        same = states[fields + _BEHIND] == behind and states[fields + _MATCHED] == matched
        same &= states[fields + _SIZE] == size
        for index in range(size):
            same = same and states[fields + _THREADS + index] == work[_NEXT, index]
        if same:
            states[source] = state
            return state
        state = states[fields + _CHAINED]
    if states[_TOP] + width + _THREADS + size >= len(states):
        _forget(states, width)
        source = _FAILED  # The source is forgotten too, and nothing reads this place.
    state = states[_TOP] + (states[_TOP] + (matched != 0) & 1)  # Odd if matched.
    fields = state + width
    for index in range(state, fields):
        states[index] = _UNKNOWN
    states[fields + _CHAINED], states[fields + _BEHIND] = states[chain], behind
    states[fields + _MATCHED], states[fields + _SIZE] = matched, size
    for index in range(size):
        states[fields + _THREADS + index] = work[_NEXT, index]
    states[_TOP] = fields + _THREADS + size
    states[chain] = states[source] = state
    return int(state)


@routine
def _successor(nodes: Table, sets: Table, states: OutInts, work: Memo, state: int, ahead: int) -> int:
    """Work out where a character of the class `ahead` leads. Empty matches are passed over, as
    `finditer` passes over one to look for a longer match at the same place."""
    width = sets.shape[1]
    fields = state + width
    depth, behind = states[fields + _SIZE], states[fields + _BEHIND]
    has_read = depth > 0 and states[fields + _THREADS] != ENTRY
    for index in range(depth):
        work[_STACK, depth - 1 - index] = states[fields + _THREADS + index]
    states[_STAMP] += 1
    size = matched = 0
    while depth:
        depth -= 1
        node = work[_STACK, depth]
        if work[_VISITED, node] == states[_STAMP]:
            continue
        work[_VISITED, node] = states[_STAMP]
        operation, first, second = nodes[node, 0], nodes[node, 1], nodes[node, 2]
        if operation == READ:
            work[_NEXT, size] = second
            size += sets[first, ahead]
        elif operation < FORK:
            held = sets[first, behind if operation < AHEAD else ahead] != 0
            work[_STACK, depth] = second
            depth += held == (operation in (BEHIND, AHEAD))
        elif operation == FORK:
            work[_STACK, depth], work[_STACK, depth + 1] = second, first
            depth += 2
        elif has_read and operation == REPORT:
            matched |= first
        elif has_read:
            matched, depth = -1, 0
    if size == 0 and matched <= 0:
        states[state + ahead] = _FINISHED if matched else _FAILED
        return int(states[state + ahead])
    return _link(states, state + ahead, width, sets[SEEN_FROM_BEHIND, ahead], matched, work, size)


@routine
def _is_futile(states: Ints, fields: int, passed: Memo, line: int) -> bool:
    """Whether all the state's threads have been at this checkpoint before; then note that they have.

    A run starts after the last match, so an earlier one that came this far found nothing further on.
    Each run that passes adds a thread, which keeps the time for all runs linear in the text.
    The first checkpoint is never used, and holds the number of the last that has been cleared.
    """
    if line > passed[0, 0]:
        passed[0, 0] = line
        for word in range(passed.shape[1]):
            passed[line, word] = 0
    futile = True
    for index in range(states[fields + _SIZE]):
        thread = states[fields + _THREADS + index]
        futile &= passed[line, thread >> 6] >> (thread & 63) & 1 != 0
        passed[line, thread >> 6] |= 1 << (thread & 63)
    return futile


@helper
def _first_state(sets: Table, states: OutInts, work: Memo, behind: int) -> int:
    if states[FIRSTS + behind] != _UNKNOWN:
        return int(states[FIRSTS + behind])
    work[_NEXT, 0] = ENTRY
    return _link(states, FIRSTS + behind, sets.shape[1], sets[SEEN_FROM_BEHIND, behind], 0, work, 1)


@helper
def _class_of(pages: Codes, classes: Codes, code: int) -> int:
    return int(classes[pages[code >> PAGE_BITS] + (code & (1 << PAGE_BITS) - 1)])


@helper
def _class_at(pages: Codes, classes: Codes, data: Bytes, at: int, limit: int) -> tuple[int, int]:
    """The class of the character at `at`, and its size. `classes` begins with those of ASCII."""
    if at + 1 < limit and data[at] < 0x80:
        return int(classes[data[at]]), 1
    if at >= limit:
        return EDGE, 0
    code, size = decode(data, at, limit)
    return LAST_NEWLINE if code == 0x0A else _class_of(pages, classes, code), size


@helper
def _class_before(pages: Codes, classes: Codes, data: Bytes, at: int, floor: int) -> tuple[int, int]:
    if at <= floor:
        return EDGE, 0
    if data[at - 1] < 0x80:
        return int(classes[data[at - 1]]), 1
    code, size = decode_before(data, at, floor)
    return _class_of(pages, classes, code), size


@helper
def _next_mark(marks: Ints, at: int, end: int) -> int:
    """The first mark from `at`, or at least `end`."""
    if at >= end:
        return end
    block = at >> 6
    bits = marks[block] & -1 << (at & 63)
    while not bits and (block + 1) * WIDTH < end:
        block += 1
        bits = marks[block]
    return int(block * WIDTH + lowest_bit(bits))


@helper
def _earliest_start(
    pages: Codes, classes: Codes, sets: Table, data: Bytes, at: int, floor: int, reach: int
) -> int:
    """The first place from `floor` where a match that holds the mark `at` could start."""
    while at > floor and is_continuation(data[at]):
        at -= 1
    for _ in range(reach):
        before, size = _class_before(pages, classes, data, at, floor)
        if not sets[LEADING, before]:
            break
        at -= size
    return at


@helper
def _next_start(pages: Codes, classes: Codes, sets: Table, data: Bytes, failed: int, limit: int) -> int:
    ahead, size = _class_at(pages, classes, data, failed, limit)
    at = failed + size
    while sets[FIRST_RUN, ahead]:
        ahead, size = _class_at(pages, classes, data, at, limit)
        at += size * sets[FIRST_RUN, ahead]
    return at


@helper
def _glide(
    classes: Codes, states: Ints, data: Bytes, stop: int, reports: bool, state: int, at: int, end: int
) -> tuple[int, int, int]:
    """Take the steps that need no care: over ASCII, to known states, with nothing to report."""
    while at < stop and data[at] < 0x80:
        successor = states[state + classes[data[at]]]
        if successor <= _FINISHED or successor & reports:
            break
        if successor == state:  # While the state stays, no step waits for the last.
            while at + 1 < stop and data[at + 1] < 0x80 and states[state + classes[data[at + 1]]] == state:
                at += 1
        state, end, at = successor, at if successor & 1 else end, at + 1
    return state, at, end


@kernel
def search(
    data: Bytes,
    offsets: Ints,
    marks: Ints,
    reach: int,
    tail: int,
    pages: Codes,
    classes: Codes,
    nodes: Table,
    sets: Table,
    states: OutInts,
    work: Memo,
    passed: Memo,
    spacing: int,
    found: Found,
) -> int:
    """Record the matches that `found` has room for, and return the number of all.

    Every match holds a mark, at most `reach` characters from its start and at least `tail` bytes from its
    end, so a run is tried from each such start. `passed` has a line for every `1 << spacing` bytes. A graph
    that REPORTs gives a `spacing` of 0: then every start and end is recorded, with its patterns' bits as id.
    """
    width, room, reports = sets.shape[1], found.shape[1], spacing == 0
    passed[0, 0] = count = start = row = cursor = floor = limit = 0
    mark, looks_behind = -1, False
    for each in range(width):
        looks_behind |= sets[SEEN_FROM_BEHIND, each] != EDGE
    while True:
        if start > mark:
            mark = _next_mark(marks, start, len(data))
            if mark >= len(data):
                return count
            if mark >= limit:
                row, cursor = row_of(offsets, mark, cursor)
                floor, limit = offsets[row], offsets[row + 1]
            if mark + tail > limit:
                start = limit
                continue
            start = _earliest_start(pages, classes, sets, data, mark, max(start, floor), reach)
        behind = _class_before(pages, classes, data, start, floor)[0] if looks_behind else EDGE
        state = _first_state(sets, states, work, behind)
        at = end = start
        checkpoint = limit + 1 if reports else (start >> spacing) + 2 << spacing
        while True:
            state, at, end = _glide(
                classes, states, data, min(limit, checkpoint) - 1, reports, state, at, end
            )
            ahead, size = _class_at(pages, classes, data, at, limit)
            successor = states[state + ahead]
            if successor <= _FINISHED:
                if successor == _UNKNOWN:
                    successor = _successor(nodes, sets, states, work, state, ahead)
                if successor <= _FINISHED:
                    end = at if successor == _FINISHED else end
                    break
            state = successor
            if not reports:
                end = at if state & 1 else end
            elif state & 1:
                record(found, min(count, room - 1), row, start, at, states[state + width + _MATCHED])
                count += 1
            at += size
            if at >= checkpoint:
                if _is_futile(states, state + width, passed, checkpoint >> spacing):
                    break
                checkpoint += 1 << spacing
        if end > start:
            record(found, min(count, room - 1), row, start, end, 0)
            count, start = count + 1, end
        else:
            start = _next_start(pages, classes, sets, data, start, limit)


@helper
def _glide_back(
    classes: Codes, states: Ints, data: Bytes, floor: int, state: int, at: int
) -> tuple[int, int]:
    """As `_glide` does, and never to a match."""
    while at > floor and data[at - 1] < 0x80:
        successor = states[state + classes[data[at - 1]]]
        if successor <= _FINISHED or successor & 1:
            break
        state, at = successor, at - 1
    return state, at


@kernel
def probe(
    data: Bytes,
    starts: Ints,
    limits: Ints,
    way: int,
    pages: Codes,
    classes: Codes,
    nodes: Table,
    sets: Table,
    states: OutInts,
    work: Memo,
    ends: OutInts,
) -> None:
    """Run once from each start towards its limit, both taken for edges. Write where the match ends, or -1."""
    for index in range(len(starts)):
        at, limit, end = starts[index], limits[index], -1
        state = _first_state(sets, states, work, EDGE)
        while state > _FINISHED:
            if way == BACKWARDS:
                if end >= 0:
                    break
                state, at = _glide_back(classes, states, data, limit, state, at)
                ahead, size = _class_before(pages, classes, data, at, limit)
                size = -size
            else:
                if way == FORWARDS:
                    state, at, end = _glide(classes, states, data, limit - 1, False, state, at, end)
                while way == OVER_DIGITS and at < limit and not is_digit(data[at]):
                    at = limit if is_ascii_letter(data[at]) else at + 1
                ahead, size = _class_at(pages, classes, data, at, limit)
            known = states[state + ahead]
            state = known if known != _UNKNOWN else _successor(nodes, sets, states, work, state, ahead)
            end = at if state & 1 else end
            at += size
        ends[index] = end
