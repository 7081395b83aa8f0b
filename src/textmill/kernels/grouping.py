"""Group equal things: the hash index behind joins, counting by group, and numbering."""

from textmill.kernels.characters import same_bytes
from textmill.kernels.jit import Bytes, Ints, OutInts, helper, kernel
from textmill.kernels.simd import load_word, low_bits, prefetch, scramble, shift_down

ABSENT = -1
_ROW_BITS = 32
_AHEAD = 8


@helper
def _hash(data: Bytes, start: int, end: int) -> int:
    hashed = end - start
    for at in range(start, end, 8):
        hashed = scramble(hashed ^ low_bits(load_word(data, at), 8 * (end - at)))
        hashed ^= shift_down(hashed, 32)
    hashed = scramble(hashed)
    return int(hashed ^ shift_down(hashed, 32))


@helper
def _hash_rows(data: Bytes, offsets: Ints, hashes: OutInts) -> None:
    for row in range(len(hashes)):
        hashes[row] = _hash(data, offsets[row], offsets[row + 1])


@helper
def _row_in(slots: Ints, slot: int) -> int:
    """A used slot holds a tag, which is the top of the hash, above one more than a row of the keys."""
    return int(low_bits(slots[slot & (len(slots) - 1)], _ROW_BITS) - 1)


@helper
def _look_ahead(slots: Ints, keys: Bytes, key_offsets: Ints, hashes: Ints, row: int) -> None:
    """A probe reads a slot, then an offset, then a key. Fetch each for a later row, so that none waits."""
    if row + 3 * _AHEAD < len(hashes):
        prefetch(slots, 8 * (hashes[row + 3 * _AHEAD] & (len(slots) - 1)))
        prefetch(key_offsets, 8 * _row_in(slots, hashes[row + 2 * _AHEAD]))
        prefetch(keys, key_offsets[max(_row_in(slots, hashes[row + _AHEAD]), 0)])


@helper
def _probe(
    slots: Ints, keys: Bytes, key_offsets: Ints, hashed: int, data: Bytes, start: int, end: int
) -> int:
    """The slot that holds this key, or is free for it."""
    slot = hashed & (len(slots) - 1)
    while slots[slot]:
        if slots[slot] >> _ROW_BITS == hashed >> _ROW_BITS:
            row = _row_in(slots, slot)
            size = key_offsets[row + 1] - key_offsets[row]
            if size == end - start and same_bytes(keys, key_offsets[row], data, start, size):
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def index_keys(keys: Bytes, offsets: Ints, slots: OutInts, firsts: OutInts) -> None:
    """Fill zeroed slots, a power of two and more than the keys. `firsts` gets each key's first equal."""
    _hash_rows(keys, offsets, firsts)
    for row, hashed in enumerate(firsts):
        _look_ahead(slots, keys, offsets, firsts, row)
        slot = _probe(slots, keys, offsets, hashed, keys, offsets[row], offsets[row + 1])
        if not slots[slot]:
            slots[slot] = hashed >> _ROW_BITS << _ROW_BITS | (row + 1)
        firsts[row] = _row_in(slots, slot)


@kernel
def look_up_keys(
    slots: Ints, keys: Bytes, key_offsets: Ints, data: Bytes, offsets: Ints, firsts: OutInts
) -> None:
    """For each row of `data`, the first equal row of `keys`, or ABSENT."""
    _hash_rows(data, offsets, firsts)
    for row, hashed in enumerate(firsts):
        _look_ahead(slots, keys, key_offsets, firsts, row)
        slot = _probe(slots, keys, key_offsets, hashed, data, offsets[row], offsets[row + 1])
        firsts[row] = _row_in(slots, slot)


@kernel
def bound_groups(groups: Ints, bounds: OutInts) -> None:
    """Where each group would start if its members stood together, and where the last would end."""
    for group in range(len(bounds)):
        bounds[group] = 0
    for group in groups:
        bounds[group + 1] += 1
    for group in range(1, len(bounds)):
        bounds[group] += bounds[group - 1]


@kernel
def sort_by_group(groups: Ints, next_places: OutInts, order: OutInts) -> None:
    """A stable counting sort. `next_places` starts as the groups' bounds."""
    for member in range(len(groups)):
        order[next_places[groups[member]]] = member
        next_places[groups[member]] += 1


@kernel
def list_owners(sizes: Ints, owners: OutInts) -> None:
    """Write each index as many times as its size. `owners` needs room for four more than their sum."""
    count = 0
    for owner in range(len(sizes)):
        # Most sizes are small: writing four whatever the size spares a mispredicted branch.
        owners[count] = owners[count + 1] = owners[count + 2] = owners[count + 3] = owner
        for extra in range(4, sizes[owner]):
            owners[count + extra] = owner
        count += sizes[owner]


@kernel
def number_spans(
    rows: Ints, labels: Ints, firsts: Ints, last_rows: OutInts, counters: OutInts, numbers: OutInts
) -> None:
    """Number spans from 1, apart for each row and label; a span takes the number of its first equal."""
    for span in range(len(rows)):
        if firsts[span] == span:
            label = labels[span]
            counters[label] = counters[label] + 1 if last_rows[label] == rows[span] else 1
            last_rows[label], numbers[span] = rows[span], counters[label]
        else:
            numbers[span] = numbers[firsts[span]]
