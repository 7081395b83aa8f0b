"""Find URLs by twitter-text's rules, in time linear in the text.

A URL holds a point and no space, so only the stretches between spaces that hold a point are
read. `domains` and `trie` are the top-level domains, folded, as a dictionary.
"""

from textmill.kernels.characters import (
    among,
    ascii_set,
    decode,
    decode_before,
    encode,
    is_alphanumeric,
    is_ascii_letter,
    is_digit,
    peek,
    skip,
    skip_back,
)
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
from textmill.kernels.punycode import fits_label
from textmill.kernels.simd import load_word, low_bits, store_word
from textmill.kernels.trie import NO_KEY, longest_key
from textmill.kernels.twitter import (
    ALPHANUMERIC,
    FULLWIDTH_AT,
    FULLWIDTH_HASH,
    PUNCTUATION,
    ends_scheme,
    is_accent,
    is_space,
)

SCRATCH = 80
_LONGEST_DOMAIN, _LONGEST_URL, _LONGEST_SHORT_SLUG, _LONGEST_LABEL = 63, 4096, 40, 63
_POINT, _HYPHEN, _UNDERSCORE, _COLON, _SLASH, _QUESTION, _OPEN, _CLOSE, _BLANK = b".-_:/?() "
_LOWER_CASE = 0x2020_2020_2020_2020  # Digits have this bit already.
_EN_DASH = 0x2013
_TAKEN = 0xFFFF  # In place of a character that the last URL used up: none starts after it.
_BLANKS = ascii_set(" ")
_DIGITS = ascii_set("0123456789")
_ALPHANUMERIC = ascii_set(ALPHANUMERIC)
_LATIN_LABEL = ascii_set(ALPHANUMERIC + "-")
_SCHEME = ascii_set(ALPHANUMERIC + "+.-")
_NOT_BEFORE = ascii_set(ALPHANUMERIC + "@$#")
_NOT_BEFORE_BARE = ascii_set("-_./")
_NOT_AFTER_DOMAIN = ascii_set(ALPHANUMERIC + "@+-")
_PATH = ascii_set(ALPHANUMERIC + "!*';:=+,.$/%#[]-_~@|&")
_PATH_END = ascii_set(ALPHANUMERIC + "+-=_#/")
_QUERY = ascii_set(ALPHANUMERIC + "!?*'@();:&=+$/%#[]-_.,~|")
_QUERY_END = ascii_set(ALPHANUMERIC + "-_&=#/")


def _word(text: bytes) -> tuple[int, int, int]:
    """Lower-case text as `_stands_at` takes it: its bytes, the case bits of its letters, and its size."""
    case_bits = bytes(0x20 * chr(byte).isalpha() for byte in text)
    return int.from_bytes(text, "little"), int.from_bytes(case_bits, "little"), len(text)


_HTTP, _HTTPS, _PUNYCODE, _SHORTENER = map(_word, [b"http://", b"https://", b"xn--", b"t.co/"])


@helper
def _stands_at(word: tuple[int, int, int], data: Bytes, at: int, limit: int) -> bool:
    return at + word[2] <= limit and low_bits(load_word(data, at) | word[1], 8 * word[2]) == word[0]


@helper
def _is_invalid(code: int) -> bool:
    return code in (0xFFFE, 0xFEFF, 0xFFFF)


@helper
def _in_label(classes: Bytes, code: int, latin: bool) -> bool:
    """Whether a label may start and end with this. `latin` is the rule for hosts with no protocol."""
    if is_alphanumeric(code):
        return True
    if latin:
        return code == _HYPHEN or is_accent(code)
    directional = code in (0x61C, 0x200E, 0x200F) or 0x202A <= code <= 0x202E or 0x2066 <= code <= 0x2069
    return not (among(PUNCTUATION, code) or is_space(classes, code) or _is_invalid(code) or directional)


