"""Find the text of spans whose offsets are wrong."""

import numpy as np

from textmill.finders.dictionary import Dictionary
from textmill.strings import Flags, Ints, Strings, arrays
from textmill.strings.ruler import UNITS, Ruler


def has_length(texts: Strings, lengths: Ints) -> Flags:
    """Whether each text has its length in some unit."""
    fits = np.zeros(len(texts), np.bool_)
    for unit in UNITS:
        if not fits.all():
            fits |= Ruler(texts, unit).count(texts.offsets[:-1], texts.offsets[1:]) == lengths
    return fits


def occurrences(text: Strings, rows: Ints, needles: Strings, labels: Strings) -> tuple[Ints, Ints, Flags]:
    """Every occurrence of each needle in its row, in one pass however many needles a row has.

    Returns each occurrence's needle and start, and whether each needle was found. Of needles that
    are alike in row, text and label, only the first is listed.
    """
    if not needles.is_valid_utf8():
        return rows[:0], rows[:0], np.zeros(len(rows), np.bool_)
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
