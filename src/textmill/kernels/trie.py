"""Radix tries, stepped by character, in one flat hash table.

A line of the table is an edge and the node that it leads to. Its label is a slice of `keys`, the
bytes of all keys, which are valid UTF-8. No two labels overlap, so the end of its label names a
node, and a line whose label ends at 0 is free.

A key hangs from the root that is named by the hash of its head: its first few bytes, which the
sieve has tested already. Most keys are then one edge from their root, to insert and to find. With
heads of no bytes there is one root, 0.
"""

from textmill.kernels.characters import APART, inside_read_word, inside_word, is_continuation, same_bytes
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, OutTable, Table, helper, kernel, record, row_of
from textmill.kernels.sieve import head_size
from textmill.kernels.simd import highest_bit, load_word, low_bits, prefetch, scramble, shift_down

# SYMBOL is the label's first character. CHILDREN has a bit for the symbol of each edge below.
PARENT, SYMBOL, LABEL_START, LABEL_END, KEY, CHILDREN = range(6)
COLUMNS = 6
NO_KEY = -1
# The size of a UTF-8 sequence, in four bits for each high nibble of its first byte.
_SIZES = 0x4322_1111_1111_1111
_AHEAD = 12
# What `match_keys` may compare before it gives up: so many bytes for each of the text, and a few more.
_PATIENCE, _GRACE = 16, 1 << 16


@helper
def _symbol_at(data: Bytes, at: int) -> tuple[int, int]:
    """One character's bytes as a signed 32-bit number, and their count."""
    word = load_word(data, at)
    size = _SIZES >> (word >> 2 & 0x3C) & 7
    return low_bits(word, 8 * size) << 32 >> 32, size


@helper
def _child_bit(symbol: int) -> int:
    return 1 << (symbol * 0x2545F491 >> 27 & 31)


@helper
def _root(data: Bytes, at: int, head: int) -> int:
    """Never positive, and so no other node's name. Heads whose hashes collide merely share a trie."""
    return -int(shift_down(scramble(low_bits(load_word(data, at), 8 * head)), 33))


@helper
def _first_line(trie: Table, node: int, symbol: int) -> int:
    return int(shift_down(scramble(node << 32 ^ symbol), 32) * len(trie) >> 32)


@helper
def _fetch(trie: Table, data: Bytes, at: int, head: int) -> None:
    """Say that the first edge of what stands at `at` will soon be read."""
    prefetch(trie, 4 * COLUMNS * _first_line(trie, _root(data, at, head), _symbol_at(data, at)[0]))


@helper
def line_of(trie: Table, node: int, symbol: int) -> int:
    """The line of this edge, or the free line where it belongs."""
    line = _first_line(trie, node, symbol)
    while (trie[line, PARENT] != node or trie[line, SYMBOL] != symbol) and trie[line, LABEL_END]:
        line = line + 1 if line + 1 < len(trie) else 0
    return line


@helper
def _set_line(
    trie: OutTable, line: int, parent: int, symbol: int, start: int, end: int, key: int, children: int
) -> None:
    trie[line, PARENT], trie[line, SYMBOL] = parent, symbol
    trie[line, LABEL_START], trie[line, LABEL_END] = start, end
    trie[line, KEY], trie[line, CHILDREN] = key, children


@helper
def _split(trie: OutTable, keys: Bytes, line: int, cut: int) -> None:
    """End this line's label at `cut`, and hang the rest below it."""
    symbol = _symbol_at(keys, cut)[0]
    below = line_of(trie, cut, symbol)
    _set_line(trie, below, cut, symbol, cut, trie[line, LABEL_END], trie[line, KEY], trie[line, CHILDREN])
    trie[line, LABEL_END], trie[line, KEY], trie[line, CHILDREN] = cut, NO_KEY, _child_bit(symbol)


@kernel
def insert_keys(keys: Bytes, offsets: Ints, filed_under: Bytes, trie: OutTable, firsts: OutInts) -> int:
    """Fill a zeroed table of more than two lines a key, and return how many keys stand again.

    `firsts` gets each key's first equal. An empty key is left out, and equals only itself.
    """
    repeats = 0
    for key in range(len(firsts)):
        soon = min(key + _AHEAD, len(firsts) - 1)
        _fetch(trie, keys, offsets[soon], head_size(filed_under, offsets, soon))
        at, end, line, firsts[key] = offsets[key], offsets[key + 1], -1, key
        node = _root(keys, at, head_size(filed_under, offsets, key))
        while at < end:
            symbol = _symbol_at(keys, at)[0]
            if line >= 0:
                trie[line, CHILDREN] |= _child_bit(symbol)
            line = line_of(trie, node, symbol)
            if not trie[line, LABEL_END]:
                _set_line(trie, line, node, symbol, at, end, NO_KEY, 0)
                break
            node = trie[line, LABEL_START]
            while node < trie[line, LABEL_END] and at < end and keys[node] == keys[at]:
                node, at = node + 1, at + 1
            if node < trie[line, LABEL_END]:
                while is_continuation(keys[node]):
                    node, at = node - 1, at - 1
                _split(trie, keys, line, node)
        if line >= 0 and trie[line, KEY] == NO_KEY:
            trie[line, KEY] = key
        elif line >= 0:
            firsts[key], repeats = trie[line, KEY], repeats + 1
    return repeats


