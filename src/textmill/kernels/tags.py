"""Find mentions, hashtags and cashtags by twitter-text's rules.

As in its patterns, the character before a sign belongs to the attempt, and an attempt that is
rejected for what follows it is dropped whole: no sign counts until one character after `resume`.
A match's id is the size of its sign.
"""

import string

import numpy as np

from textmill.kernels.characters import (
    ALPHABETIC,
    DECIMAL,
    WORD,
    among,
    ascii_set,
    decode,
    decode_before,
    is_ascii_letter,
    peek,
    skip,
    skip_back,
)
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, helper, kernel, record, routine, row_of
from textmill.kernels.twitter import (
    ALPHANUMERIC,
    FULLWIDTH_AT,
    FULLWIDTH_HASH,
    PUNCTUATION,
    ends_scheme,
    is_accent,
    is_space,
)

_AT, _HASH, _AMPERSAND, _SLASH, _HYPHEN, _POINT, _UNDERSCORE, _R, _T = b"@#&/-._rt"
_POINT_OR_BLANK = ascii_set(". ")
_LETTERS = ascii_set(string.ascii_letters)
_NAME = ascii_set(ALPHANUMERIC + "_")
_DIGITS_AND_UNDERSCORE = ascii_set(string.digits + "_")
_SLUG = ascii_set(ALPHANUMERIC + "_-")
_NOT_BEFORE_MENTION = ascii_set(ALPHANUMERIC + "_!#$%&*@")
_NOT_BEFORE_RETWEET = ascii_set(ALPHANUMERIC + "_+~.-")
_HASHTAG_EXTRAS = np.array([ord(each) for each in "\u200c\u200d\ua67e\u05be\u05f3\u05f4～〜゛゜゠・〃་༌·"])
_LONGEST_NAME, _LONGEST_SLUG, _LONGEST_SYMBOL, _LONGEST_SUFFIX = 20, 25, 6, 2
_TEXT_STYLE, _EMOJI_STYLE, _KEYCAP = 0xFE0E, 0xFE0F, 0x20E3


@helper
def _code_at(data: Bytes, at: int, limit: int) -> int:
    return decode(data, at, limit)[0] if at < limit else 0


@helper
def _may_start_mention(data: Bytes, at: int, floor: int, resume: int) -> bool:
    if at == floor:
        return True
    before = decode_before(data, at, floor)[0]
    if not among(_NOT_BEFORE_MENTION, before):
        return at > resume and before != FULLWIDTH_AT
    if at - 2 < floor or before | 0x20 != _T or data[at - 2] | 0x20 != _R:
        return False
    return at - 2 == floor or (at - 2 > resume and not among(_NOT_BEFORE_RETWEET, data[at - 3]))


@routine
def _skip_wide_name(classes: Bytes, data: Bytes, at: int, limit: int, any_script: bool) -> int:
    """Pass a name of any length: of any word characters and hyphens, or else of Latin ones."""
    while at < limit:
        code, size = decode(data, at, limit)
        if not (
            classes[code] & WORD != 0 or code == _HYPHEN
            if any_script
            else among(_NAME, code) or is_accent(code)
        ):
            break
        at += size
    return at


@kernel
def find_mentions(
    classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, any_script: bool, hiding: bool, found: Found
) -> int:
    """When `hiding`, a name is taken whole whatever follows it, and so is one that touches it."""
    count = cursor = resume = 0
    for at in signs:
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = offsets[row], offsets[row + 1]
        sign, sign_size = decode(data, at, limit)
        if sign not in (_AT, FULLWIDTH_AT):
            continue
        if not ((hiding and at == resume) or _may_start_mention(data, at, floor, resume)):
            continue
        name = at + sign_size
        if any_script or hiding:
            end = _skip_wide_name(classes, data, name, limit, any_script)
        else:
            end = skip(_NAME, data, name, min(limit, name + _LONGEST_NAME))
        if end == name:
            continue
        resume, after = end, _code_at(data, end, limit)
        if not hiding:
            if after == _SLASH and is_ascii_letter(peek(data, end + 1, limit)):  # A list, not a person.
                resume = skip(_SLUG, data, end + 1, min(limit, end + 1 + _LONGEST_SLUG))
                continue
            if after in (_AT, FULLWIDTH_AT) or is_accent(after) or ends_scheme(data, end, limit):
                continue
        count = record(found, count, row, at, end, sign_size)
    return count


@helper
def _in_hashtag(classes: Bytes, code: int) -> bool:
    if classes[code] & (ALPHABETIC | DECIMAL) or code == _UNDERSCORE:
        return True
    if code >= 0x80:
        for extra in _HASHTAG_EXTRAS:
            if code == extra:
                return True
    return False


@kernel
def find_hashtags(classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, found: Found) -> int:
    count = cursor = resume = 0
    for at in signs:
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = offsets[row], offsets[row + 1]
        sign, sign_size = decode(data, at, limit)
        if sign not in (_HASH, FULLWIDTH_HASH) or _code_at(data, at + sign_size, limit) in (
            _EMOJI_STYLE,
            _KEYCAP,
        ):
            continue
        if at > floor:
            before = decode_before(data, at, floor)[0]
            attached = _in_hashtag(classes, before) and before not in (_TEXT_STYLE, _EMOJI_STYLE)
            if at <= resume or attached or before == _AMPERSAND:
                continue
        end = skip(_NAME, data, at + sign_size, limit)
        seen = ALPHABETIC if skip(_DIGITS_AND_UNDERSCORE, data, at + sign_size, end) < end else 0
        while end < limit:
            code, size = decode(data, end, limit)
            if not _in_hashtag(classes, code):
                break
            end, seen = end + size, seen | classes[code]
        if seen & ALPHABETIC:
            resume = end
            if _code_at(data, end, limit) not in (_HASH, FULLWIDTH_HASH) and not ends_scheme(
                data, end, limit
            ):
                count = record(found, count, row, at, end, sign_size)
    return count


@helper
def _ends_cashtag(classes: Bytes, data: Bytes, at: int, limit: int) -> bool:
    code = _code_at(data, at, limit)
    return at == limit or is_space(classes, code) or among(PUNCTUATION, code)


@kernel
def find_cashtags(classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, found: Found) -> int:
    count = cursor = 0
    for at in signs:
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = offsets[row], offsets[row + 1]
        if at > floor and not is_space(classes, decode_before(data, at, floor)[0]):
            continue
        end = skip(_LETTERS, data, at + 1, min(limit, at + 1 + _LONGEST_SYMBOL))
        if end == at + 1 or not _ends_cashtag(classes, data, end, limit):
            continue
        if peek(data, end, limit) in (_POINT, _UNDERSCORE):
            suffix_end = skip(_LETTERS, data, end + 1, min(limit, end + 1 + _LONGEST_SUFFIX))
            if suffix_end > end + 1 and _ends_cashtag(classes, data, suffix_end, limit):
                end = suffix_end
        count = record(found, count, row, at, end, 1)
    return count


@kernel
def find_suspects(data: Bytes, offsets: Ints, rows: Ints, starts: Ints, suspects: OutInts) -> int:
    """List the tags that may be in a URL: those after a point in one word, or with a fullwidth sign."""
    count = searched = 0
    for tag in range(len(starts)):
        floor = max(offsets[rows[tag]], searched)
        at = skip_back(_POINT_OR_BLANK, data, starts[tag], floor)
        if (at > floor and data[at - 1] == _POINT) or data[starts[tag]] >= 0x80:
            suspects[count] = starts[tag]
            count += 1
        searched = starts[tag]
    return count
