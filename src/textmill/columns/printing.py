"""How a value of each type prints. `formatting` loads this for the first that is not text or an integer."""

import binascii
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill import kernels
from textmill.columns import arrays
from textmill.columns.formatting import OWN_FORMS, TEXT, extension_name, from_pandas, is_binary
from textmill.columns.lists import Lists
from textmill.columns.strings import Strings, is_text
from textmill.errors import WrongTypeError

_SECOND_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}


def printed(array: pa.Array) -> pa.Array:
    """Large strings, null where the value is."""
    if pa.types.is_dictionary(array.type) and extension_name(array.type):
        return printed(array.dictionary).take(array.indices)
    if extension_name(array.type) == "arrow.uuid":
        digits = printed(array.storage)
        cuts = [(0, 8), (8, 12), (12, 16), (16, 20), (20, 32)]
        return _join(*(pc.utf8_slice_codeunits(digits, *cut) for cut in cuts), separator="-")
    if (values := from_pandas(array)) is not None:
        return pc.if_else(array.storage.is_valid(), pa.array(map(str, values), TEXT, size=len(array)), None)
    array = arrays.decoded(array)
    kind = array.type
    if is_text(kind):
        return Strings.from_arrow(array).to_arrow(TEXT)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_date(kind):
        return array.cast(TEXT)
    if pa.types.is_floating(kind):
        return _float(array)
    if pa.types.is_decimal(kind):
        unscaled = getattr(pa, f"decimal{kind.bit_width}")(kind.precision, 0)
        return _decimal(array.view(unscaled).cast(TEXT), kind.scale)
    if pa.types.is_timestamp(kind):
        clock = _trim_fraction(array.view(pa.timestamp(kind.unit)).cast(TEXT), kind.unit)
        return _join(pc.replace_substring(clock, " ", "T"), "Z" if kind.tz else "")
    if pa.types.is_time(kind):
        return _trim_fraction(array.cast(TEXT), kind.unit)
    if pa.types.is_duration(kind):
        seconds = _decimal(array.view(pa.int64()).cast(TEXT), _SECOND_DIGITS[kind.unit])
        return pc.replace_substring(_join("PT", _trim_fraction(seconds, kind.unit), "S"), "PT-", "-PT")
    if is_binary(kind):
        raw = Strings.from_arrow(array.cast(pa.large_binary()))
        digits = np.frombuffer(binascii.hexlify(raw.data.data), np.uint8)
        return Strings(digits, 2 * raw.offsets, raw.valid).to_arrow(TEXT)
    if pa.types.is_struct(kind) or pa.types.is_map(kind) or arrays.is_list(kind):
        return pc.if_else(array.is_valid(), _json(array), None)
    raise WrongTypeError(f"Values of type {kind} have no text form. Cast them to text first.")


def _join(*parts: Any, separator: str = "") -> pa.Array:
    texts = (pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, separator))
    return pc.binary_join_element_wise(*texts)


def _float(array: pa.Array) -> pa.Array:
    plain = Strings.from_arrow((array.cast(pa.float32()) if array.type == pa.float16() else array).cast(TEXT))
    longest = kernels.floats.LONGEST
    data, offsets = arrays.empty(longest * len(plain), np.uint8), arrays.empty(len(plain) + 1)
    kernels.floats.restyle(plain.data, plain.offsets, np.empty(longest, np.uint8), data, offsets)
    return Strings(data[: offsets[-1]], offsets, plain.valid).to_arrow(TEXT)


def _decimal(unscaled: pa.Array, scale: int) -> pa.Array:
    """Set the point in printed integers. Arrow's own cast would use an exponent for some."""
    if scale <= 0:
        return pc.if_else(pc.equal(unscaled, "0"), unscaled, _join(unscaled, "0" * -scale))
    sign = pc.if_else(pc.starts_with(unscaled, "-"), pa.scalar("-", TEXT), pa.scalar("", TEXT))
    digits = pc.ascii_lpad(pc.ascii_ltrim(unscaled, "-"), scale + 1, "0")
    return _join(sign, pc.binary_replace_slice(digits, -scale, -scale, "."))


def _trim_fraction(clock: pa.Array, unit: str) -> pa.Array:
    """No digits of a second if they are all zero, else six if that is enough, else nine."""
    if unit == "s":
        return clock
    if unit == "ms":
        clock = _join(clock, "000")
    for ending in ("000", ".000000") if unit == "ns" else (".000000",):
        clock = pc.if_else(
            pc.ends_with(clock, ending), pc.utf8_slice_codeunits(clock, 0, -len(ending)), clock
        )
    return clock


def _json(array: pa.Array) -> pa.Array:
    """Compact JSON, with `null` for what is null or not finite."""
    array = array if extension_name(array.type) in OWN_FORMS else arrays.decoded(array)
    kind = array.type
    if pa.types.is_struct(kind):
        names = _quoted(Strings.of(field.name for field in kind).to_arrow(TEXT))
        members = [_join(name, ":", _json(child)) for name, child in zip(names, array.flatten(), strict=True)]
        inside = _join(*members, separator=",") if members else pa.repeat(pa.scalar("", TEXT), len(array))
        text = _join("{", inside, "}")
    elif pa.types.is_map(kind):
        entries, rows = arrays.from_lists(array)
        keys, values = entries.flatten()
        text = _join("{", _by_row(_join(_quoted(printed(keys)), ":", _json(values)), rows, len(array)), "}")
    elif arrays.is_list(kind):
        values, rows = arrays.from_lists(array)
        text = _join("[", _by_row(_json(values), rows, len(array)), "]")
    elif pa.types.is_floating(kind):
        text = pc.if_else(pc.is_finite(array.cast(pa.float64())), printed(array), None)
    elif pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
        text = printed(array)
    else:
        text = _quoted(printed(array))
    return pc.if_else(array.is_valid(), text, None).fill_null("null")


def _by_row(members: pa.Array, rows: arrays.Ints, count: int) -> pa.Array:
    return pc.binary_join(
        Lists(Strings.from_arrow(members), rows, count, None).to_arrow(TEXT), pa.scalar(",", TEXT)
    )


def _quoted(text: pa.Array) -> pa.Array:
    data = Strings.from_arrow(text).data
    short_forms = dict(zip('\\"\b\f\n\r\t', '\\"bfnrt', strict=True))
    for character in ["\\", '"', *map(chr, np.unique(data[data < 0x20]))]:
        text = pc.replace_substring(
            text, character, "\\" + short_forms.get(character, f"u{ord(character):04x}")
        )
    return _join('"', text, '"')
