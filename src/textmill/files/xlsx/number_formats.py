"""What a sheet shows for a number, by its format code. Names are English, and fractions are decimal."""

import operator
import re
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache

GENERAL = "General"
# The codes that a workbook does not spell out. Those that follow the reader's country are ISO 8601 here.
BUILT_IN = {
    **dict(enumerate([GENERAL, "0", "0.00", "#,##0", "#,##0.00"])),
    **dict(enumerate(["0%", "0.00%", "0.00E+00", "# ?/?", "# ??/??", "yyyy-mm-dd", "d-mmm-yy", "d-mmm"], 9)),
    **dict(enumerate(["mmm-yy", "h:mm AM/PM", "h:mm:ss AM/PM", "h:mm", "h:mm:ss", "yyyy-mm-dd hh:mm"], 17)),
    **dict.fromkeys([*range(27, 32), *range(34, 37), *range(50, 59)], "yyyy-mm-dd"),
    32: "h:mm",
    33: "h:mm:ss",
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
    **dict.fromkeys((37, 38), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40), "#,##0.00;(#,##0.00)"),
}
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|y+|m+|d+|h+|s+|(?<=s)\.0+|e[-+]|.', re.I | re.S
)
_DATE_PART = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]", re.I)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?\d*\.?\d+)\]")
_TESTS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
_PLACES = ("0", "#", "?")
_EXACT = Context(1000, ROUND_HALF_UP)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = "Monday Tuesday Wednesday Thursday Friday Saturday Sunday".split()  # noqa: SIM905
EPOCH, EPOCH_1904 = datetime(1899, 12, 30), datetime(1904, 1, 1)
_LAST_DAY = 2_957_003

Section = tuple[str, ...]


def shown(number: float, code: str, epoch: datetime) -> tuple[object, str]:
    """The cell's value and its text. If the format shows nothing, or cannot, the text is the whole number."""
    value = int(number) if number.is_integer() and abs(number) <= 2**53 else number
    text = ""
    if abs(number) < 1e15 and (plain := _plain(code)):
        rounded = Decimal(f"{number:.15g}").quantize(plain[0], ROUND_HALF_UP, _EXACT)
        text = format(rounded, plain[1])
    elif code != GENERAL and abs(number) < float("inf"):
        section, is_signed = _section(number, code)
        if not _is_moment(section):
            text = _number(abs(number), section).strip()
            text = "-" + text if is_signed and re.search("[1-9]", text) else text
        elif 0 <= number < _LAST_DAY + (EPOCH_1904 - epoch).days:
            return _moment(number, section, epoch)
    return value, text or _general(number)


@lru_cache(1024)
def _plain(code: str) -> tuple[Decimal, str] | None:
    """For the commonest codes, which Python formats five times as fast: the last place, and its own code."""
    found = re.fullmatch(r"(#,##)?(0(?:\.0+)?)", code)
    return found and (Decimal(found[2]), "z,f" if found[1] else "zf")


@lru_cache(1024)
def _sections(code: str) -> list[Section]:
    sections: list[Section] = [()]
    for token in _TOKEN.findall(code):
        sections[-1:] = [sections[-1], ()] if token == ";" else [(*sections[-1], token)]
    return [each for each in sections[:3] if "@" not in each] or [()]


@lru_cache(1024)
def _is_moment(section: Section) -> bool:
    return any(map(_DATE_PART.fullmatch, section))


def _section(number: float, code: str) -> tuple[Section, bool]:
    """The part of the code that is for this number, and whether it leaves the minus sign to us."""
    sections = _sections(code)
    if _CONDITION.search(code):
        for section in sections:
            found = _CONDITION.search("".join(section))
            if found is None or _TESTS[found[1]](number, float(found[2])):
                return section, number < 0
        return (), False
    index = 1 if number < 0 else 2 if number == 0 else 0
    return (sections[index], False) if index < len(sections) else (sections[0], number < 0)


def _general(number: float) -> str:
    """A sheet shows 15 digits at most. A whole number keeps all of its own, since it may be an id."""
    return str(int(number)) if number.is_integer() and abs(number) <= 2**53 else f"{number:.15g}".upper()


@lru_cache(1024)
def _literal(token: str) -> str:
    if token.startswith("[$"):  # A currency, and then its locale.
        return token[2:-1].partition("-")[0]
    return {'"': token[1:-1], "\\": token[1:], "_": " ", "*": "", "[": ""}.get(token[0], token)


def _number(number: float, section: Section) -> str:
    if set(section).isdisjoint(_PLACES):
        return "".join(_general(number) if token.title() == GENERAL else _literal(token) for token in section)
    if "/" in section and "?" in section:
        return _general(number)
    value = Decimal(f"{number:.15g}").scaleb(2 * section.count("%"))
    marks = [at for at, token in enumerate(section) if token in ("E+", "E-", "e+", "e-")]
    if not marks:
        return _fixed(value, section)
    mantissa, mark, rest = section[: marks[0]], section[marks[0]], section[marks[0] + 1 :]
    whole, fraction = (sum(token in _PLACES for token in side) for side in _sides(mantissa))
    power = value.adjusted() // max(whole, 1) * max(whole, 1) if value else 0
    if _rounded(value.scaleb(-power), fraction) >= 10 ** max(whole, 1):
        power += max(whole, 1)
    sign = "-" if power < 0 else mark[1].strip("-")
    return _fixed(value.scaleb(-power), mantissa) + mark[0] + sign + _fixed(Decimal(abs(power)), rest)


