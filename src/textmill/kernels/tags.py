"""Find mentions, hashtags and cashtags by twitter-text's rules.

As in its patterns, the character before a sign belongs to the attempt, and an attempt that is
rejected for what follows it is dropped whole: no sign counts until one character after `resume`.
A match's id is the size of its sign, or FREE.
"""

import string

import numpy as np

from textmill.kernels.characters import (
    ALPHABETIC,
    DECIMAL,
    UNSPACED,
    WORD,
    among,
    ascii_set,
    decode,
    decode_before,
    is_ascii_letter,
    leading,
    peek,
    skip,
    skip_back,
)
from textmill.kernels.jit import Bytes, Found, Ints, OutInts, helper, kernel, record, routine, row_of
from textmill.kernels.simd import load_word, prefetch
from textmill.kernels.twitter import (
    ALPHANUMERIC,
    FULLWIDTH_AT,
    FULLWIDTH_HASH,
    PUNCTUATION,
    ends_scheme,
    is_accent,
    is_invisible,
    is_space,
)

_AT, _HASH, _AMPERSAND, _SLASH, _HYPHEN, _POINT, _UNDERSCORE, _BLANK, _R, _T = b"@#&/-._ rt"
_URL_SIGN_OR_BLANK = ascii_set("./ ")
_NONE, _HYPHENS, _JOINERS = map(ascii_set, ["", "-", ".-@"])
# A name's word characters: ASCII, those of scripts that set spaces, any, or any and hyphens.
_ASCII, _SPACED, _ANY, _WEIBO = range(4)
_LETTERS = ascii_set(string.ascii_letters)
_NAME = ascii_set(ALPHANUMERIC + "_")
_DIGITS_AND_UNDERSCORE = ascii_set(string.digits + "_")
_SLUG = ascii_set(ALPHANUMERIC + "_-")
_NOT_BEFORE_MENTION = ascii_set(ALPHANUMERIC + "_!#$%&*@")
_NOT_BEFORE_RETWEET = ascii_set(ALPHANUMERIC + "_+~.-")
_HASHTAG_EXTRAS = np.array([ord(each) for each in "\u200c\u200d\ua67e\u05be\u05f3\u05f4～〜゛゜゠・〃་༌·"])
_LONGEST_NAME, _LONGEST_SLUG, _LONGEST_SYMBOL, _LONGEST_SUFFIX = 20, 25, 6, 2
#: The id of a tag with an ASCII sign and a space before it, which no URL can hold.
FREE = 0
_FREE_ENDS = ascii_set("".join(set(map(chr, range(128))) - set(ALPHANUMERIC + "_/@#")))
_AHEAD = 12
_TEXT_STYLE, _EMOJI_STYLE, _KEYCAP = 0xFE0E, 0xFE0F, 0x20E3


@helper
def _code_at(data: Bytes, at: int, limit: int) -> int:
    return decode(data, at, limit)[0] if at < limit else 0


@helper
def _free_tag_end(sign: int, data: Bytes, signs: Ints, index: int, floor: int, limit: int) -> int:
    """The end of a tag as most are, or 0: short, in ASCII, after a space, and clear of every exception."""
    prefetch(data, signs[min(index + _AHEAD, len(signs) - 1)])
    at = signs[index]
    end = min(at + 1 + leading(_NAME, data, at + 1), limit)
    after = load_word(data, end)
    starts_free = (data[at] == sign) & ((at == floor) | (data[max(at - 1, 0)] == _BLANK))
    ends_free = (end == limit) | (among(_FREE_ENDS, after & 0xFF) & (after >> 8 & 0xFF != _SLASH))
    return end if starts_free & ends_free & (at + 1 < end) & (end <= at + 1 + _LONGEST_NAME) else 0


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
def _name_end(classes: Bytes, data: Bytes, at: int, limit: int, scripts: int, joiners: Bytes) -> int:
    """The end of a name of any length, in which one of `joiners` may stand between two characters."""
    end = at = skip(_NAME, data, at, limit)
    may_join = among(_NAME, data[at - 1])
    while at < limit:
        code, size = decode(data, at, limit)
        at += size
        is_word = classes[code] & WORD != 0 and not (scripts == _SPACED and classes[code] & UNSPACED)
        if (is_word and (scripts != _ASCII or code < 0x80)) or (code == _HYPHEN and scripts == _WEIBO):
            end, may_join = at, True
        elif may_join and among(joiners, code):
            may_join = False
        elif not (is_invisible(code) and scripts in (_SPACED, _ANY)):
            break
    return end