@helper
def _step(
    trie: Table, keys: Bytes, data: Bytes, node: int, children: int, at: int, stop: int
) -> tuple[int, int]:
    """The line of the edge from `node` that the text spells at `at` (or -1), and how far it was compared."""
    symbol, symbol_size = _symbol_at(data, at)
    if not children & _child_bit(symbol):
        return -1, at
    line = line_of(trie, node, symbol)
    label, size = trie[line, LABEL_START], trie[line, LABEL_END] - trie[line, LABEL_START]
    if not size or at + size > stop:
        return -1, at + size
    is_spelt = size == symbol_size or same_bytes(keys, label, data, at, size)
    return line if is_spelt else -1, at + size


@helper
def longest_key(
    trie: Table, keys: Bytes, classes: Bytes, data: Bytes, start: int, limit: int, whole_words: bool
) -> tuple[int, int, int]:
    """In a trie with one root: the longest key at `start` (or NO_KEY), its end, and how far it was compared.

    With `whole_words`, keys that would end inside a word are passed over.
    """
    key, end, at, node, children = NO_KEY, start, start, 0, -1
    while at < limit:
        line, at = _step(trie, keys, data, node, children, at, limit)
        if line < 0:
            break
        if trie[line, KEY] != NO_KEY and not (whole_words and inside_word(classes, data, at, start, limit)):
            key, end = trie[line, KEY], at
        node, children = trie[line, LABEL_END], trie[line, CHILDREN]
    return key, end, at


@helper
def _longest_under(
    heads: int,
    trie: Table,
    keys: Bytes,
    classes: Bytes,
    bond: int,
    breaks: Ints,
    data: Bytes,
    start: int,
    stop: int,
    limit: int,
) -> tuple[int, int, int]:
    """The longest key from `start` to at most `stop`, its end, and how many bytes were compared.

    Bit `n` of `heads` says to try the head of `n + 1` bytes. Keys under a longer head are longer.
    """
    key, end, compared = NO_KEY, start, 0
    while heads and key == NO_KEY:
        head = highest_bit(heads) + 1
        heads = low_bits(heads, head - 1)
        at, node, children = start, _root(data, start, head), -1
        while children and at < stop:
            line, at = _step(trie, keys, data, node, children, at, stop)
            if line < 0:
                break
            ends_key = trie[line, KEY] != NO_KEY and at - start >= head
            if ends_key and not (bond and inside_read_word(classes, breaks, data, at, start, limit, bond)):
                key, end = trie[line, KEY], at
            node, children = trie[line, LABEL_END], trie[line, CHILDREN]
        compared += min(at, stop) - start
    return key, end, compared


@kernel
def match_keys(
    trie: Table,
    keys: Bytes,
    classes: Bytes,
    bond: int,
    breaks: Ints,
    data: Bytes,
    offsets: Ints,
    candidates: Ints,
    heads: Bytes,
    overlapping: bool,
    found: Found,
) -> int:
    """Record the longest key at each candidate; unless `overlapping`, not those inside a match.

    No match starts or ends inside a word, unless `bond` is APART. Text that repeats itself could send
    every candidate down one long path, so this returns -1 once it has compared too much.
    """
    count = cursor = resume = 0
    patience = _PATIENCE * len(data) + _GRACE
    for index, at in enumerate(candidates):
        soon = min(index + _AHEAD, len(candidates) - 1)
        _fetch(trie, data, candidates[soon], highest_bit(heads[soon]) + 1)
        if at < resume:
            continue
        row, cursor = row_of(offsets, at, cursor)
        limit = offsets[row + 1]
        if bond != APART and inside_read_word(classes, breaks, data, at, offsets[row], limit, bond):
            continue
        key, end, compared = _longest_under(
            heads[index], trie, keys, classes, bond, breaks, data, at, limit, limit
        )
        patience -= compared
        if patience < 0:
            return -1
        if key != NO_KEY:
            count = record(found, count, row, at, end, key)
            resume = at if overlapping else end
    return count


@kernel
def link_prefixes(
    trie: Table, keys: Bytes, offsets: Ints, heads: int, classes: Bytes, bond: int, shorter: OutInts
) -> None:
    """For each key, the longest other key that it starts with and that ends one of its words, or NO_KEY."""
    for key in range(len(shorter)):
        start, end = offsets[key], offsets[key + 1]
        shorter[key] = _longest_under(
            heads, trie, keys, classes, bond, offsets[:0], keys, start, end - 1, end
        )[0]
