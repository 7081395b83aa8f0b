"""The kinds that are numbers with rules of their own: card, iban, us_ssn, cn_id and ip."""

import re
from functools import cache

import numpy as np

from textmill.columns import Flags, Ints
from textmill.finders.pii.rules import END, MARKUP, START, THING, Candidates, Certainty, Rule, Scan, words
from textmill.kernels.numbers import HEAD, LUHN, MOD_11, MOD_97

_GAP = r"(?:[-. ]| - |  |\r?\n)"
_CARD = (
    rf"{START}(?:\d{{12,19}}|\d{{4}}{_GAP}(?:"
    rf"\d{{4}}{_GAP}\d{{4}}(?:{_GAP}\d{{1,7}}|{_GAP}\d{{4}}{_GAP}\d{{1,3}})?"  # In fours.
    rf"|\d{{5,6}}{_GAP}\d{{4,6}}|\d{{4}}{_GAP}\d{{5,8}})"  # American Express, Diners Club and UATP.
    rf"|\d{{6}} \d{{10,13}}|\d{{8}}[- ]\d{{8}}){END}"  # UnionPay, and halves.
)
_ISSUERS = "|".join(
    [
        r"4\d{12}(?:\d{3}){0,2}",  # Visa
        r"(?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}",  # Mastercard
        r"3[47]\d{13}",  # American Express
        r"3(?:0[0-59]|[689]\d)\d{11}(?:\d\d)?",  # Diners Club
        r"35\d{14,17}|(?:1800|2131)\d{11}",  # JCB
        r"(?:6011|64[4-9]\d|65\d\d|62\d\d|81[0-7]\d|220[0-5])\d{12,15}",  # Discover, UnionPay and Mir
        r"(?:5018|5020|5038|5893|6304|6759|676[1-37])\d{8,15}|(?:5[6-8]\d\d|6390|0604)\d{8}",  # Maestro
        r"(?:5[06-8]\d\d|6\d{3}|82\d\d|8600|9860|9704|9792)\d{12}",  # Other debit cards, and national schemes
        r"(?:60\d\d|955\d)\d{15}",  # Chinese bank cards from before UnionPay
    ]
)
CARD_WORDS = (
    words(
        r"(?:credit|debit|bank)?cards?(?:number|num|no)?|ccn?|pan|visa|mastercard|amex|american express"
        r"|discover|maestro|diners|jcb|unionpay|(?:kredit)?karte(?:nnummer)?|carte|carta|tarjeta|cart[aã]o|карт[аыуе]"
    )
    + "|卡|カード|카드"
)


def _cards(found: Candidates) -> Candidates:
    return found.apart().passing(LUHN)


def _full_cards(found: Candidates) -> Candidates:
    return found.apart().with_digits(r"[2-6]\d{15}|3[47]\d{13}")


CARD = [
    Rule(_CARD, lambda found: _cards(found).with_digits(_ISSUERS).after(rf"(?:{THING})(?:\d{{4}} )?", False)),
    Rule(_CARD, lambda found: _cards(found).beside(CARD_WORDS), Certainty.NAMED),
    Rule(_CARD, lambda found: found.beside(CARD_WORDS), Certainty.DOUBTFUL),
    Rule(_CARD, lambda found: _full_cards(found).in_row_with(CARD_WORDS), Certainty.DOUBTFUL),
]


@cache
def _iban_lengths() -> Ints:
    """By a country's code, read as a number in base 36."""
    from stdnum import numdb

    lengths = np.zeros(36**2, np.int64)
    for _, country, _, facts, _ in numdb.get("iban").prefixes:
        lengths[int(country, 36)] = 4 + sum(map(int, re.findall(r"\d+", facts["bban"])))
    return lengths


