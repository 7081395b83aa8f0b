"""The one dictionary matcher: fold, scan for prefixes, sift, then walk the trie."""

from typing import Any

import numpy as np

from textmill import kernels
from textmill.columns import Ints, Strings, arrays
from textmill.columns.arrays import Bytes
from textmill.errors import DataError
from textmill.matching.forms import EXACT, Form
from textmill.matching.matches import Matches
from textmill.matching.prefixes import Prefixes, prefixes
from textmill.matching.readings import NO_BREAKS, folded, stripped

# With a candidate in every this many bytes, a further filter pays for itself.
_DENSE = 48
# Roughly the chance that two characters of a language agree, and the share of places worth a walk in vain.
_SAME_CHARACTER, _SELDOM = 1 / 12, 0.02
# In a text as short as this, trying every place costs less than calling the filters.
_EVERY_PLACE = np.arange(256)
# The signs whose full-width forms a reading may leave as they are, if no key holds one.
_STOPS = (b"!", b"(", b")", b",", b":", b";", b"?")
_ONE_ROOT = np.zeros(9, np.uint8)


def _table(lines: int) -> np.ndarray[Any, Any]:
    return arrays.zeros(lines * kernels.trie.COLUMNS, np.int32).reshape(lines, -1)


class Trie:
    """Keys that are valid UTF-8. `firsts` gives each key's first equal, its id in matches."""

    def __init__(self, keys: Strings, filed_under: Bytes = _ONE_ROOT) -> None:
        if len(keys.data) > arrays.LARGEST_OFFSET:
            raise DataError(
                "The dictionary's keys take over 2 GiB in all their spellings, which is the limit."
            )
        self.keys = keys
        # A key takes two lines at most. A sparser table collides less, where the memory is small.
        self.table = _table(9 * len(keys) // 4 + min(4 * len(keys), 20_000) + 64)
        self.firsts = arrays.empty(len(keys))
        self.repeats = kernels.trie.insert_keys(keys.data, keys.offsets, filed_under, self.table, self.firsts)


class Dictionary:
    """Keys to be found in text of this form. An empty key never matches.

    `firsts` gives each key's first equal in that form, its id in matches, and `repeats` how many have one.
    `reads_stops` is for `folded`; by default, the keys say whether it is needed.
    """

    def __init__(
        self, keys: Strings, whole_words: bool = False, form: Form = EXACT, reads_stops: bool | None = None
    ) -> None:
        self.keys, self._whole_words, self._form, self._folds = keys, whole_words, form, not form.is_exact
        keys = in_form(keys, form)
        characters, sieve = kernels.characters, kernels.sieve
        self._classes = _classes(form)
        self._bond = characters.FIRM if form.letters == "bare" else characters.WEAK
        self._bond = self._bond if whole_words else characters.APART

        filed_under = _head_sizes(keys)
        self.trie = Trie(keys, filed_under)
        self.firsts, self.repeats = self.trie.firsts, self.trie.repeats
        # Keys of which the form leaves nothing, such as a lone dash, are found as they are written.
        self._literal = None
        if self._folds and (vanished := (keys.sizes() == 0) & (self.keys.sizes() > 0)).any():
            self._literal = Dictionary(self.keys.only(vanished), whole_words)
            self.firsts = np.where(vanished, self._literal.firsts, self.firsts)
            self.repeats += self._literal.repeats
        sizes = sorted(set(filed_under.tolist()) - {0})
        self._head_sizes, self._all_heads = np.array(sizes, np.int64), sum(1 << size - 1 for size in sizes)
        self._every_head = np.full(len(_EVERY_PLACE), self._all_heads, np.uint8)
        self._prefixes = Prefixes(keys)
        self._signs = characters.ascii_set("")
        self._sign_reach = sieve.gather_signs(keys.data, keys.offsets, self._signs)
        cells = max(1 << (len(keys) // 3).bit_length(), 512)
        self._heads, self._words = np.zeros(cells, np.int64), np.zeros(cells, np.int64)
        sieve.add_heads(keys.data, keys.offsets, filed_under, self._heads)
        if whole_words:
            sieve.add_words(keys.data, keys.offsets, self._letters(keys)[1], self._words)
        self._reads_stops = (
            form.letters == "bare" and holds_stops(keys) if reads_stops is None else reads_stops
        )
        self._backward: np.ndarray[Any, Any] | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """The keys are a fraction of the size of what is built from them."""
        return Dictionary, (self.keys, self._whole_words, self._form, self._reads_stops)

    def find(self, text: Strings, overlapping: bool) -> Matches:
        """Leftmost then longest; or, if `overlapping`, the longest key at every start."""
        if not self._folds:
            return self._match(text, NO_BREAKS, overlapping)
        reading = folded(text, self._form, self._reads_stops)
        if self._literal is None:
            found = reading.back(self._match(reading.text, reading.breaks, overlapping))
        else:
            found = reading.back(self._match(reading.text, reading.breaks, True))
            found = Matches.concatenate([found, self._literal.find(text, True)]).in_order()
        # Two matches can share a character whose form has several.
        return found if overlapping or not len(found) else found.leftmost_longest()

    def _match(self, text: Strings, breaks: Ints, overlapping: bool) -> Matches:
        if len(text.data) <= len(_EVERY_PLACE):
            candidates, heads = _EVERY_PLACE[: len(text.data)], self._every_head
        else:
            candidates, heads = self._candidates(text, breaks)
        found = arrays.empty(4 * len(candidates)).reshape(4, len(candidates))
        count = kernels.trie.match_keys(
            self.trie.table,
            self.trie.keys.data,
            self._classes,
            self._bond,
            breaks,
            text.data,
            text.offsets,
            candidates,
            heads,
            overlapping,
            found,
        )
        if count < 0:
            return self._match_backward(text, breaks, overlapping, len(candidates))
        return Matches(found[0, :count], found[1, :count], found[2, :count], found[3, :count])

    def _candidates(self, text: Strings, breaks: Ints) -> tuple[Ints, Bytes]:
        """The places where a key may start, and the heads that may stand at each."""
        bitmap, count = self._prefixes.mark(text.data)
        sieve, size = kernels.sieve, kernels.sieve.GROUP
        group = arrays.empty(size), arrays.empty(size), arrays.empty(size)
        if self._sign_reach > 0 and count * _DENSE > len(text.data):
            count = sieve.sift_signs(text.data, self._signs, self._sign_reach, bitmap)
        if self._bond and count * _DENSE > len(text.data):
            letters, joined = self._letters(text)
            if len(breaks):
                sieve.spare_broken_runs(breaks, joined, letters)
            count = sieve.sift_words(text.data, letters, joined, self._words, *group, bitmap)
        candidates, heads = arrays.empty(count), arrays.empty(count, np.uint8)
        if count:
            count = sieve.sift_heads(
                text.data, bitmap, self._head_sizes, self._heads, *group, candidates, heads
            )
        return candidates[:count], heads

    def _letters(self, text: Strings) -> tuple[Ints, Ints]:
        letters, joined = arrays.bitmap_for(text.data), arrays.bitmap_for(text.data)
        digits_apart = self._bond == kernels.characters.FIRM
        kernels.sieve.mark_letters(text.data, text.offsets, digits_apart, letters, joined)
        return letters, joined

    def _match_backward(self, text: Strings, breaks: Ints, overlapping: bool, room: int) -> Matches:
        keys = self.trie.keys
        if self._backward is None:  # Threads may each build one, and any will do.
            distinct = np.flatnonzero(self.trie.firsts == np.arange(len(keys)))
            longest_first = distinct[np.argsort(-keys.sizes()[distinct])]
            table = _table(3 * len(keys.data) // 2 + 64)
            kernels.backward.link_keys(keys.data, keys.offsets, longest_first, arrays.zeros(len(keys)), table)
            self._backward = table
        # A break can end a word where the key's own bytes do not.
        bond, shorter = kernels.characters.APART if breaks.any() else self._bond, arrays.empty(len(keys))
        kernels.trie.link_prefixes(
            self.trie.table, keys.data, keys.offsets, self._all_heads, self._classes, bond, shorter
        )
        return Matches.record(
            room,
            kernels.backward.match_keys,
            *(self._backward, keys.offsets, shorter, self._classes, self._bond, breaks),
            *(text.data, text.offsets, overlapping, arrays.empty(len(text.data))),
        )


def holds_stops(keys: Strings) -> bool:
    return prefixes(*_STOPS).mark(keys.data)[1] > 0


def in_form(keys: Strings, form: Form) -> Strings:
    """Keys as they are compared. Where a dash is a gap, one at an end would match any space, so it goes."""
    if form.is_exact:
        return keys
    keys = folded(keys, form).text
    return stripped(keys) if form.letters == "bare" else keys


def _classes(form: Form) -> Bytes:
    classes = kernels.characters.classes()
    if form.word_chars:
        signs = folded(Strings.of([form.word_chars]), form._replace(any_whitespace=False)).text
        classes = classes.copy()
        classes[list(map(ord, signs.data.tobytes().decode()))] |= kernels.characters.WORD
    return classes


def _head_sizes(keys: Strings) -> Bytes:
    """For each size of key up to the longest head, how many of its bytes make its head; 0 if no key has it.

    Each size in use costs a test at every candidate. So the keys of one size are filed under the
    next smaller, if they are so few that text will seldom hold their shorter heads. Long keys always get
    the longest head, which keeps their tries shallow.
    """
    counts = np.zeros(kernels.sieve.LONGEST_HEAD + 1, np.int64)
    bytes_per_character = len(keys.data) / max(kernels.sieve.survey_keys(keys.data, keys.offsets, counts), 1)
    filed_under, smaller = [0] * len(counts), 0
    for size, count in enumerate(counts.tolist()):
        if size and count:
            if (
                size == len(counts) - 1
                or count * _SAME_CHARACTER ** (smaller / bytes_per_character) > _SELDOM
            ):
                smaller = size
            filed_under[size] = smaller
    return np.array(filed_under, np.uint8)
