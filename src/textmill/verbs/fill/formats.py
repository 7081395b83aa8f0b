"""Python's format specifications: which fit a type, and applying one to a column."""

import datetime as dt
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from textmill.columns import Strings, arrays, is_text
from textmill.columns.formatting import PERIOD, TEXT, as_text, extension_name, from_pandas
from textmill.errors import Option, RowError, UsageError

_STANDARD = r"(?s)(.?[<>=^])?[-+ ]?z?#?(0)?\d*[,_]?(?:\.\d*[,_]?)?[b-gnosxE-GX%]?"
_DIRECTIVE = r"%[-_0^#:]*+(\d*+)[A-Za-z]"
# How Java, Spark and spreadsheets write dates, and Python's spelling of each part.
_OTHER_SPELLINGS = {
    "yyyy": "%Y",
    "YYYY": "%Y",
    "yy": "%y",
    "YY": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "mmmm": "%B",
    "mmm": "%b",
    "mm": "%m",
    "dddd": "%A",
    "ddd": "%a",
    "dd": "%d",
    "DD": "%d",
    "d": "%d",
    "EEEE": "%A",
    "EEE": "%a",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "XXX": "%z",
    "Z": "%z",
    "z": "%Z",
}
_OTHER_PART = "|".join(sorted(_OTHER_SPELLINGS, key=len, reverse=True))
_OTHER_DATE = r"yy|YY|MM|dd|DD|HH|hh"
_OFFSET = r"(?:GMT|UTC?)?(?:([-+])(\d\d?):?(\d\d)?)?|Z"


def is_format(specification: str) -> bool:
    """Whether this is meant as a format, as what follows a colon in CSS or JSON is not."""
    return bool(re.fullmatch(_STANDARD, specification) or _is_for_dates(specification))


def _is_for_dates(specification: str) -> bool:
    if re.search(_DIRECTIVE, specification):
        return True
    letters = re.findall(
        "[A-SU-Za-z]", re.sub(_OTHER_PART, "", specification)
    )  # A T may part date from time.
    return bool(re.search(_OTHER_DATE, specification)) and not letters


def width(specification: str) -> int:
    """The greatest width or precision that a format asks for."""
    is_standard = re.fullmatch(_STANDARD, specification)
    numbers = re.findall(r"\d+", specification) if is_standard else re.findall(_DIRECTIVE, specification)
    return max((int(digits.lstrip("0")[:18] or 0) for digits in numbers), default=0)


def zone_named(name: str) -> dt.tzinfo:
    """An IANA zone, or an offset in any of the spellings that Spark takes."""
    if name and (offset := re.fullmatch(_OFFSET, name)):
        name = f"{offset[1] or '+'}{offset[2] or '':0>2}:{offset[3] or '00'}"
    with suppress(ValueError, LookupError, OSError, pa.ArrowException):
        if zone := pa.scalar(0, pa.timestamp("s", name)).as_py().tzinfo:
            assert isinstance(zone, dt.tzinfo)
            return zone
    raise UsageError(
        f"There is no time zone {name!r}. Name one as in ", Option("timezone", "Europe/Paris"), "."
    )