def _has_its_length(found: Candidates) -> Flags:
    counts, heads = found.measures(letters=True)
    return np.asarray(_iban_lengths()[heads // 36 ** (HEAD - 2)] == counts)


def _ibans(found: Candidates) -> Candidates:
    return found.where(_has_its_length)


_IBAN = rf"{START}(?:[A-Za-z]{{2}}|[A-Z]{{2}} )\d\d(?:[- .]?[A-Za-z0-9]){{11,30}}{END}"
# With no length to go by, a group needs a digit to be told from the next word.
_NEARLY_IBAN = rf"(?i){START}[a-z]{{2}}\d\d(?:[a-z0-9]{{10,32}}|[- ]?[a-z0-9]{{4}}(?:[- ]?\d){{6,28}}){END}"
_IBAN_WORDS = words("iban|bank|account|acct|konto|compte|cuenta|conto|rekening|sepa")
IBAN = [
    Rule(_IBAN, lambda found: _ibans(found).passing(MOD_97), scan=Scan.EVERY_CODE),
    Rule(_IBAN, lambda found: _ibans(found).in_row_with(_IBAN_WORDS), Certainty.DOUBTFUL, Scan.EVERY_CODE),
    Rule(_NEARLY_IBAN, lambda found: found.beside(words("iban")), Certainty.DOUBTFUL, Scan.EVERY_CODE),
]

_SSN = rf"{START}\d{{3}}-\d\d-\d{{4}}{END}"
_SPACED_SSN = rf"{START}\d{{3}} \d\d \d{{4}}{END}"
_ANY_SSN = rf"(?<!\d)\d{{3}}{_GAP}?\d\d{_GAP}?\d{{4}}{END}"
_NEVER_ISSUED = r"(?:000|666|9\d\d)\d{6}|\d{3}00\d{4}|\d{5}0000"
SSN_WORDS = words(
    r"ssns?|ss ?#|ss no|social(?:[ _-]?sec(?:urity)?(?:number)?)?|soc\.? sec|itin|tin|tax(?:payer)?[ _-]?id"
)


def _issued(found: Candidates) -> Candidates:
    return found.apart().with_digits(_NEVER_ISSUED, False)


US_SSN = [
    Rule(_SSN, _issued),
    Rule(_SPACED_SSN, lambda found: _issued(found).apart(" ", " ")),
    Rule(_ANY_SSN, lambda found: _issued(found).beside(SSN_WORDS), Certainty.NAMED),
    Rule(_ANY_SSN, lambda found: found.apart().beside(SSN_WORDS), Certainty.DOUBTFUL),
    Rule(_SSN, lambda found: found.apart().in_row_with(SSN_WORDS), Certainty.DOUBTFUL),
]

_PROVINCE = "(?:1[1-5]|2[1-3]|3[1-7]|4[1-6]|5[0-4]|6[1-5]|71|8[1-3])"
_MONTH_AND_DAY = r"(?:0[1-9]|1[0-2])[- ]?(?:0[1-9]|[12]\d|3[01])"
_CN_ID = rf"{START}{_PROVINCE}\d{{4}}[- ]?(?:18|19|20)\d\d[- ]?{_MONTH_AND_DAY}[- ]?\d{{3}}[\dXx]{END}"
# Until 1999 a number had no century and no check digit.
_OLD_CN_ID = rf"{START}{_PROVINCE}\d{{6}}{_MONTH_AND_DAY}\d{{3}}{END}"
_ANY_CN_ID = rf"(?<!\d)\d{{6}}[- ]?\d{{4}}[- ]?\d{{4}}[- ]?\d{{3}}[\dXx]{END}"
CN_ID_WORDS = words(r"id[ _-]?(?:card|number|no)|(?:resident|national|citizen)[ _]id|identity") + (
    "|身份|身分|证件|證件|证号"
)
CN_ID = [
    Rule(_CN_ID, lambda found: found.apart().passing(MOD_11)),
    Rule(_OLD_CN_ID, lambda found: found.beside(CN_ID_WORDS), Certainty.NAMED),
    Rule(_ANY_CN_ID, lambda found: found.beside(CN_ID_WORDS), Certainty.DOUBTFUL),
]

_OCTET = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_IPV4 = rf"{_OCTET}(?:\.{_OCTET}){{3}}"
_HEX = "[0-9a-f]"
_GROUP = f"{_HEX}{{1,4}}"
# The first group tells an address from a time, a fingerprint, a slice or a name in C++.
_IPV6 = (
    rf"{_HEX}{{3,4}}(?::{_GROUP}){{5}}:(?:{_GROUP}:{_GROUP}|{_IPV4})"
    rf"|{_HEX}{{1,2}}:{_HEX}{{3,4}}(?::{_GROUP}){{6}}(?!:)"
    rf"|(?:\d{_HEX}{{3}}|f[cd]{_HEX}{{2}}|f(?:e[89ab]|f0){_HEX}|[a-f]{_HEX}?\d{_HEX}{{1,2}}|64)"
    rf"(?::{_GROUP}){{0,6}}::(?:(?:{_GROUP}:){{0,5}}(?:{_IPV4}|{_GROUP}))?"
    rf"|(?<![:\[])::1|::ffff:(?:{_IPV4}|{_GROUP}:{_GROUP})|(?:0:){{7}}1"
)
_VERSION = (
    words("v|rv|ver|versions?|build|firmware|section|chapter|clause|oid")
    + rf"(?: is)?(?:{MARKUP}|\W{{0,4}})|版本\W{{0,4}}|(?:chrome|crios|firefox|edg[a-z]?|opr|browser)/"
)
# As tcpdump writes an address and its port.
_WITH_PORT = r"\.\d{1,5}(?: > |: )"
# A report on an attack writes a point as "[.]".
_ADDRESS = rf"{START}{_OCTET}(?:(?:\.|\[\.\]){_OCTET}){{3}}{END}"
IP = [
    Rule(_ADDRESS, lambda found: found.apart(".", ".").after(_VERSION, False)),
    Rule(_ADDRESS, lambda found: found.where(lambda each: each.precede(_WITH_PORT)).after(" > |IP ")),
    Rule(rf"(?i){START}(?:{_IPV6}){END}", lambda found: found.apart("", "."), scan=Scan.NUMBER),
]
