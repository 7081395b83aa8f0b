"""The kind `phone`. All numbering plans come from the `phonenumbers` package, which loads on first use."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from textmill.columns import Flags
from textmill.finders.pii.rules import (
    END,
    FEW_WORDS,
    MARKUP,
    START,
    THING,
    Candidates,
    Certainty,
    Rule,
    Scan,
    afterword,
    words,
)
from textmill.kernels.numbers import HEAD

_GAP = "(?:[-./ ]| [-/] )"
_ENDING = rf"(?:(?i: ?x|,? ?ext(?:ension|\.|:)? ?)\d{{1,6}})?{END}"
_BRACKETED = r"[-. ]?\(\d{1,5}\)"

_PLUS = (
    rf"(?<!\d)(?:\+ ?\d(?:{_GAP}?\d){{6,15}}"
    rf"|(?:\+ ?\d{{1,3}}{_BRACKETED}|\(\+\d{{1,3}}\))(?:{_BRACKETED})?(?:{_GAP}?\d){{4,13}}){_ENDING}"
)
# Dialled abroad from most countries.
_ZEROS = rf"{START}00[- ]?[1-9]\d{{0,2}}(?:{_BRACKETED}){{0,2}}(?:{_GAP}?\d){{5,14}}{_ENDING}"
_NORTH_AMERICAN = (
    rf"(?<!\d)(?:1[-. ]?)?\(\d{{3}}\)[-. ]?\d{{3}}{_GAP}?\d{{4}}{_ENDING}"
    rf"|(?<!\d)(?:1[-. ])?\d{{3}}[-./]\d{{3}}[-.]\d{{4}}{_ENDING}"
    rf"|{START}(?:1[-. ]?)?[2-9]\d\d{_GAP}\d{{3}}{_GAP}\d{{4}}{_ENDING}"
)
_BARE_NORTH_AMERICAN = rf"{START}1?[2-9]\d\d[- ]?[2-9]\d\d[- ]?\d{{4}}{_ENDING}"
_CHINESE_MOBILE = rf"{START}(?:86[- ]?)?1[3-9]\d[-. ]?\d{{4}}[-. ]?\d{{4}}{END}"
# Any groups, for a plan to judge.
_NATIONAL = (
    rf"{START}(?:(?:\d{{1,2}} ?)?\(\d{{1,5}}(?: \d\d?)?\)|\d)"
    rf"(?:{_GAP}?\d\d|[- ]\d[- ]\d\d|\d){{3,12}}{_ENDING}"
)
# Most countries' national forms start with a zero, as few other grouped numbers do.
_LEADING_ZERO = (
    rf"{START}(?:0[1-9]\d{{8,9}}|(?:0[1-9]\d{{0,3}}{_GAP}|\(0[1-9]\d{{0,3}}\) ?)(?:\d{{5,8}}"
    rf"|\d{{2,6}}(?:(?: \d{{2,6}}){{1,3}}|(?:-\d{{2,6}}){{1,3}}|(?:\.\d{{2,6}}){{1,3}}))){_ENDING}"
)
_AREA_IN_BRACKETS = rf"{START}(?:\d ?)?\([1-9]\d\d?\) ?\d{{3,5}}(?:[- ]\d{{2,4}}){{1,2}}{_ENDING}"
_DIGITS = (
    rf"(?<!\d)(?:(?:\+?\d{{1,4}}[-. ]?)?\(\+?\d{{1,5}}(?:[- ]\d{{1,4}})?\)(?:{_GAP}?\d){{4,12}}"
    rf"|\+?\d(?:{_GAP}?\d){{6,14}}){_ENDING}"
)
# More groups after a number. Where one number ends and the next begins, spaces do not show.
_MORE_GROUPS = rf" \(?\d(?:(?:{_GAP}|\) ?| \()?\d)*{_ENDING}"

NOUNS = words(
    r"(?:tele|cell|home|work|mobile)?phones?(?:number|num|no)?|t[eé]l|tlf|tfno|ph|mob|mobile?|cell|cellular"
    r"|(?:tele)?fax|sms|gsm|whats ?app|wa\.me|viber|(?:hot|help|land)line|msisdn|pager|caller"
    r"|t[eé]l[eé](?:f|ph)oo?n[a-z]{0,7}|(?:handy|mobil|ruf|fax)(?:nummer|nr)|handy|festnetz|m[oó]vil|mobiel"
    r"|telem[oó]vel|fone|celular|cellulare|portable|puhelin(?:numero)?|тел|телефон[а-я]{0,3}|моб"
)
SIGNS = "电话|電話|手机|手機|传真|傳真|热线|座机|致电|拨打|联系|聯絡|携帯|전화|연락처|هاتف|تلفن|[☎📞📱]"
_VERBS = "call(?:s|ed|ing)?|dial(?:l?ed|l?ing)?|ring|rang|te?xt(?:s|ed|ing)?"
# To call or to reach, in German, French, Spanish, Italian, Dutch and Portuguese.
_FOREIGN_VERBS = (
    "(?:an)?rufen|erreich(?:en|bar)|kontaktieren|appele[rz]|contacte[rz]|joindre|joignable"
    "|ll[aá]m[ae](?:r|me|nos)?|cont[aá]ct[ae](?:r|me|nos)|chiama(?:re|mi|ci)?|contatta(?:re|mi|ci)"
    "|bel(?:len)?|bereik(?:en|baar)|lig(?:ue|ar)"
)
# What names the number that follows it.
_BEFORE = "|".join(
    [
        f"(?:{NOUNS}|{SIGNS}){FEW_WORDS}",
        words(_VERBS) + r"(?: (?:me|us|him|her|them|back|now|today|free|this|number|from))*\W{0,8}",
        words(rf"{_VERBS}|reach(?:ed|able)?|contact(?:ed)?|messages?|answer(?:s|ed|ing)?|available")
        + r"(?:[^0-9.!?\n]|(?:dr|mr|mrs|ms)\.)* (?:at|on|to|via)\W{1,4}",
        words(_FOREIGN_VERBS) + r"[^0-9.!?\n]* (?:unter|au|al|allo|op|para)\W{1,4}",
        words("(?:my|your|his|her|our|their|new) (?:number|no|num)") + r"(?: is)?\W{0,8}",
        words("[ck]onta[ck]t|contacto|contatto|contato|callback")
        + rf"(?:[ _-]?(?:number|nummer|num|no|info|information|details))?(?: is)?{MARKUP}\W*",
        words("office|desk|home|work|direct|[tmpf]") + r" ?:\s{0,4}",
        f"(?:{NOUNS})(?:_?[1-9]|\\.-?nr){MARKUP}[:=>|]{MARKUP}",
        r"@[-.a-z]+,? or (?:at |on )?",  # The other way to reach someone.
    ]
)
# The word also names the later numbers of a list.
_EARLIER_NUMBERS = r"(?:[-+(). 0-9]{7,}(?:[,;/、或 ]|or|and)+)*"
_AFTER = afterword(words("office|home|work|mobile|cell|fax|phone|tel"))
_LIKE_PLUS = r"\+\d{1,4}[-. (]{1,2}\d{1,5}[-. )]{1,2}\d(?:[-. ]?\d){4}"
_OTHER_NUMBER = (
    words(
        "order|invoice|account|acct|id|ref|reference|ticket|case|policy|serial|npi|mrn|code|pin|passport"
        "|licen[cs]e|routing|transaction|confirmation|model|member|patient|customer|tracking"
    )
    + rf"[ _]?(?:number|num|no|id)?(?: is)?{MARKUP}|[$€£¥] ?|(?:订单|单号|编号|账号|卡号)\w?\W{{0,3}}|{THING}"
)
# It names a phone number, though it may end as `_OTHER_NUMBER` does.
_DESCRIBED = rf"(?:{NOUNS})(?: number)? (?:associated|linked|registered|for|on|of)[^0-9.!?\n,;]* is:? "
_YEAR = r"(?:19|20)\d\d"
_DATE = rf"{_YEAR}[-./][01]?\d[-./][0-3]?\d|[0-3]?\d[-./][0-3]?\d[-./]{_YEAR}|\d\d/\d\d/\d\d"
_AMOUNT = r"\+?\d+(?: \d{3})*\.\d\d?|\+1?\d?\d\.\d{4,7}"  # Or a coordinate.
_NO_PHONE = "|".join(
    [
        rf"(?:{_DATE})(?: \d{{1,4}}(?:\.\d\d)*)?",
        rf"{_YEAR}(?:0\d|1[0-2])[0-3]\d[- ]?[0-2]\d[0-5]\d[0-5]\d|{_YEAR} ?[-/] ?{_YEAR}",
        r"\d{1,3}\.0\.\d+\.\d+",  # A browser's version.
        _AMOUNT,
    ]
)

# By the length of the country's code. Shorter numbers exist, but most such are signed amounts.
_FEWEST_DIGITS = {1: 11, 2: 8, 3: 7}
_TYPES = (
    "fixed_line",
    "mobile",
    "toll_free",
    "premium_rate",
    "shared_cost",
    "personal_number",
    "voip",
    "uan",
)


def known_regions() -> set[str]:
    import phonenumbers

    return phonenumbers.SUPPORTED_REGIONS


@cache
def _lengths(head: str) -> int:
    """A bit for each count of digits that an international number may have, given its first four."""
    import phonenumbers

    lengths = set()
    for code in (head[:1], head[:2], head[:3]):
        for region in phonenumbers.COUNTRY_CODE_TO_REGION_CODE.get(int(code), ()) if head[0] != "0" else ():
            plan: Any = phonenumbers.PhoneMetadata.metadata_for_region_or_calling_code(int(code), region)
            # People keep the zero that is dialled at home, as in "+44 (0)20".
            spare = (0, 1) if head[len(code)] == "0" else (0,)
            lengths |= {
                len(code) + each + more
                for each in plan.general_desc.possible_length
                for more in spare
                if len(code) + each >= _FEWEST_DIGITS[len(code)]
            }
    return sum(1 << length for length in lengths)


def _fits_its_country(found: Candidates, skipped: int = 0) -> Flags:
    counts, heads = found.measures()
    heads = heads // 10 ** (HEAD - skipped - 4)
    lengths = np.bincount(heads)
    for head in np.flatnonzero(lengths).tolist():
        lengths[head] = _lengths(f"{head:04}")
    return np.asarray(lengths[heads] >> counts - skipped & 1 != 0)


@cache
def _national_plan(*regions: str) -> str:
    """A pattern for the digits of these regions' numbers, as they are dialled at home."""
    import phonenumbers

    forms = []
    for region in regions:
        plan: Any = phonenumbers.PhoneMetadata.metadata_for_region(region)
        for kind in (getattr(plan, name) for name in _TYPES):
            if kind is None or not kind.example_number:
                continue
            example = phonenumbers.parse(f"+{plan.country_code}{kind.example_number}")
            written = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.NATIONAL)
            digits = phonenumbers.normalize_digits_only(written)
            prefix = f"(?:{plan.national_prefix or ''})" + "?" * (digits == kind.example_number)
            forms.append(f"{prefix}(?:{kind.national_number_pattern})")
            if not digits.endswith(kind.example_number):  # Argentina dials a prefix after the area's code.
                forms.append(rf"{(plan.national_prefix_for_parsing or '').removesuffix('?')}\d{{6,8}}")
    return "|".join(dict.fromkeys(forms))