@routine
def _domain_end(
    trie: Table, domains: Bytes, folds: Codes, scratch: OutBytes, data: Bytes, start: int, limit: int
) -> int:
    """The end of the longest top-level domain at `start` that nothing continues, or 0."""
    at = skip(_ALPHANUMERIC, data, start, limit)
    if (
        0 < at - start <= 8
        and peek(data, at, limit) < 0x80
        and not among(_NOT_AFTER_DOMAIN, peek(data, at, limit))
    ):
        store_word(scratch, 0, load_word(data, start) | _LOWER_CASE)
        return (
            at if longest_key(trie, domains, domains, scratch, 0, at - start, False)[1] == at - start else 0
        )
    at, best, filled = start, 0, 0
    while at < limit and filled < _LONGEST_DOMAIN:
        code, size = decode(data, at, limit)
        word, folded_size = encode(code + folds[code])
        store_word(scratch, filled, word)
        at, filled = at + size, filled + folded_size
        following = peek(data, at, limit)
        if not among(_NOT_AFTER_DOMAIN, following):
            key, end, reach = longest_key(trie, domains, domains, scratch, 0, filled, False)
            if key != NO_KEY and end == filled:
                best = at
            if reach < filled or following < 0x80:
                break
    if not best and _stands_at(_PUNYCODE, data, start, limit):
        end = skip(_LATIN_LABEL, data, start + 4, limit)
        return end if end > start + 4 else 0
    return best


@routine
def _read_host(
    trie: Table,
    domains: Bytes,
    classes: Bytes,
    folds: Codes,
    scratch: OutBytes,
    data: Bytes,
    at: int,
    limit: int,
    barren: int,
    latin: bool,
) -> tuple[int, int, int]:
    """Walk labels joined by points. Return the longest host's end (or 0), a retry, and the walk's end.

    The label before the top-level domain takes no underscore; the retry is the first place from
    which that would not matter. Before `barren`, an earlier walk found no host past one label.
    """
    host_end = retry = 0
    while True:
        start, after_underscore = at, 0
        at = skip(_ALPHANUMERIC, data, at, limit)
        closed = at > start
        while at < limit:
            code, size = decode(data, at, limit)
            if _in_label(classes, code, latin):
                closed = True
            elif at > start and not latin and code in (_HYPHEN, _UNDERSCORE):
                closed, after_underscore = False, at + 1 if code == _UNDERSCORE else after_underscore
            else:
                break
            at += size
        if not closed or peek(data, at, limit) != _POINT:
            return host_end, retry or at, at
        at += 1
        end = _domain_end(trie, domains, folds, scratch, data, at, limit)
        if end and not after_underscore:
            host_end = end
        elif end and not retry:
            retry = after_underscore
        if (host_end or retry) and at < barren:
            return host_end, retry, barren


@helper
def _is_path_letter(code: int) -> bool:
    return is_accent(code) or 0x400 <= code <= 0x4FF


@routine
def _path_end(data: Bytes, at: int, limit: int) -> int:
    """The end of the path whose slash is at `at`. Parentheses count when full, balanced and shallow."""
    end = at = skip(_PATH_END, data, at, limit)
    depth, nested, code = 0, False, 0
    while at < limit:
        previous = code
        code, size = decode(data, at, limit)
        at += size
        if code == _OPEN:
            if depth == 2 or (depth == 1 and nested):
                break
            depth, nested = depth + 1, depth == 1
        elif code == _CLOSE:
            if depth == 0 or previous == _OPEN:
                break
            depth -= 1
        elif not (among(_PATH, code) or _is_path_letter(code) or code == _EN_DASH):
            break
        if depth == 0 and (among(_PATH_END, code) or _is_path_letter(code) or code == _CLOSE):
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


@routine
def _read_tail(data: Bytes, at: int, limit: int) -> tuple[int, bool]:
    """The end of the port, path and query after a host, and whether there is a path."""
    if peek(data, at, limit) == _COLON and is_digit(peek(data, at + 1, limit)):
        at = skip(_DIGITS, data, at + 1, limit)
    has_path = peek(data, at, limit) == _SLASH
    return _query_end(data, _path_end(data, at, limit) if has_path else at, limit), has_path


@routine
def _fits_limits(data: Bytes, start: int, host: int, host_end: int, end: int) -> bool:
    """Whether the URL and each of its labels are short enough."""
    if (
        host_end - host <= _LONGEST_LABEL
        and end - start < _LONGEST_URL // 2
        and skip(_SCHEME, data, host, host_end) == host_end
    ):
        return True
    label, plain = host, True
    for at in range(host, host_end + 1):
        if at < host_end and data[at] != _POINT:
            plain &= data[at] < 0x80
            continue
        if plain:
            fits = at - label <= _LONGEST_LABEL
        else:
            fits = not _stands_at(_PUNYCODE, data, label, at) and fits_label(data, label, at, _LONGEST_LABEL)
        if not fits:
            return False
        label, plain = at + 1, True
    length = end - start + (host - start or len("https://"))
    if length > _LONGEST_URL:
        for at in range(start, end):
            length -= data[at] & 0xC0 == 0x80
    return length <= _LONGEST_URL


