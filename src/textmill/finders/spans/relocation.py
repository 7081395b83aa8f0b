"""Find the text of spans whose offsets are wrong, or missing."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from textmill.columns import Flags, Ints, Strings, arrays
from textmill.finders.source import Batch
from textmill.matching.haystack import Haystack
from textmill.matching.matches import Matches
from textmill.matching.needles import Needles
from textmill.matching.readings import folded, loose_form
from textmill.matching.ruler import UNITS, Ruler


def has_length(texts: Strings, lengths: Ints) -> Flags:
    """Whether each text has its length in some unit. If not, more than the span's offset is wrong."""
    fits = np.zeros(len(texts), np.bool_)
    for unit in UNITS:
        if not fits.all():
            fits |= Ruler(texts, unit).count(texts.offsets[:-1], texts.offsets[1:]) == lengths
    return fits


def alike(firsts: Strings, seconds: Strings) -> Flags:
    """Whether two texts are one but for their spelling and their gaps, which a tokeniser may have changed."""
    import pyarrow.compute as pc

    forms = (loose_form(each).to_arrow(pa.large_binary()) for each in (firsts, seconds))
    return arrays.to_flags(
        pc.equal(*(pc.replace_substring(each, " ", "") for each in forms)).fill_null(False)
    )


def relocate(batch: Batch, text: Strings, spans: Matches, texts: Strings) -> tuple[Matches, Flags]:
    """The occurrences of the spans' texts in their rows, and which spans have one.

    Where several start at one place only the longest is given, so that their number is linear. Spans that
    are to be kept are therefore looked for apart: they must not shield the others.
    """
    spans = spans.with_sorted_labels()
    kept = batch.kept.among(spans)
    parts, found = [], np.zeros(len(spans), np.bool_)
    for chosen in (np.flatnonzero(kept), np.flatnonzero(~kept)):
        if len(chosen):
            chosen = chosen[np.argsort(spans.rows[chosen], kind="stable")]
            occurrences, found[chosen] = _occurrences(batch, text, spans.take(chosen), texts.take(chosen))
            parts += occurrences
    return Matches.concatenate(parts), found


def _occurrences(batch: Batch, text: Strings, spans: Matches, texts: Strings) -> tuple[list[Matches], Flags]:
    """The spans are in order of their rows, and their labels are distinct."""
    opens_row = np.diff(spans.rows, prepend=-1) != 0
    rows, groups = spans.rows[opens_row], opens_row.cumsum() - 1
    part, every_row = text.take(rows), np.arange(len(rows))
    forms = loose_form(texts)
    loose = Needles(forms, groups, len(rows))
    as_written, *decoded = Haystack(part, batch.aim).search(
        lambda reading, chosen: loose.find_loosely(reading, every_row if chosen is None else chosen)
    )
    parts = [
        _with_labels(each, loose.equals, spans)
        for each in (as_written, *(each.outside(as_written) for each in decoded))
    ]
    occurring = loose.occurring
    # The loose form leaves out the gaps at a text's ends, as in "-5", and may so leave nothing.
    if (rest := ~occurring | (forms.sizes() < folded(texts).text.sizes())).any():
        exact = Needles(texts.only(rest), groups, len(rows))
        parts.append(_with_labels(exact.find(part, every_row), exact.equals, spans))
        occurring |= exact.occurring
    shifts = text.offsets[rows] - part.offsets[:-1]
    return [
        replace(
            each,
            rows=rows[each.rows],
            starts=each.starts + shifts[each.rows],
            ends=each.ends + shifts[each.rows],
        )
        for each in parts
    ], occurring


def _with_labels(found: Matches, equals: Ints, spans: Matches) -> Matches:
    """An occurrence stands for all the spans that equal its own: once for each of their labels."""
    further = np.flatnonzero(spans.ids != spans.ids[equals])
    own = replace(found, ids=spans.ids[found.ids], labels=spans.labels)
    if not len(further):
        return own
    owners, ids = np.divmod(
        np.unique(equals[further] * len(spans.labels) + spans.ids[further]), len(spans.labels)
    )
    bounds = arrays.group_bounds(owners, len(spans))
    matches, members = arrays.expand(bounds[found.ids], bounds[found.ids + 1])
    return Matches.concatenate([own, replace(own.take(matches), ids=ids[members])])