@helper
def _is_host(classes: Bytes, data: Bytes, at: int, limit: int) -> bool:
    """Whether a name that holds a point stands at `at`, as in an e-mail address."""
    end = _name_end(classes, data, at, limit, _SPACED, _HYPHENS)
    return (
        peek(data, end, limit) == _POINT
        and _name_end(classes, data, end + 1, limit, _SPACED, _NONE) > end + 1
    )


@kernel
def find_mentions(
    classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, any_script: bool, dotted: bool, found: Found
) -> int:
    count = cursor = resume = 0
    for index, at in enumerate(signs):
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = offsets[row], offsets[row + 1]
        end = _free_tag_end(_AT, data, signs, index, floor, limit)
        if end and not (any_script or dotted):
            count, resume = record(found, count, row, at, end, FREE), end
            continue
        sign, sign_size = decode(data, at, limit)
        if sign not in (_AT, FULLWIDTH_AT) or at < resume or not _may_start_mention(data, at, floor, resume):
            continue
        name = at + sign_size
        if any_script or dotted:
            scripts = _WEIBO if any_script else _ASCII
            end = _name_end(classes, data, name, limit, scripts, _JOINERS if dotted else _NONE)
        else:
            end = min(name + leading(_NAME, data, name), name + _LONGEST_NAME, limit)
        if end == name:
            continue
        resume, after = end, _code_at(data, end, limit)
        if after == _SLASH and is_ascii_letter(peek(data, end + 1, limit)):  # A list, not a person.
            resume = skip(_SLUG, data, end + 1, min(limit, end + 1 + _LONGEST_SLUG))
        elif not (after in (_AT, FULLWIDTH_AT) or is_accent(after) or ends_scheme(data, end, limit)):
            count = record(found, count, row, at, end, sign_size)
    return count


@kernel
def find_mentions_to_hide(
    classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, any_script: bool, found: Found
) -> int:
    """A name is taken whole, whatever stands round it, unless it is the host of an e-mail address."""
    count = cursor = resume = 0
    for at in signs:
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = offsets[row], offsets[row + 1]
        sign, sign_size = decode(data, at, limit)
        if sign not in (_AT, FULLWIDTH_AT) or at < resume:
            continue
        name = at + sign_size
        is_attached = at > max(floor, resume) and among(_NAME, data[at - 1])
        if (
            is_attached
            and not _may_start_mention(data, at, floor, 0)
            and _is_host(classes, data, name, limit)
        ):
            continue
        scripts = _SPACED if peek(data, name, limit) < 0x80 else _ANY
        end = _name_end(classes, data, name, limit, scripts, _JOINERS)
        if any_script:
            end = max(end, _name_end(classes, data, name, limit, _WEIBO, _JOINERS))
        if end > name:
            count, resume = record(found, count, row, at, end, sign_size), end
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
def find_hashtags(classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, hiding: bool, found: Found) -> int:
    """When `hiding`, a tag may touch a word or another tag, and hold invisible characters."""
    count = cursor = resume = 0
    for index, at in enumerate(signs):
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = offsets[row], offsets[row + 1]
        end = _free_tag_end(_HASH, data, signs, index, floor, limit)
        if end and is_ascii_letter(data[at + 1]):
            count, resume = record(found, count, row, at, end, FREE), end
            continue
        sign, sign_size = decode(data, at, limit)
        first = _code_at(data, at + sign_size, limit)
        if sign not in (_HASH, FULLWIDTH_HASH) or first in (_EMOJI_STYLE, _KEYCAP):
            continue
        if at > floor:
            before = decode_before(data, at, floor)[0]
            attached = _in_hashtag(classes, before) and before not in (_TEXT_STYLE, _EMOJI_STYLE)
            if before == _AMPERSAND or (not hiding and (at <= resume or attached)):
                continue
        end = skip(_NAME, data, at + sign_size, limit)
        seen = ALPHABETIC if skip(_DIGITS_AND_UNDERSCORE, data, at + sign_size, end) < end else 0
        place = end
        while place < limit:
            code, size = decode(data, place, limit)
            place += size
            if _in_hashtag(classes, code):
                end, seen = place, seen | classes[code]
            elif not (hiding and is_invisible(code)):
                break
        if seen & ALPHABETIC:
            resume = end
            runs_on = _code_at(data, end, limit) in (_HASH, FULLWIDTH_HASH) or ends_scheme(data, end, limit)
            if hiding or not runs_on:
                count = record(found, count, row, at, end, sign_size)
    return count


