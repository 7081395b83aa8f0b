"""Find URLs by twitter-text's rules, in time linear in the text.

A URL holds a point or `://`, and no space, so only the stretches between spaces that hold one are read.
"""

from textmill.kernels.characters import (
    ALPHABETIC,
    DECIMAL,
    UNSPACED,
    WORD,
    among,
    ascii_set,
    decode,
    decode_before,
    is_alphanumeric,
    is_continuation,
    leading,
    peek,
    skip,
    skip_back,
    spelling,
    stands_at,
)
from textmill.kernels.hosts import Tables, address_end, domain_end, labels_fit, port_end, read_host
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
from textmill.kernels.simd import prefetch
from textmill.kernels.twitter import (
    ALPHANUMERIC,
    FULLWIDTH_AT,
    FULLWIDTH_HASH,
    is_invalid,
)

_LONGEST_URL, _LONGEST_SHORT_SLUG = 4096, 40
_POINT, _SLASH, _QUESTION, _OPEN, _CLOSE, _BLANK = b"./?() "
_AHEAD = 12
_EN_DASH, _NON_JOINER, _JOINER = 0x2013, 0x200C, 0x200D
_TAKEN = 0xFFFF  # In place of a character that the last URL used up: none starts after it.
_HTTP, _HTTPS, _SHORTENER = map(spelling, [b"http://", b"https://", b"t.co/"])
_BLANKS = ascii_set(" ")
_ALPHANUMERIC = ascii_set(ALPHANUMERIC)
_NOT_BEFORE = ascii_set(ALPHANUMERIC + "@$#")
_NOT_BEFORE_BARE = ascii_set("-_./")
_PATH = ascii_set(ALPHANUMERIC + "!*';:=+,.$/%#[]-_~@|&")
_PATH_END = ascii_set(ALPHANUMERIC + "+-=_#/")
_QUERY = ascii_set(ALPHANUMERIC + "!?*'@();:&=+$/%#[]-_.,~|")
_QUERY_END = ascii_set(ALPHANUMERIC + "-_&=#/")


@helper
def _path_end(classes: Bytes, data: Bytes, at: int, limit: int) -> int:
    """The end of the path whose slash is at `at`. Parentheses count when full, balanced and shallow."""
    end = at = skip(_PATH_END, data, at, limit)
    depth, nested, code = 0, False, 0
    while at < limit and data[at] != _BLANK:
        previous = code
        code, size = decode(data, at, limit)
        at += size
        letter = classes[code] & (WORD | UNSPACED) == WORD and classes[code] & (ALPHABETIC | DECIMAL) != 0
        if code == _OPEN:
            if depth == 2 or (depth == 1 and nested):
                break
            depth, nested = depth + 1, depth == 1
        elif code == _CLOSE:
            if depth == 0 or previous == _OPEN:
                break
            depth -= 1
        elif not (letter or among(_PATH, code) or code in (_EN_DASH, _NON_JOINER, _JOINER)):
            break
        if depth == 0 and (letter or among(_PATH_END, code) or code == _CLOSE):
            end = at
    return end


@helper
def _query_end(data: Bytes, start: int, limit: int) -> int:
    """The end of the query at `start`, or `start` if there is none."""
    if peek(data, start, limit) != _QUESTION:
        return start
    end = skip(_QUERY, data, start, limit)
    while end > start and not among(_QUERY_END, data[end - 1]):
        end -= 1
    return end


@helper
def _read_tail(classes: Bytes, data: Bytes, at: int, limit: int) -> tuple[int, bool]:
    """The end of the port, path and query after a host, and whether there is a path."""
    at = port_end(data, at, limit)
    has_path = peek(data, at, limit) == _SLASH
    return _query_end(data, _path_end(classes, data, at, limit) if has_path else at, limit), has_path


@helper
def _fits_limits(data: Bytes, start: int, host: int, host_end: int, end: int) -> bool:
    length = end - start + (host - start or _HTTPS[2])
    if length > _LONGEST_URL:
        for at in range(start, end):
            length -= is_continuation(data[at])
    return length <= _LONGEST_URL and labels_fit(data, host, host_end)


@helper
def _cut_short_link(data: Bytes, host: int, end: int) -> int:
    """A t.co link ends after its slug and query. Return 0 if the slug is too long to be one."""
    slug = host + _SHORTENER[2]
    if not stands_at(_SHORTENER, data, host, end) or not is_alphanumeric(peek(data, slug, end)):
        return end
    slug_end = skip(_ALPHANUMERIC, data, slug, end)
    return _query_end(data, slug_end, end) if slug_end - slug <= _LONGEST_SHORT_SLUG else 0


