"""Fold a text into a form, noting the edits that lead back to its original positions.

Keys and text both pass through here, so a matcher only ever compares bytes.

An edit is a column of a four-line table: the start and end of a stretch of the original, then those
of what it became. Edits are in order and apart, each within a row. Between them, every character
keeps its size.
"""

from textmill.kernels.bitmaps import blocks, mark
from textmill.kernels.characters import MARK, decode, decode_before, encode, inside_read_word
from textmill.kernels.jit import (
    Bytes,
    Found,
    Ints,
    OutBytes,
    OutFlags,
    OutInts,
    helper,
    kernel,
    record,
    routine,
    row_of,
)
from textmill.kernels.simd import (
    WIDTH,
    append,
    between,
    load_vector,
    look_up_nibbles,
    lowest_bit,
    rewrite,
    store_vector,
    without_lowest,
)

# A character's entry is 0 if it stays. Otherwise it holds these, and the size and start of its form.
MARK_CLASS = 0xFF  # Marks on one letter are put in the order of their classes.
REWRITTEN = 1 << 8
SEVERAL = 1 << 9  # Its form has several characters.
JOINS = 1 << 10  # Its form may merge with what stands before it.
CLINGS = 1 << 11  # It vanishes into the character before it.
BREAKS = 1 << 12  # Words end round it, whatever its form.
SIZE_SHIFT, START_SHIFT = 16, 24
FOLDS, SQUEEZES, COMPOSES, STRIPS, KEEPS_STOPS = 1, 2, 4, 8, 16
CODE_BITS = 21
#: What one block may need of `out`. Its edits, at most one for each byte, need WIDTH columns.
BLOCK_ROOM = 16 * WIDTH
START, END, NEW_START, NEW_END = range(4)

_BLANK, _BACKTICK = b" `"
_MOST_MARK_BYTES = 64
_LEADS, _VOWELS, _FINALS, _SYLLABLES = 0x1100, 0x1161, 0x11A7, 0xAC00


@helper
def _unusual(data: Bytes, at: int, options: int) -> int:
    """A bit for each character that may have an entry. The commonest with none are known by sight."""
    first = load_vector(data, at)
    leads = between(first, 0xC2, 0xF3)
    if leads:
        second, third = load_vector(data, at + 1), load_vector(data, at + 2)
        usual = between(first, 0xE4, 0xE9) | between(first, 0xEB, 0xED)  # Han and Hangul
        usual |= between(first, 0xD0, 0xD0) & between(second, 0xB0, 0xBF) & ~between(second, 0xB9, 0xB9)
        usual |= between(first, 0xD1, 0xD1) & between(second, 0x80, 0x8F)  # Small Cyrillic, less й
        kana = between(second, 0x80, 0x80) & between(third, 0x81, 0x91) | between(second, 0x81, 0x81)
        kana |= between(second, 0x82, 0x82) & ~between(third, 0x99, 0xA0)
        kana |= between(second, 0x83, 0x83) & between(third, 0x80, 0xBA)
        usual |= between(first, 0xE3, 0xE3) & kana
        usual |= (
            between(first, 0xF0, 0xF0) & between(second, 0x9F, 0x9F) & between(third, 0x8C, 0xAB)
        )  # Emoji
        if options & KEEPS_STOPS or not options & STRIPS:
            stops = between(third, 0x81, 0x81) | between(third, 0x88, 0x89) | between(third, 0x8C, 0x8C)
            stops |= between(third, 0x9A, 0x9B) | between(third, 0x9F, 0x9F)
            usual |= between(first, 0xEF, 0xEF) & between(second, 0xBC, 0xBC) & stops
        if not options & STRIPS:
            quotes = between(second, 0x80, 0x80) & between(third, 0x90, 0xA7)  # With dashes and the like
            usual |= between(first, 0xE2, 0xE2) & quotes
            usual |= between(first, 0xC3, 0xC3) & between(second, 0x9F, 0xBF)  # Small Latin
            usual |= between(first, 0xD0, 0xD0) & between(second, 0xB9, 0xB9)
            usual |= between(first, 0xD1, 0xD1) & between(second, 0x90, 0x9F)  # й, and ё to џ
        if not options & COMPOSES:
            usual |= between(first, 0xD7, 0xE0)  # Hebrew to Tibetan
        leads &= ~usual
    return int(leads | between(first, _BACKTICK, _BACKTICK))