@helper
def _ends_cashtag(classes: Bytes, data: Bytes, at: int, limit: int, hiding: bool) -> bool:
    code = _code_at(data, at, limit)
    if hiding:
        return not is_ascii_letter(code)
    return at == limit or is_space(classes, code) or among(PUNCTUATION, code)


@kernel
def find_cashtags(classes: Bytes, data: Bytes, offsets: Ints, signs: Ints, hiding: bool, found: Found) -> int:
    """When `hiding`, a symbol has any length, and anything may stand round it but a word before."""
    count = cursor = end = 0
    for at in signs:
        row, cursor = row_of(offsets, at, cursor)
        floor, limit = offsets[row], offsets[row + 1]
        before = decode_before(data, at, floor)[0] if at > floor else _BLANK
        if (is_ascii_letter(before) and at > end) if hiding else not is_space(classes, before):
            continue
        end = skip(_LETTERS, data, at + 1, limit if hiding else min(limit, at + 1 + _LONGEST_SYMBOL))
        if end == at + 1 or not _ends_cashtag(classes, data, end, limit, hiding):
            continue
        if peek(data, end, limit) in (_POINT, _UNDERSCORE):
            suffix_end = skip(_LETTERS, data, end + 1, min(limit, end + 1 + _LONGEST_SUFFIX))
            if suffix_end > end + 1 and _ends_cashtag(classes, data, suffix_end, limit, hiding):
                end = suffix_end
        count = record(found, count, row, at, end, 1)
    return count


@kernel
def find_suspects(data: Bytes, offsets: Ints, rows: Ints, starts: Ints, ids: Ints, suspects: OutInts) -> int:
    """List the tags that may be in a URL: those after a `.` or `/` in one word, or with a fullwidth sign."""
    count = searched = 0
    for tag in range(len(starts)):
        if ids[tag] == FREE:
            continue
        floor = max(offsets[rows[tag]], searched)
        at = skip_back(_URL_SIGN_OR_BLANK, data, starts[tag], floor)
        if (at > floor and data[at - 1] != _BLANK) or data[starts[tag]] >= 0x80:
            suspects[count] = starts[tag]
            count += 1
        searched = starts[tag]
    return count


@kernel
def drop_owned(
    url_starts: Ints, url_ends: Ints, rows: OutInts, starts: OutInts, ends: OutInts, ids: OutInts
) -> int:
    """Keep the tags whose sign is in none of the URLs, and return their number."""
    count = url = 0
    for tag, start in enumerate(starts):
        while url < len(url_ends) and url_ends[url] <= start:
            url += 1
        if url == len(url_ends) or start < url_starts[url]:
            rows[count], starts[count], ends[count], ids[count] = rows[tag], start, ends[tag], ids[tag]
            count += 1
    return count
