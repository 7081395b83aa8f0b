"""Find the text of spans whose offsets are wrong."""

from dataclasses import replace

import numpy as np

from textmill.columns import Flags, Ints, Strings, arrays
from textmill.matching.dictionary import Dictionary
from textmill.matching.matches import Matches
from textmill.matching.ruler import UNITS, Ruler


def relocate(text: Strings, spans: Matches, texts: Strings) -> tuple[Matches, Ints]:
    """Every occurrence of the spans' texts in their rows, and the spans that have one.

    `spans` are as stated. One whose length is not its text's is wrong in more than its offset.
    """
    plausible = np.flatnonzero(_has_length(texts, spans.ends - spans.starts))
    spans, texts = spans.take(plausible), texts.take(plausible)
    if not len(spans) or not texts.is_valid_utf8():
        return spans.take(plausible[:0]), plausible[:0]
    owners, starts, found = _occurrences(text, spans.rows, texts, spans.labels.take(spans.ids))
    return replace(spans.take(owners), starts=starts, ends=starts + texts.sizes()[owners]), plausible[found]


def _has_length(texts: Strings, lengths: Ints) -> Flags:
    """Whether each text has its length in some unit."""
    fits = np.zeros(len(texts), np.bool_)
    for unit in UNITS:
        if not fits.all():
            fits |= Ruler(texts, unit).count(texts.offsets[:-1], texts.offsets[1:]) == lengths
    return fits


def _occurrences(text: Strings, rows: Ints, needles: Strings, labels: Strings) -> tuple[Ints, Ints, Flags]:
    """Every occurrence of each needle in its row, in one pass however many needles a row has.

    Returns each occurrence's needle and start, and whether each needle was found. Of needles that
    are alike in row, text and label, only the first is listed.
    """
    searched, local_rows = np.unique(rows, return_inverse=True)
    dictionary = Dictionary(needles)
    haystack = text.take(searched)
    found = dictionary.find(haystack, overlapping=True)

    # A pair is a row and a distinct needle. Each has one listed needle for each of its labels.
    pairs = local_rows * len(needles) + dictionary.trie.firsts
    label_ids = labels.index()[1]
    order = np.lexsort((label_ids, pairs))
    listed = order[(np.diff(pairs[order], prepend=-1) != 0) | (np.diff(label_ids[order], prepend=-1) != 0)]
    listed_pairs = pairs[listed]

    # The matcher gives the longest needle at each start, so the needles that it begins with stand there too.
    shorter = dictionary.trie.shorter_keys()
    owners, starts = [rows[:0]], [rows[:0]]
    while len(found):
        wanted = found.rows * len(needles) + found.ids
        matches, members = arrays.expand(
            np.searchsorted(listed_pairs, wanted), np.searchsorted(listed_pairs, wanted, "right")
        )
        owners.append(listed[members])
        starts.append(
            (found.starts + text.offsets[searched[found.rows]] - haystack.offsets[found.rows])[matches]
        )
        found.ids = shorter[found.ids]
        found = found.take(found.ids >= 0)
    all_owners = np.concatenate(owners)
    return all_owners, np.concatenate(starts), np.isin(pairs, pairs[all_owners])