def _is_another_number(found: Candidates) -> Flags:
    return (found.follow(_OTHER_NUMBER) & ~found.follow(_DESCRIBED)) | found.stand_under(_OTHER_NUMBER)


def _unless_another_number(found: Candidates) -> Candidates:
    return found.spelt(_NO_PHONE, False).where(_is_another_number, False)


def _in_plan(found: Candidates, regions: Sequence[str]) -> Candidates:
    return _unless_another_number(found.apart().with_digits(_national_plan(*regions)))


def _dialled_abroad(found: Candidates) -> Candidates:
    found = found.apart(".- ").where(lambda found: _fits_its_country(found, skipped=2))
    return _unless_another_number(found)


def _looks_national(found: Candidates) -> Candidates:
    return _unless_another_number(found.apart(".- ", ".-:").with_digits(r"\d{10,13}"))


def _is_named(found: Candidates) -> Flags:
    """By a word, or by a plus sign and groups."""
    by_word = found.follow(f"(?:{_BEFORE}){_EARLIER_NUMBERS}|{_DESCRIBED}") | found.precede(_AFTER)
    return by_word | found.stand_under(_BEFORE) | found.begin(_LIKE_PLUS)


def _named(found: Candidates) -> Candidates:
    found = found.spelt(_NO_PHONE, False).where(_is_named).with_digits(r"\d{7,15}")
    return found.where(_is_another_number, False)