def _sides(section: Section) -> tuple[Section, Section]:
    point = section.index(".") if "." in section else len(section)
    return section[:point], section[point:]


def _rounded(value: Decimal, places: int) -> Decimal:
    return value.quantize(Decimal(1).scaleb(-places), context=_EXACT)


@lru_cache(1024)
def _shape(section: Section) -> tuple[Section, Section, str, str, int, bool]:
    """The tokens on each side of the point, the places among them, the scale, and whether digits are grouped.

    A comma between places groups the thousands, and one after the last divides by a thousand.
    """
    shape = "".join("0" if token in _PLACES else token if token in ".," else " " for token in section)
    left, right = _sides(tuple(token for token in section if token != ","))
    whole, fraction = ("".join(token for token in side if token in _PLACES) for side in (left, right))
    return (
        left,
        right,
        whole,
        fraction,
        -3 * sum(map(len, re.findall(r"(?<=0),++(?!0)", shape))),
        "0,0" in shape,
    )


def _fixed(value: Decimal, section: Section) -> str:
    left, right, whole_places, places, scale, is_grouped = _shape(section)
    whole, _, fraction = f"{_rounded(value.scaleb(scale), len(places)):f}".partition(".")
    whole = whole.lstrip("0").zfill(len(whole_places.lstrip("#?")))
    whole = re.sub(r"\B(?=(\d{3})+$)", ",", whole) if is_grouped else whole
    text, waiting = "", len(whole_places)
    for token in reversed(left):  # Each place takes a digit, and the first takes all that are left.
        if token in _PLACES:
            waiting -= 1
            cut = -1 - whole.endswith(",") if waiting else 0
            whole, text = whole[:cut], whole[cut:] + text
        else:
            text = _literal(token) + text
    decimals = iter(fraction.rstrip("0").ljust(len(places.rstrip("#?")), "0"))
    rest = [next(decimals, "") if token in _PLACES else _literal(token) for token in right]
    return text + whole + "".join(rest)


def _moment(number: float, section: Section, epoch: datetime) -> tuple[date | time | timedelta, str]:
    span = timedelta(milliseconds=round(number * 86_400_000))
    epoch += timedelta(epoch == EPOCH and number < 60)  # Excel has a 29 February 1900.
    tokens = [token.lower() for token in section]
    decimals = max((len(token) - 1 for token in tokens if token.startswith(".0")), default=0)
    rounded = timedelta(seconds=round(span.total_seconds() + 1e-7, decimals))
    at, seconds = epoch + rounded, int(rounded.total_seconds())
    hour = (at.hour - 1) % 12 + 1 if "am/pm" in tokens or "a/p" in tokens else at.hour
    parts = [(index, token.strip("[]")) for index, token in enumerate(tokens) if _DATE_PART.fullmatch(token)]
    kinds = " " + "".join(part[0] for _, part in parts) + " "
    texts = {"am/pm": "AP"[at.hour >= 12] + "M", "a/p": "AP"[at.hour >= 12]}
    shown = [
        f".{at.microsecond:06}"[: len(token)]
        if token.startswith(".0")
        else texts.get(token.lower(), _literal(token))
        for token in section
    ]
    has_day = False
    for position, (index, part) in enumerate(parts, 1):
        kind, width = part[0], len(part)
        if tokens[index].startswith("["):
            shown[index] = f"{seconds // {'h': 3600, 'm': 60, 's': 1}[kind]:0{width}}"
        elif kind in "hs" or (
            kind == "m" and width <= 2 and (kinds[position - 1] == "h" or kinds[position + 1] == "s")
        ):
            shown[index] = f"{ {'h': hour, 'm': at.minute, 's': at.second}[kind]:0{min(width, 2)}}"
        else:
            shown[index], has_day = _of_day(at, kind, width), True
    exact = epoch + span
    if has_day:
        is_date = "h" not in kinds and exact.time() == time()
        return exact.date() if is_date else exact, "".join(shown).strip()
    is_span = number >= 1 or any(tokens[index].startswith("[") for index, _ in parts)
    return span if is_span else exact.time(), "".join(shown).strip()


def _of_day(day: date, kind: str, width: int) -> str:
    if kind == "y":
        return f"{day.year}" if width > 2 else f"{day.year % 100:02}"
    if width <= 2:
        return f"{day.day if kind == 'd' else day.month:0{width}}"
    name = _DAYS[day.weekday()] if kind == "d" else _MONTHS[day.month - 1]
    return name[: {3: 3, 5: 1}.get(width)]