@helper
def _copy(gaps: Bytes, options: int, data: Bytes, at: int, out: OutBytes, to: int) -> int:
    """Copy a vector with its ASCII folded, and return a bit for each gap in it."""
    vector = load_vector(data, at)
    blanks = between(look_up_nibbles(vector, gaps, 0), 1, 255)
    capitals = between(vector, 0x41, 0x5A) & -(options & FOLDS)
    store_vector(out, to, rewrite(rewrite(vector, capitals, 0xFF, 0x20), blanks, 0, _BLANK))
    return int(blanks)


@helper
def _composed(pairs: Ints, first: int, second: int) -> int:
    """The one character that two make, or 0."""
    if _LEADS <= first < _LEADS + 19 and _VOWELS <= second < _VOWELS + 21:
        return _SYLLABLES + ((first - _LEADS) * 21 + second - _VOWELS) * 28
    if _FINALS < second < _FINALS + 28:
        is_open = _SYLLABLES <= first < _SYLLABLES + 19 * 21 * 28 and (first - _SYLLABLES) % 28 == 0
        return first + second - _FINALS if is_open else 0
    wanted, low, high = first << CODE_BITS | second, 0, len(pairs) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if pairs[middle] >> CODE_BITS < wanted else (low, middle)
    return int(pairs[low] - (wanted << CODE_BITS)) if pairs[low] >> CODE_BITS == wanted else 0


@routine
def _join(entries: Ints, pairs: Ints, code: int, out: OutBytes, floor: int, to: int) -> tuple[int, int]:
    """Add a character to the row from `floor` to `to`, composed or in order among the marks before it.

    Return the first position that changed, and the row's new end.
    """
    own, place, replaced, back = entries[code] & MARK_CLASS, to, 0, to
    while entries[code] & JOINS and back > max(floor, to - _MOST_MARK_BYTES):
        before, size = decode_before(out, back, floor)
        theirs = entries[before] & MARK_CLASS
        back -= size
        if not theirs and _composed(pairs, before, code):
            code, place, replaced = _composed(pairs, before, code), back, size
        if not theirs or not own or theirs == own:
            break
        if theirs > own:
            place = back
    word, size = encode(code)
    growth = size - replaced  # Never negative: no character is shorter than its base.
    for moved in range(to - 1, place + replaced - 1, -1):
        out[moved + growth] = out[moved]
    for index in range(size):
        out[place + index] = word >> 8 * index & 0xFF
    return place, to + growth


@helper
def _write_joining(
    entries: Ints, pool: Bytes, pairs: Ints, options: int, entry: int, out: OutBytes, floor: int, to: int
) -> tuple[int, int]:
    """Write a form character by character. Return the first position that it touched, and the new end."""
    at, since = entry >> START_SHIFT, to
    end = at + (entry >> SIZE_SHIFT & 0xFF)
    if entry & CLINGS and to > floor:
        since -= decode_before(out, to, floor)[1]
    while at < end:
        code, size = decode(pool, at, end)
        if code != _BLANK:
            place, to = _join(entries, pairs, code, out, floor, to)
        elif options & SQUEEZES and to > floor and out[to - 1] == _BLANK:
            place = to - 1
        else:
            out[to] = _BLANK
            place, to = to, to + 1
        at, since = at + size, min(since, place)
    return since, to


@helper
def _note(edits: Found, count: int, end: int, since: int, to: int) -> int:
    """Note that the original up to `end` gave what lies from `since` to `to`. It absorbs edits in there."""
    while count > 1 and edits[NEW_END, count - 1] > since:
        count -= 1
        since = min(since, edits[NEW_START, count])
    start = edits[END, count - 1] + since - edits[NEW_END, count - 1]
    return record(edits, count, start, end, since, to)