class Format(NamedTuple):
    specification: str
    #: The column or field that it is for.
    name: str
    #: For instants; None leaves each in its own.
    zone: str | None
    #: Whether text is read as the number or date that the format is for.
    reads_text: bool

    def misfit(self, kind: pa.DataType) -> str | None:
        """Why the format cannot serve this type, if it cannot."""
        specification, plain = self.specification, arrays.widened(arrays.value_type(kind))
        if pa.types.is_null(plain):
            return None
        is_read = is_text(plain) and self.reads_text
        holds_dates = extension_name(kind) == PERIOD or (
            pa.types.is_temporal(plain) and not pa.types.is_duration(plain)
        )
        if (holds_dates or (is_read and _is_for_dates(specification))) and "%" not in specification:
            return (
                f"The date format {specification!r} for {self.name!r} has no %, so it shows no date. "
                f"In Python's spelling, write {_in_python(specification)!r}."
            )
        with suppress(ValueError, TypeError, pa.ArrowException):
            if is_read:
                samples: list[object] = [dt.date.min] if _is_for_dates(specification) else ["", 0, 0.0]
            elif extension_name(kind).startswith("pandas."):
                samples = [dt.date.min if holds_dates else ""]
            else:
                zeros = [None, *(pa.py_buffer(bytes(64)) for _ in range(plain.num_buffers - 1))]
                samples = (
                    [] if pa.types.is_nested(plain) else pa.Array.from_buffers(plain, 1, zeros).to_pylist()
                )
            if any(_suits(sample, specification) for sample in samples):
                return None
        return f"The format {specification!r} does not fit the column {self.name!r}, which holds {kind}."

    def apply(self, array: pa.Array) -> Strings:
        """Python's `format`, called once for each distinct value."""
        array = self._plain(array)
        is_period = extension_name(array.type) == PERIOD
        encoded = (array.storage if is_period else array).dictionary_encode()
        read, needed = self._reader() if is_text(array.type) and self.reads_text else (None, "")
        texts: list[str | None] = []
        try:
            if is_period:
                periods = from_pandas(pa.ExtensionArray.from_storage(array.type, encoded.dictionary))
                texts += (period.strftime(self.specification) for period in periods)
            else:
                for value in _in_order(encoded.dictionary):
                    value = value if read is None else read(value.strip()) if value.strip() else None
                    texts.append(None if value is None else format(value, self.specification))
            return Strings.from_arrow(pa.array(texts, TEXT).take(encoded.indices))
        except (ValueError, TypeError, OverflowError):
            rows = np.flatnonzero(arrays.to_ints(encoded.indices.fill_null(-1)) == len(texts))
            problem = (
                f"needs {self.name!r} to be {needed}" if read else f"does not fit a value of {self.name!r}"
            )
            row = int(rows[0]) if len(rows) else None
            raise RowError(f"The format {self.specification!r} {problem}.", row) from None

    def _plain(self, array: pa.Array) -> pa.Array:
        """In a type that Arrow can hash, and that gives Python the right value."""
        if extension_name(array.type) == PERIOD:
            return array.dictionary.take(array.indices) if pa.types.is_dictionary(array.type) else array
        if is_text(array.type) or extension_name(array.type).startswith("pandas."):
            return as_text(array)
        array = arrays.decoded(array)
        if pa.types.is_timestamp(array.type):
            zone = array.type.tz and zone_named(self.zone or array.type.tz)
            return array.cast(pa.timestamp("us", zone), safe=False)
        return as_text(array).cast(pa.float64()) if array.type in (pa.float16(), pa.float32()) else array

    def _reader(self) -> tuple[Callable[[str], object] | None, str]:
        """What reads a text as the value that the format is for, and that value's description."""
        if _is_for_dates(self.specification):
            zone = zone_named(self.zone) if self.zone else None
            return lambda text: _read_date(text, zone), "an ISO 8601 date"
        standard = re.fullmatch(_STANDARD, self.specification)
        pads_with_zeros = standard and standard[2] and not standard[1] and self.specification[-1] != "s"
        if _suits("", self.specification) and not pads_with_zeros:
            return None, ""
        if not _suits(0.5, self.specification):
            return int, "a whole number"
        return _read_number if _suits(0, self.specification) else float, "a plain number such as 1234.5"


def _in_order(values: pa.Array) -> Any:
    """Python's values, so that one which Python cannot hold raises in its turn."""
    try:
        return values.to_pylist()
    except (ValueError, OverflowError):
        return (value.as_py() for value in values)


def _suits(value: object, specification: str) -> bool:
    """Numbers in the format are cut short, so that a trial asks for no memory."""
    try:
        format(value, re.sub(r"\d{4,}", "1", specification))
    except (ValueError, TypeError):
        return False
    return True


def _read_number(text: str) -> float:
    return int(text) if text.lstrip("+-").isdecimal() else float(text)


def _read_date(text: str, zone: dt.tzinfo | None) -> dt.datetime | dt.time:
    if ":" in text[:3]:
        return dt.time.fromisoformat(text)
    moment = dt.datetime.fromisoformat(text)
    return moment.astimezone(zone) if zone and moment.tzinfo else moment


def _in_python(specification: str) -> str:
    if not re.search(_OTHER_DATE, specification):
        return "%Y-%m-%d"
    spelt = re.sub(_OTHER_PART, lambda part: _OTHER_SPELLINGS[part[0]], specification.replace("'", ""))
    return re.sub(r"(?<=%[HI]\W)%m|(?<=%[HI])%m|%m(?=:%S)", "%M", spelt)