@helper
def _cut_short_link(data: Bytes, host: int, end: int) -> int:
    """A t.co link ends after its slug and query. Return 0 if the slug is too long to be one."""
    slug = host + _SHORTENER[2]
    if not _stands_at(_SHORTENER, data, host, end) or not is_alphanumeric(peek(data, slug, end)):
        return end
    slug_end = skip(_ALPHANUMERIC, data, slug, end)
    return _query_end(data, slug_end, end) if slug_end - slug <= _LONGEST_SHORT_SLUG else 0


@helper
def _protocol_size(data: Bytes, at: int, limit: int) -> int:
    return _HTTP[2] * _stands_at(_HTTP, data, at, limit) + _HTTPS[2] * _stands_at(_HTTPS, data, at, limit)


@helper
def _back_to_protocol(data: Bytes, floor: int, retry: int, limit: int) -> int:
    """No host starts before the retry, but a protocol may: its letters were read as a label."""
    for at in range(max(floor, retry - len("https")), retry):
        if _protocol_size(data, at, limit):
            return at
    return retry


@kernel
def find_urls(
    trie: Table,
    domains: Bytes,
    classes: Bytes,
    folds: Codes,
    scratch: OutBytes,
    data: Bytes,
    offsets: Ints,
    points: Ints,
    hiding: bool,
    found: Found,
) -> int:
    """Record the URLs round `points`. When `hiding`, no limit applies and a host keeps all its tail.

    Returns their number, which may exceed the room in `found`; those past it are not written.
    """
    count = row = at = 0
    for point in points:
        if point < at:
            continue
        row = row_of(offsets, point, row)
        floor, limit = offsets[row], offsets[row + 1]
        at, barren, before = skip_back(_BLANKS, data, point, floor), 0, _BLANK
        while at < limit and data[at] != _BLANK:
            start = at
            host = start + _protocol_size(data, start, limit)
            if not (
                among(_NOT_BEFORE, before) or before in (FULLWIDTH_AT, FULLWIDTH_HASH) or _is_invalid(before)
            ):
                host_end, retry, barren_end = _read_host(
                    trie, domains, classes, folds, scratch, data, host, limit, barren, False
                )
                barren = max(barren, barren_end)
                if host_end:
                    at, has_path = _read_tail(data, host_end, limit)
                    if host > start:
                        end = at if hiding else _cut_short_link(data, host, at)
                        if hiding or (end and _fits_limits(data, start, host, host_end, end)):
                            count = _record_if_room(found, count, row, start, end)
                    elif not among(_NOT_BEFORE_BARE, before):
                        # With no protocol, only the Latin parts of the host are URLs.
                        while start < host_end:
                            end, _, stop = _read_host(
                                trie, domains, classes, folds, scratch, data, start, host_end, 0, True
                            )
                            url_end = at if end == host_end and (has_path or hiding) else end
                            if end and (hiding or _fits_limits(data, start, start, end, url_end)):
                                count = _record_if_room(found, count, row, start, url_end)
                            start = end or max(stop, start + decode(data, start, limit)[1])
                    before = _TAKEN
                    continue
                at = _back_to_protocol(data, start, retry, limit)
                if host == start and at > start:
                    before = decode_before(data, at, floor)[0]
                    continue
            before, size = decode(data, start, limit)
            at = start + size
    return count


@helper
def _record_if_room(found: Found, count: int, row: int, start: int, end: int) -> int:
    return record(found, count, row, start, end, 0) if count < found.shape[1] else count + 1


@kernel
def find_schemes(classes: Bytes, data: Bytes, offsets: Ints, colons: Ints, found: Found) -> int:
    """Record every `scheme://`, up to the next whitespace."""
    count = row = end = 0
    for colon in colons:
        row = row_of(offsets, colon, row)
        floor, limit = offsets[row], offsets[row + 1]
        if colon < end or not ends_scheme(data, colon, limit):
            continue
        start = at = colon
        while at > floor and among(_SCHEME, data[at - 1]):
            at -= 1
            start = at if is_ascii_letter(data[at]) else start
        if start == colon:
            continue
        end = colon
        while end < limit:
            code, size = decode(data, end, limit)
            if is_space(classes, code):
                break
            end += size
        count = record(found, count, row, start, end, 0)
    return count