@kernel
def normalise(
    entries: Ints,
    pool: Bytes,
    pairs: Ints,
    gaps: Bytes,
    options: int,
    data: Bytes,
    offsets: Ints,
    out: OutBytes,
    breaks: OutInts,
    edits: Found,
) -> int:
    """Write the folded text. Return the number of edits, or 0 if `out` or `edits` is too small.

    `entries` has one for each code point, and `pool` holds their forms. `pairs` are sorted, each two
    characters and the one that they compose to. `gaps` is the set of ASCII that reads as a space.
    The zeroed bitmap `breaks` gets the places in `out` where a word ends only in the original.
    The first and the last edit are empty, and stand at the two ends of the text.
    """
    count = record(edits, 0, 0, 0, 0, 0)
    at = to = cursor = limit = floor = 0
    for block in range(blocks(data)):
        if to + BLOCK_ROOM > len(out) or count + WIDTH >= edits.shape[1]:
            return 0
        base = block * WIDTH
        after_blank = int(to > 0 and out[to - 1] == _BLANK) << at - base
        blanks = _copy(gaps, options, data, at, out, to) << at - base
        unusual = _unusual(data, base, options) | blanks & (blanks << 1 | after_blank)
        while unusual:
            place = base + lowest_bit(unusual)
            unusual = without_lowest(unusual)
            if place >= limit:  # The row has no edits yet, so its start lies as far back as in `data`.
                row, cursor = row_of(offsets, place, cursor)
                limit, floor = offsets[row + 1], to + offsets[row] - at
            code, size = decode(data, place, limit)
            entry = entries[code]
            if not entry:
                continue
            since = start = to + place - at
            at = place + size
            if entry & JOINS:
                since, to = _write_joining(entries, pool, pairs, options, entry, out, floor, start)
            else:
                to = start + (entry >> SIZE_SHIFT & 0xFF)
                append(out, start, pool, entry >> START_SHIFT, to - start)
            if to - start != size or since < start or entry & SEVERAL:
                count = _note(edits, count, at, since, to)
            if entry & BREAKS:
                mark(breaks, start)
                mark(breaks, to)
            _copy(gaps, options, data, at, out, to)
            if at - base < WIDTH:
                unusual |= blanks & 1 << at - base
        rest = max(min(base + WIDTH, len(data)) - at, 0)
        at, to = at + rest, to + rest
    return record(edits, count, at, at, to, to)


@kernel
def carry(
    positions: Ints,
    starts: Ints,
    ends: Ints,
    other_starts: Ints,
    other_ends: Ints,
    closing: bool,
    out: OutInts,
) -> None:
    """Carry positions from one side of the edits to the other. It is quickest if they are nearly in order.

    A position inside an edit goes to its start, and one at an edit that is empty on this side goes past
    it. If the positions are `closing`, they go to its end, and stay before it.
    """
    edit = 0
    for index in range(len(positions)):
        at = positions[index]
        bounds, most = (starts, at - 1) if closing else (ends, at)
        # Gallop to the last edit whose bound is at most `most`.
        step = 1
        while edit > 0 and bounds[edit] > most:
            edit, step = max(edit - step, 0), 2 * step
        step = 1
        while step:
            if edit + step < len(bounds) and bounds[edit + step] <= most:
                edit, step = edit + step, 2 * step
            else:
                step >>= 1
        carried = other_ends[edit] + max(at - ends[edit], 0)
        inside = not closing and edit + 1 < len(starts) and starts[edit + 1] < at
        out[index] = other_starts[edit + 1] if inside else carried


@kernel
def pass_marks(classes: Bytes, data: Bytes, offsets: Ints, rows: Ints, ends: Ints, out: OutInts) -> None:
    """Move each end past the combining marks that stand there."""
    first = last = 0  # The run of marks that was passed last, so that none is read twice.
    for index in range(len(ends)):
        at, limit = ends[index], offsets[rows[index] + 1]
        if not first <= at < last <= limit:
            first = last = at
            while last < limit:
                code, size = decode(data, last, limit)
                if not classes[code] & MARK:
                    break
                last += size
        out[index] = last


@kernel
def flag_inside_words(
    classes: Bytes,
    breaks: Ints,
    data: Bytes,
    offsets: Ints,
    rows: Ints,
    places: Ints,
    bond: int,
    out: OutFlags,
) -> None:
    for index, row in enumerate(rows):
        out[index] = inside_read_word(
            classes, breaks, data, places[index], offsets[row], offsets[row + 1], bond
        )
