"""Read the host of a URL: labels joined by points, ending in a top-level domain; or an address."""

import string
from typing import NamedTuple

from textmill.kernels.characters import (
    among,
    ascii_set,
    decode,
    encode,
    is_alphanumeric,
    is_digit,
    peek,
    skip,
    spelling,
    stands_at,
)
from textmill.kernels.jit import Bytes, Codes, OutBytes, Table, helper, routine
from textmill.kernels.punycode import fits_label
from textmill.kernels.simd import load_word, store_word
from textmill.kernels.trie import longest_key
from textmill.kernels.twitter import ALPHANUMERIC, PUNCTUATION, is_accent, is_invalid, is_space

SCRATCH = 80
_LONGEST_LABEL = 63
_POINT, _HYPHEN, _UNDERSCORE, _COLON, _OPEN, _CLOSE = b".-_:[]"
_LOWER_CASE = 0x2020_2020_2020_2020  # Digits have this bit already.
_PUNYCODE, _LOCAL, _HOST = map(spelling, [b"xn--", b"local", b"host"])
_DIGITS = ascii_set(string.digits)
_IPV6 = ascii_set(string.hexdigits + ":.")
_LONGEST_IPV6 = 45
_ALPHANUMERIC = ascii_set(ALPHANUMERIC)
_PLAIN_LABEL = ascii_set(ALPHANUMERIC + "-")
_PLAIN_HOST = ascii_set(ALPHANUMERIC + "-.")
_NOT_AFTER_DOMAIN = ascii_set(ALPHANUMERIC + "@+-")


class Tables(NamedTuple):
    #: With `domains`, the top-level domains as a dictionary, folded.
    trie: Table
    domains: Bytes
    classes: Bytes
    folds: Codes
    scratch: OutBytes


@helper
def _in_label(classes: Bytes, code: int, latin: bool) -> bool:
    """Whether a label may start and end with this."""
    if is_alphanumeric(code):
        return True
    if latin:
        return code == _HYPHEN or is_accent(code)
    directional = code in (0x61C, 0x200E, 0x200F) or 0x202A <= code <= 0x202E or 0x2066 <= code <= 0x2069
    return not (among(PUNCTUATION, code) or is_space(classes, code) or is_invalid(code) or directional)


@helper
def _is_domain(tables: Tables, size: int) -> bool:
    """Whether the first bytes of the scratch space are one."""
    return longest_key(tables.trie, tables.domains, tables.domains, tables.scratch, 0, size, False)[1] == size


@routine
def _any_domain_end(tables: Tables, data: Bytes, start: int, limit: int) -> int:
    at, best, filled = start, 0, 0
    while at < limit and filled < _LONGEST_LABEL:
        code, size = decode(data, at, limit)
        word, folded_size = encode(code + tables.folds[code])
        store_word(tables.scratch, filled, word)
        at, filled = at + size, filled + folded_size
        following = peek(data, at, limit)
        if not among(_NOT_AFTER_DOMAIN, following):
            best = at if _is_domain(tables, filled) else best
            if following < 0x80:
                break
    if not best and stands_at(_PUNYCODE, data, start, limit):
        end = skip(_PLAIN_LABEL, data, start + _PUNYCODE[2], limit)
        return end if end > start + _PUNYCODE[2] else 0
    return best


@routine
def domain_end(tables: Tables, data: Bytes, start: int, limit: int) -> int:
    """The end of the longest top-level domain at `start` that nothing continues, or 0."""
    end = skip(_ALPHANUMERIC, data, start, limit)
    following = peek(data, end, limit)
    if end - start > 8 or following >= 0x80 or following == _HYPHEN:
        return _any_domain_end(tables, data, start, limit)
    store_word(tables.scratch, 0, load_word(data, start) | _LOWER_CASE)
    return (
        end
        if end > start and not among(_NOT_AFTER_DOMAIN, following) and _is_domain(tables, end - start)
        else 0
    )


@helper
def read_host(
    tables: Tables, data: Bytes, at: int, limit: int, barren: int, latin: bool
) -> tuple[int, int, int]:
    """Walk labels. Return the longest host's end (or 0), a place to retry from, and the walk's end.

    `latin` is the narrower rule for URLs with no protocol. The label before the top-level domain
    takes no underscore; the retry is the first place from which that would not matter. Up to
    `barren`, an earlier walk has shown that no host goes past its first chance to end.
    """
    host_end = retry = 0
    while True:
        start, after_underscore = at, 0
        at = skip(_ALPHANUMERIC, data, at, limit)
        closed = at > start
        while at < limit and data[at] != _POINT:
            code, size = decode(data, at, limit)
            if _in_label(tables.classes, code, latin):
                closed = True
            elif at > start and not latin and code in (_HYPHEN, _UNDERSCORE):
                closed, after_underscore = False, at + 1 if code == _UNDERSCORE else after_underscore
            else:
                break
            at += size
        if not closed or peek(data, at, limit) != _POINT:
            return host_end, retry or at, at
        at += 1
        end = domain_end(tables, data, at, limit)
        if end and not after_underscore:
            host_end = end
        elif end and not retry:
            retry = after_underscore
        if (host_end or retry) and at < barren:
            return host_end, retry, barren


@helper
def _ipv4_end(data: Bytes, at: int, limit: int) -> int:
    for part in range(4):
        start, number = at, 0
        while is_digit(peek(data, at, limit)) and at - start < 3:
            number, at = 10 * number + (data[at] & 15), at + 1
        if at == start or number > 255 or (part < 3 and peek(data, at, limit) != _POINT):
            return 0
        at += 1
    return at - 1


@routine
def address_end(data: Bytes, at: int, limit: int) -> int:
    """The end of the IP address or `localhost` at `at` that nothing continues, or 0."""
    if peek(data, at, limit) == _OPEN:
        close = skip(_IPV6, data, at + 1, min(limit, at + 1 + _LONGEST_IPV6))
        colons = 0
        for place in range(at, close):
            colons += data[place] == _COLON
        return close + 1 if colons >= 2 and peek(data, close, limit) == _CLOSE else 0
    is_local = stands_at(_LOCAL, data, at, limit) and stands_at(_HOST, data, at + _LOCAL[2], limit)
    end = at + _LOCAL[2] + _HOST[2] if is_local else _ipv4_end(data, at, limit)
    following = peek(data, end, limit)
    has_label = following in (_POINT, _UNDERSCORE) and is_alphanumeric(peek(data, end + 1, limit))
    return 0 if has_label or among(_NOT_AFTER_DOMAIN, following) else end


@helper
def port_end(data: Bytes, at: int, limit: int) -> int:
    """The end of the port after a host, or `at` if there is none."""
    has_port = peek(data, at, limit) == _COLON and is_digit(peek(data, at + 1, limit))
    return skip(_DIGITS, data, at + 1, limit) if has_port else at


@routine
def _each_label_fits(data: Bytes, host: int, end: int) -> bool:
    label, plain = host, True
    for at in range(host, end + 1):
        if at < end and data[at] != _POINT:
            plain &= data[at] < 0x80
            continue
        if plain:
            fits = at - label <= _LONGEST_LABEL
        else:
            fits = not stands_at(_PUNYCODE, data, label, at) and fits_label(data, label, at, _LONGEST_LABEL)
        if not fits:
            return False
        label, plain = at + 1, True
    return True


@helper
def labels_fit(data: Bytes, host: int, end: int) -> bool:
    """Whether every label is short enough once it is in Punycode."""
    short = end - host <= _LONGEST_LABEL and skip(_PLAIN_HOST, data, host, end) == end
    return short or _each_label_fits(data, host, end)
