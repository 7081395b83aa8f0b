"""Group equal things: the hash index behind joins, counting by group, and numbering."""

from textmill.kernels.characters import same_bytes
from textmill.kernels.jit import Bytes, Ints, OutInts, helper, kernel
from textmill.kernels.simd import load_word, low_bits, scramble, shift_down

ABSENT = -1
_ROW_BITS = 32


@helper
def _hash(data: Bytes, start: int, end: int) -> int:
    hashed = end - start
    for at in range(start, end, 8):
        hashed = scramble(hashed ^ low_bits(load_word(data, at), 8 * (end - at)))
        hashed ^= shift_down(hashed, 32)
    hashed = scramble(hashed)
    return int(hashed ^ shift_down(hashed, 32))


@helper
def _probe(slots: Ints, keys: Bytes, key_offsets: Ints, data: Bytes, start: int, end: int) -> tuple[int, int]:
    """The slot that holds this key or is free for it, and the key's tag.

    A used slot holds a tag, which is part of the hash, above one more than a row of `keys`.
    """
    hashed = _hash(data, start, end)
    slot, tag = hashed & (len(slots) - 1), hashed >> _ROW_BITS
    while slots[slot]:
        if slots[slot] >> _ROW_BITS == tag:
            row = low_bits(slots[slot], _ROW_BITS) - 1
            size = key_offsets[row + 1] - key_offsets[row]
            if size == end - start and same_bytes(keys, key_offsets[row], data, start, size):
                break
        slot = (slot + 1) & (len(slots) - 1)
    return slot, tag


@kernel
def index_keys(keys: Bytes, offsets: Ints, slots: OutInts, firsts: OutInts) -> None:
    """Fill zeroed slots, a power of two and more than the keys. `firsts` gets each key's first equal."""
    for row in range(len(firsts)):
        slot, tag = _probe(slots, keys, offsets, keys, offsets[row], offsets[row + 1])
        if not slots[slot]:
            slots[slot] = tag << _ROW_BITS | (row + 1)
        firsts[row] = low_bits(slots[slot], _ROW_BITS) - 1


@kernel
def look_up_keys(
    slots: Ints, keys: Bytes, key_offsets: Ints, data: Bytes, offsets: Ints, firsts: OutInts
) -> None:
    """For each row of `data`, the first equal row of `keys`, or ABSENT."""
    for row in range(len(firsts)):
        slot = _probe(slots, keys, key_offsets, data, offsets[row], offsets[row + 1])[0]
        firsts[row] = low_bits(slots[slot], _ROW_BITS) - 1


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
