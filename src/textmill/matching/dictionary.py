"""The one dictionary matcher: normalise, scan for prefixes, sift, then walk the trie."""

from typing import Any

import numpy as np

from textmill import kernels
from textmill.columns import Ints, Strings, arrays
from textmill.matching.matches import Matches
from textmill.matching.prefixes import Prefixes

# With a candidate in every this many bytes, cutting the text into words pays for itself.
_DENSE = 48
_MOST_REMEMBERED = 1 << 13
# Roughly the chance that two characters of a language agree, and the share of places worth a walk in vain.
_SAME_CHARACTER, _SELDOM = 1 / 12, 0.02


class Trie:
    """Keys that are valid UTF-8 and not empty. `firsts` gives each key's first equal, its id in matches."""

    def __init__(self, keys: Strings) -> None:
        self.keys = keys
        # A key takes two lines at most. A sparser table collides less, where the memory is small.
        lines = 5 * len(keys) // 2 + min(4 * len(keys), 200_000) + 64
        self.table = np.zeros((lines, kernels.trie.COLUMNS), np.int32)
        self.firsts = arrays.empty(len(keys))
        kernels.trie.insert_keys(keys.data, keys.offsets, self.table, self.firsts)

    def shorter_keys(self) -> Ints:
        """For each key, the longest other one that it starts with, or -1."""
        shorter = arrays.empty(len(self.keys))
        kernels.trie.link_prefixes(self.table, self.keys.data, self.keys.offsets, shorter)
        return shorter


class Dictionary:
    def __init__(
        self,
        keys: Strings,
        whole_words: bool = False,
        ignore_case: bool = False,
        any_whitespace: bool = False,
    ) -> None:
        self.keys = keys
        self._whole_words, self._ignore_case, self._any_whitespace = whole_words, ignore_case, any_whitespace
        if ignore_case or any_whitespace:
            keys = self._normalise(keys)[0]
        self.trie = Trie(keys)
        self._prefixes = Prefixes(keys)
        head_sizes = _head_sizes(keys)
        self._head_sizes = np.flatnonzero(np.bincount(head_sizes))
        self._reaches = np.zeros(kernels.sieve.LONGEST_HEAD + 1, np.int64)
        np.maximum.at(self._reaches, head_sizes, keys.sizes())
        cells = max(1 << (len(keys) // 3).bit_length(), 512)
        self._heads, self._words = np.zeros(cells, np.int64), np.zeros(cells, np.int64)
        joined = _letters(keys)[1]
        kernels.sieve.add_keys(keys.data, keys.offsets, joined, head_sizes, self._heads, self._words)

    @property
    def options(self) -> tuple[bool, bool, bool]:
        return self._whole_words, self._ignore_case, self._any_whitespace

    def __reduce__(self) -> tuple[Any, ...]:
        """The keys are a fraction of the size of what is built from them."""
        return Dictionary, (self.keys, *self.options)

    def find(self, text: Strings, overlapping: bool) -> Matches:
        """Leftmost then longest; or, if `overlapping`, the longest key at every start."""
        if not (self._ignore_case or self._any_whitespace):
            return self._match(text, overlapping)
        normal, originals, normals = self._normalise(text)
        found = self._match(normal, overlapping)
        found.starts = _translate(found.starts, normals, originals)
        found.ends = _translate(found.ends, normals, originals)
        return found

    def _match(self, text: Strings, overlapping: bool) -> Matches:
        bitmap, count = self._prefixes.mark(text.data)
        sieve, size = kernels.sieve, kernels.sieve.GROUP
        group = arrays.empty(size), arrays.empty(size), arrays.empty(size)
        if self._whole_words and count * _DENSE > len(text.data):
            count = sieve.sift_words(text.data, *_letters(text), self._words, *group, bitmap)
        candidates, heads = arrays.empty(count), arrays.empty(count, np.uint8)
        count = sieve.sift_heads(text.data, bitmap, self._head_sizes, self._heads, *group, candidates, heads)
        lines = min(count // 8 + 64, _MOST_REMEMBERED)
        return Matches.record(
            count,
            kernels.trie.match_keys,
            self.trie.table,
            self.trie.keys.data,
            kernels.characters.classes(),
            text.data,
            text.offsets,
            candidates[:count],
            heads,
            self._reaches,
            self._whole_words,
            overlapping,
            arrays.zeros(lines * kernels.trie.MEMO_COLUMNS).reshape(lines, -1),
        )

    def _normalise(self, text: Strings) -> tuple[Strings, Ints, Ints]:
        data = arrays.empty(3 * len(text.data) // 2, np.uint8)
        originals, normals = arrays.empty(len(text.data) + 2), arrays.empty(len(text.data) + 2)
        tables = kernels.characters.classes(), kernels.characters.folds()
        count = kernels.normalise.normalise(
            *tables,
            text.data,
            text.offsets,
            self._ignore_case,
            self._any_whitespace,
            data,
            originals,
            normals,
        )
        originals, normals = originals[:count], normals[:count]
        return Strings(data[: normals[-1]], _translate(text.offsets, originals, normals)), originals, normals


def _head_sizes(keys: Strings) -> Ints:
    """How many bytes of each key the head filter knows.

    Each size in use costs a test at every candidate. So the keys of one size are filed under the
    next smaller, if they are so few that text will seldom hold their shorter heads.
    """
    sizes = np.minimum(keys.sizes(), kernels.sieve.LONGEST_HEAD)
    counts = np.bincount(sizes)
    bytes_per_character = len(keys.data) / max(int(np.count_nonzero(keys.data & 0xC0 != 0x80)), 1)
    filed_under, smaller = np.arange(len(counts)), 0
    for size in np.flatnonzero(counts)[:-1].tolist():
        if counts[size] * _SAME_CHARACTER ** (smaller / bytes_per_character) > _SELDOM:
            smaller = size
        filed_under[size] = smaller
    return filed_under[sizes]


def _letters(text: Strings) -> tuple[Ints, Ints]:
    letters, joined = arrays.bitmap_for(text.data), arrays.bitmap_for(text.data)
    kernels.sieve.mark_letters(text.data, text.offsets, letters, joined)
    return letters, joined


def _translate(positions: Ints, sources: Ints, targets: Ints) -> Ints:
    if len(sources) == 2:
        return positions
    translated = arrays.empty(len(positions))
    kernels.normalise.translate(positions, sources, targets, translated)
    return translated
