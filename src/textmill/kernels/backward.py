"""The longest key at every position in linear time, for text on which walking the trie is quadratic.

This is Aho and Corasick's automaton over the keys read backward, run from each row's end. It uses
the trie's table, with a line for each byte: the line's number plus one names its node, 0 is the
root, and KEY holds the longest key that the text starts with on reaching it.
"""

from textmill.kernels.characters import APART, inside_read_word
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, OutTable, Table, helper, kernel, record
from textmill.kernels.trie import KEY, LABEL_END, LABEL_START, NO_KEY, PARENT, SYMBOL, line_of

# FALLBACK is the node of the longest other path that this one ends with.
_USED, _FALLBACK = LABEL_END, LABEL_START


@helper
def _advance(table: Table, node: int, byte: int) -> int:
    while True:
        line = line_of(table, node, byte)
        if table[line, _USED]:
            return line + 1
        if not node:
            return 0
        node = table[node - 1, _FALLBACK]


@kernel
def link_keys(keys: Bytes, offsets: Ints, longest_first: Ints, nodes: OutInts, table: OutTable) -> None:
    """Fill a zeroed table of more lines than the keys have bytes. `nodes` is zeroed, one for each key.

    The keys grow together, a byte at a time, so every shorter path is complete when a node needs it.
    """
    for depth in range(1, offsets[longest_first[0] + 1] - offsets[longest_first[0]] + 1):
        for key in longest_first:
            at = offsets[key + 1] - depth
            if at < offsets[key]:
                break
            parent, byte = nodes[key], keys[at]
            line = line_of(table, parent, byte)
            if not table[line, _USED]:
                fallback = _advance(table, table[parent - 1, _FALLBACK], byte) if parent else 0
                table[line, PARENT], table[line, SYMBOL], table[line, _USED] = parent, byte, 1
                table[line, _FALLBACK] = fallback
                table[line, KEY] = table[fallback - 1, KEY] if fallback else NO_KEY
            if at == offsets[key]:
                table[line, KEY] = key
            nodes[key] = line + 1


@kernel
def match_keys(
    table: Table,
    key_offsets: Ints,
    shorter: Ints,
    classes: Bytes,
    bond: int,
    breaks: Ints,
    data: Bytes,
    offsets: Ints,
    overlapping: bool,
    longest: OutInts,
    found: Found,
) -> int:
    """What `trie.match_keys` records. `longest` is scratch space, one for each position.

    `shorter` gives the key to try when one ends inside a word. Past the room in `found`, this only counts.
    """
    count = resume = 0
    for row in range(len(offsets) - 1):
        floor, limit, node = offsets[row], offsets[row + 1], 0
        for at in range(limit - 1, floor - 1, -1):
            node = _advance(table, node, data[at])
            longest[at] = table[node - 1, KEY] if node else NO_KEY
        for at in range(floor, limit):
            key = longest[at]
            if at < resume or key == NO_KEY:
                continue
            if bond != APART and inside_read_word(classes, breaks, data, at, floor, limit, bond):
                continue
            while key != NO_KEY:
                end = at + key_offsets[key + 1] - key_offsets[key]
                if bond == APART or not inside_read_word(classes, breaks, data, end, at, limit, bond):
                    count = record(found, count, row, at, end, key) if count < found.shape[1] else count + 1
                    resume = at if overlapping else end
                    break
                key = shorter[key]
    return count
