"""The dictionary matcher: a radix trie, stepped by character, in one flat hash table.

A line of the table is an edge and the node that it leads to. Its label is a slice of `keys`, the
bytes of all keys, which are valid UTF-8. No two labels overlap, so the end of its label names a
node; the root is 0, and a line whose label ends at 0 is free.
"""

from textmill.kernels.characters import inside_word, is_continuation, same_bytes
from textmill.kernels.jit import (
    Bytes,
    Found,
    Ints,
    Memo,
    OutInts,
    OutTable,
    Table,
    helper,
    kernel,
    record,
    row_of,
)
from textmill.kernels.simd import WIDTH, differing, load_vector, load_word, low_bits, scramble, shift_down

# SYMBOL is the label's first character. CHILDREN has a bit for the symbol of each edge below.
PARENT, SYMBOL, LABEL_START, LABEL_END, KEY, CHILDREN = range(6)
COLUMNS = 6
NO_KEY = -1
# The size of a UTF-8 sequence, in four bits for each high nibble of its first byte.
_SIZES = 0x4322_1111_1111_1111
_DEEP = 32
_HEAD, _START, _READ, _KEY, _SIZE = range(5)
MEMO_COLUMNS = 5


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
def _line_of(trie: Table, node: int, symbol: int) -> int:
    """The line of this edge, or the free line where it belongs."""
    line: int = shift_down(scramble(node << 32 ^ symbol), 32) * len(trie) >> 32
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
    below = _line_of(trie, cut, symbol)
    _set_line(trie, below, cut, symbol, cut, trie[line, LABEL_END], trie[line, KEY], trie[line, CHILDREN])
    trie[line, LABEL_END], trie[line, KEY], trie[line, CHILDREN] = cut, NO_KEY, _child_bit(symbol)


@kernel
def insert_keys(keys: Bytes, offsets: Ints, trie: OutTable, firsts: OutInts) -> None:
    """Fill a zeroed trie of more than two lines a key. `firsts` gets each key's first equal."""
    for key in range(len(firsts)):
        at, end, node, line = offsets[key], offsets[key + 1], 0, -1
        while at < end:
            symbol = _symbol_at(keys, at)[0]
            if node:
                trie[line, CHILDREN] |= _child_bit(symbol)
            line = _line_of(trie, node, symbol)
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
        if trie[line, KEY] == NO_KEY:
            trie[line, KEY] = key
        firsts[key] = trie[line, KEY]


@helper
def longest_key(
    trie: Table, keys: Bytes, classes: Bytes, data: Bytes, start: int, limit: int, whole_words: bool
) -> tuple[int, int, int]:
    """The longest key at `start` (or NO_KEY), its end, and how far the text was compared.

    With `whole_words`, keys that would end inside a word are passed over.
    """
    return _walk(trie, keys, classes, data, start, limit, limit, whole_words)


@helper
def _walk(
    trie: Table,
    keys: Bytes,
    classes: Bytes,
    data: Bytes,
    start: int,
    stop: int,
    limit: int,
    whole_words: bool,
) -> tuple[int, int, int]:
    """`longest_key`, given that no key here goes past `stop`."""
    key, end, at, node, children = NO_KEY, start, start, 0, -1
    while at < stop:
        symbol, symbol_size = _symbol_at(data, at)
        if not children & _child_bit(symbol):
            break
        line = _line_of(trie, node, symbol)
        node, label = trie[line, LABEL_END], trie[line, LABEL_START]
        size = node - label
        at += size
        if not node or at > limit:
            break
        if size > symbol_size and not same_bytes(keys, label, data, at - size, size):
            break
        if trie[line, KEY] != NO_KEY and not (whole_words and inside_word(classes, data, at, start, limit)):
            key, end = trie[line, KEY], at
        children = trie[line, CHILDREN]
    return key, end, at


@helper
def _memo_line(memo: Memo, data: Bytes, at: int, head: int) -> int:
    return int(shift_down(scramble(low_bits(load_word(data, at), 8 * head)), 32) * len(memo) >> 32)


@helper
def _stands_again(memo: Memo, line: int, data: Bytes, at: int, limit: int, head: int) -> bool:
    """Whether the bytes that the line's walk read stand at `at`, under a head of the same size."""
    earlier, read = memo[line, _START], memo[line, _READ]
    if memo[line, _HEAD] != head or at + read > limit:
        return False
    # Words take one comparison, with no branch on their size.
    if low_bits(differing(load_vector(data, earlier), load_vector(data, at)), read):
        return False
    return bool(read <= WIDTH or same_bytes(data, earlier, data, at, read))


@helper
def _remember(memo: Memo, line: int, head: int, start: int, read: int, key: int, size: int) -> None:
    memo[line, _HEAD], memo[line, _START], memo[line, _READ] = head, start, read
    memo[line, _KEY], memo[line, _SIZE] = key, size


@kernel
def match_keys(
    trie: Table,
    keys: Bytes,
    classes: Bytes,
    data: Bytes,
    offsets: Ints,
    candidates: Ints,
    head_sizes: Bytes,
    reaches: Ints,
    whole_words: bool,
    overlapping: bool,
    memo: Memo,
    found: Found,
) -> int:
    """Record the longest key at each candidate; unless `overlapping`, not those inside a match.

    `reaches` gives, for the size of a candidate's longest head, the longest key that it can hold.

    Words come again, and text that repeats itself could send every candidate down one long path.
    So the zeroed `memo` keeps walks by the hash of their head: where each started, how many bytes
    it read, and its answer, which holds wherever those bytes stand again.
    """
    count = cursor = resume = 0
    for index, at in enumerate(candidates):
        if at < resume:
            continue
        row, cursor = row_of(offsets, at, cursor)
        limit, head = offsets[row + 1], head_sizes[index]
        if whole_words and inside_word(classes, data, at, offsets[row], limit):
            continue
        # Three-byte scripts have few characters to a head, and walk too briefly to be worth remembering.
        remembers = data[at] < 0xE0 or reaches[head] > _DEEP
        line = _memo_line(memo, data, at, head) if remembers else 0
        if remembers and _stands_again(memo, line, data, at, limit, head):
            key, end = memo[line, _KEY], at + memo[line, _SIZE]
        else:
            stop = min(at + reaches[head], limit)
            key, end, reach = _walk(trie, keys, classes, data, at, stop, limit, whole_words)
            if remembers and reach < limit:
                read_to = reach + (1 if data[reach] < 0x80 else 4)
                if read_to <= limit:
                    _remember(memo, line, head, at, read_to - at, key, end - at)
        if key != NO_KEY:
            count = record(found, count, row, at, end, key)
            resume = at if overlapping else end
    return count


@kernel
def link_prefixes(trie: Table, keys: Bytes, offsets: Ints, shorter: OutInts) -> None:
    """For each key, the longest other key that it starts with, or NO_KEY."""
    for key in range(len(shorter)):
        shorter[key] = longest_key(trie, keys, keys, keys, offsets[key], offsets[key + 1] - 1, False)[0]
