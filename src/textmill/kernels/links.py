"""Find URLs to hide: all that a reader would take for one, and so more than `urls` finds."""

import string

from textmill.kernels.characters import (
    UNSPACED,
    WORD,
    among,
    ascii_set,
    decode,
    decode_before,
    is_ascii_letter,
    peek,
    skip,
    spelling,
    stands_at,
)
from textmill.kernels.hosts import Tables, address_end, domain_end, port_end
from textmill.kernels.jit import (
    Bytes,
    Codes,
    Found,
    Ints,
    OutBytes,
    Table,
    helper,
    kernel,
    record,
    routine,
    row_of,
)
from textmill.kernels.twitter import ALPHANUMERIC, ends_scheme, is_invisible, is_space

_POINT, _HYPHEN, _AT, _SLASH = b".-@/"
_WWW = spelling(b"www.")
_SCHEME = ascii_set(ALPHANUMERIC + "+.-")
_USER = ascii_set(ALPHANUMERIC + "+.-_:%@")
_PLAIN_HOST = ascii_set(ALPHANUMERIC + "-_.")
_PLAIN = ascii_set(string.ascii_letters + string.digits + "/=&%#+-_~@$")
_STARTS_TAIL = ascii_set("/?#")
_STOPS = ascii_set('"<>\\')
_OPENING, _CLOSING = ascii_set("([{"), ascii_set(")]}")
_TRAILING = ascii_set(".,;:!?'*`([{")
_OTHER_TRAILING = tuple(map(ord, "…‘’«»‹›„–—،؛؟।"))
_LEFT_QUOTE, _RIGHT_QUOTE = 0x201C, 0x201D


@helper
def _stops_link(classes: Bytes, code: int) -> bool:
    is_wide = 0x3000 <= code <= 0x303F or 0xFE10 <= code <= 0xFE6F or 0xFF00 <= code <= 0xFF65
    if is_wide or code in (_LEFT_QUOTE, _RIGHT_QUOTE):
        return not classes[code] & WORD
    return among(_STOPS, code) or is_space(classes, code) or code < 0x20


@routine
def _tail_end(classes: Bytes, data: Bytes, at: int, limit: int) -> int:
    """Where a URL that goes on at `at` ends, less punctuation and brackets that it never opened."""
    end = at = skip(_PLAIN, data, at, limit)
    depth = 0
    while at < limit:
        code, size = decode(data, at, limit)
        if _stops_link(classes, code):
            break
        at += size
        if among(_CLOSING, code):
            end, depth = at if depth else end, max(depth - 1, 0)
        elif not among(_TRAILING, code) and code not in _OTHER_TRAILING:
            end = at
        depth += among(_OPENING, code)
    return end


@helper
def _scheme_start(data: Bytes, at: int, floor: int) -> int:
    start = at
    while at > floor and among(_SCHEME, data[at - 1]):
        at -= 1
        start = at if is_ascii_letter(data[at]) else start
    return start


@routine
def _label_start(classes: Bytes, data: Bytes, at: int, floor: int, unspaced: int) -> int:
    """Where the label that ends at `at` starts. `unspaced` is that flag as its characters have it."""
    start = at
    while at > floor:
        code, size = decode_before(data, at, floor)
        at -= size
        if classes[code] & (WORD | UNSPACED) == WORD | unspaced or code == _HYPHEN:
            start = at
        elif not is_invisible(code):
            break
    return start


@helper
def _read_labels(tables: Tables, data: Bytes, at: int, limit: int, every: bool) -> tuple[int, int]:
    """From the point at `at`: where the last top-level domain ends (or 0), and where the labels do.

    Unless `every`, one label is read.
    """
    host_end, end, first = 0, at, at
    while at < limit:
        code, size = decode(data, at, limit)
        if code == _POINT and (at == first or (every and data[at - 1] != _POINT)):
            host_end = max(host_end, domain_end(tables, data, at + 1, limit))
        elif tables.classes[code] & (WORD | UNSPACED) == WORD or code == _HYPHEN:
            end = at + size
        elif not is_invisible(code):
            break
        at += size
    return host_end, end


@helper
def _read_bare(tables: Tables, data: Bytes, point: int, floor: int, limit: int) -> tuple[int, int, int]:
    """The start and end (or 0) of the URL with no scheme whose first point this is, and where its labels end.

    With no path, these are something else: an IP address, an e-mail address, and a word of a script
    that sets no spaces before `.net` or the like.
    """
    start = _label_start(tables.classes, data, point, floor, 0)
    host_end, labels_end = _read_labels(tables, data, point, limit, start < point)
    if stands_at(_WWW, data, start, labels_end) and start + _WWW[2] < labels_end:
        host_end = max(host_end, labels_end)
    has_user = (
        start > floor and data[start - 1] == _AT and skip(_PLAIN_HOST, data, start, host_end) == host_end
    )
    needs_path = not host_end or has_user or start == point
    host_end = host_end or address_end(data, start, limit)
    end = port_end(data, host_end, limit) if host_end else 0
    if not end or (needs_path and peek(data, end, limit) != _SLASH):
        return start, 0, labels_end if start < point else point
    if start == point:
        start = _label_start(tables.classes, data, point, floor, UNSPACED)
    while has_user and start > floor and among(_USER, data[start - 1]):
        start -= 1
    if among(_STARTS_TAIL, peek(data, end, limit)) or ends_scheme(data, end, limit):
        end = _tail_end(tables.classes, data, end, limit)
    return start, end, labels_end


@kernel
def find_links(
    trie: Table,
    domains: Bytes,
    classes: Bytes,
    folds: Codes,
    scratch: OutBytes,
    data: Bytes,
    offsets: Ints,
    places: Ints,
    found: Found,
) -> int:
    """Record every `scheme://` and every host, each with its tail. `places` are those of `.` and `://`."""
    tables = Tables(trie, domains, classes, folds, scratch)
    count = cursor = done = searched = 0
    for place in places:
        if place < max(done, searched):
            continue
        row, cursor = row_of(offsets, place, cursor)
        floor, limit = max(offsets[row], done), offsets[row + 1]
        if ends_scheme(data, place, limit):
            start = _scheme_start(data, place, floor)
            end = _tail_end(classes, data, place + 1, limit) if start < place else 0
        elif peek(data, place + 1, limit) > 0x20:
            start, end, searched = _read_bare(tables, data, place, floor, limit)
        else:
            continue
        if end:
            count, done = record(found, count, row, start, end, 0), end
    return count