def _rest_of_a_list(found: Candidates) -> Candidates:
    """Long enough to be a number, or after one so long that it may have taken this one's start."""
    found = found.where(lambda each: each.begin(r"(?:\D*\d){6}") | each.follow(r"(?:\d[-./ ()]{0,2}){13}"))
    return found.less(" ").spelt(_NO_PHONE, False)


def rules(regions: Sequence[str]) -> list[Rule]:
    return [
        Rule(_PLUS, lambda found: found.apart("").where(_fits_its_country).spelt(_AMOUNT, False)),
        Rule(_NORTH_AMERICAN, lambda found: found.apart().after(THING, False)),
        Rule(_CHINESE_MOBILE, lambda found: found.apart().after(THING, False)),
        Rule(_LEADING_ZERO, _looks_national, Certainty.DOUBTFUL),
        Rule(_AREA_IN_BRACKETS, _looks_national, Certainty.DOUBTFUL),
        Rule(_ZEROS, _dialled_abroad, Certainty.GUESSED),
        Rule(_BARE_NORTH_AMERICAN, lambda found: _in_plan(found, ["US", "CA"]), Certainty.GUESSED),
        *[Rule(_NATIONAL, lambda found: _in_plan(found, regions), Certainty.GUESSED)] * bool(regions),
        Rule(_DIGITS, _named, Certainty.GUESSED, Scan.NUMBER),
        Rule(_MORE_GROUPS, _rest_of_a_list, Certainty.DOUBTFUL, Scan.SEQUEL),
    ]