@helper
def _protocol_size(data: Bytes, at: int, limit: int) -> int:
    return _HTTP[2] * stands_at(_HTTP, data, at, limit) + _HTTPS[2] * stands_at(_HTTPS, data, at, limit)


@helper
def _may_follow(before: int) -> bool:
    return not (among(_NOT_BEFORE, before) or before in (FULLWIDTH_AT, FULLWIDTH_HASH) or is_invalid(before))


@helper
def _next_start(data: Bytes, start: int, retry: int, limit: int) -> int:
    """Where to try after `start`. No host starts before the retry, but a protocol may: it read as a label."""
    following = start + decode(data, start, limit)[1]
    for at in range(max(following, retry - len("https")), retry):
        if _protocol_size(data, at, limit):
            return at
    return max(following, retry)


@helper
def _record_if_room(found: Found, count: int, row: int, start: int, end: int) -> int:
    return record(found, count, row, start, end, 0) if count < found.shape[1] else count + 1


@routine
def _record_bare(
    tables: Tables,
    data: Bytes,
    at: int,
    host_end: int,
    tail_end: int,
    found: Found,
    count: int,
    row: int,
) -> int:
    """With no protocol, each Latin part of a host is a URL. One that ends the host takes the tail."""
    while at < host_end:
        part_end, _, stop = read_host(tables, data, at, host_end, 0, True)
        end = tail_end if part_end == host_end else part_end
        if part_end and _fits_limits(data, at, at, part_end, end):
            count = _record_if_room(found, count, row, at, end)
        at = part_end or max(stop, at + decode(data, at, host_end)[1])
    return count


@helper
def _plain_url_end(data: Bytes, start: int, point: int, host_end: int, limit: int) -> int:
    """The end of a stretch that is one short link, as most are, or 0: a protocol, two labels and a slug."""
    host = start + _protocol_size(data, start, limit)
    if not (start < host < point == host + leading(_ALPHANUMERIC, data, host) and host < host_end):
        return 0
    end = min(host_end + 1 + leading(_ALPHANUMERIC, data, host_end + 1), limit)
    is_whole = peek(data, host_end, limit) == _SLASH and (end == limit) | (peek(data, end, limit) == _BLANK)
    return end if is_whole and end - host <= _LONGEST_SHORT_SLUG else 0


@routine
def _record_stretch(
    tables: Tables, data: Bytes, at: int, limit: int, found: Found, count: int, row: int
) -> tuple[int, int]:
    """Record the URLs from `at` to the next space. Return the new count, and where the stretch ends."""
    barren, before = 0, _BLANK
    while at < limit and data[at] != _BLANK:
        start, host, host_end, retry = at, at + _protocol_size(data, at, limit), 0, 0
        if _may_follow(before):
            host_end, retry, walk_end = read_host(tables, data, host, limit, barren, False)
            barren = max(barren, walk_end)
            if host > start and not host_end:
                host_end = address_end(data, host, limit)
        if not host_end:
            at = _next_start(data, start, retry if host == start else 0, limit)
            before = decode_before(data, at, start)[0]
            continue
        at, has_path = _read_tail(tables.classes, data, host_end, limit)
        if host > start:
            end = _cut_short_link(data, host, at)
            if end and _fits_limits(data, start, host, host_end, end):
                count = _record_if_room(found, count, row, start, end)
        elif not among(_NOT_BEFORE_BARE, before):
            tail_end = at if has_path else host_end
            count = _record_bare(tables, data, start, host_end, tail_end, found, count, row)
        before = _TAKEN
    return count, at


@kernel
def find_urls(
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
    """Record the URLs round `places`.

    Returns their number, which may exceed the room in `found`; those past it are not written.
    """
    tables = Tables(trie, domains, classes, folds, scratch)
    count = cursor = done = 0
    for index, place in enumerate(places):
        prefetch(data, places[min(index + _AHEAD, len(places) - 1)] - _HTTPS[2])
        if place < done:
            continue
        row, cursor = row_of(offsets, place, cursor)
        limit = offsets[row + 1]
        host_end = domain_end(tables, data, place + 1, limit) if data[place] == _POINT else -1
        if not host_end:  # If the stretch holds a URL, a later place will say so.
            continue
        start = skip_back(_BLANKS, data, place, offsets[row])
        done = _plain_url_end(data, start, place, host_end, limit)
        if done:
            count = _record_if_room(found, count, row, start, done)
        else:
            count, done = _record_stretch(tables, data, start, limit, found, count, row)
    return count
