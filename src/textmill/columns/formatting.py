"""The value formatter: one text for a value of any type, whichever engine it came from."""

import binascii
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from textmill import kernels
from textmill.columns import arrays
from textmill.columns.lists import Lists
from textmill.columns.strings import Strings, is_text
from textmill.errors import DataError, WrongTypeError

TEXT = pa.large_string()
_SECOND_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_DECIMALS = {32: pa.decimal32, 64: pa.decimal64, 128: pa.decimal128, 256: pa.decimal256}


def to_strings(array: pa.Array) -> Strings:
    if pa.types.is_signed_integer(array.type):
        data, offsets = (
            arrays.empty(kernels.integers.LONGEST * len(array), np.uint8),
            arrays.empty(len(array) + 1),
        )
        kernels.integers.print_integers(arrays.to_ints(array), data, offsets)
        return Strings(data[: offsets[-1]], offsets).only(arrays.valid_rows(array))
    return Strings.from_arrow(array if is_text(array.type) else as_text(array))


def as_text(array: pa.Array) -> pa.Array:
    """Large strings, null where the value is."""
    if isinstance(array.type, pa.UuidType):
        digits = as_text(array.storage)
        cuts = [(0, 8), (8, 12), (12, 16), (16, 20), (20, 32)]
        return _join(*(pc.utf8_slice_codeunits(digits, *cut) for cut in cuts), separator="-")
    array = arrays.decoded(array)
    kind = array.type
    if is_text(kind):
        return Strings.from_arrow(array).to_arrow(TEXT)
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind) or pa.types.is_date(kind):
        return array.cast(TEXT)
    if pa.types.is_floating(kind):
        return _float(array)
    if pa.types.is_decimal(kind):
        return _decimal(array.view(_DECIMALS[kind.bit_width](kind.precision, 0)).cast(TEXT), kind.scale)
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


def is_binary(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view()) or pa.types.is_fixed_size_binary(kind)


def formatted(array: pa.Array, specification: str, name: str) -> pa.Array:
    """Python's `format`, called once for each distinct value. Instants are in UTC."""
    array = arrays.decoded(array)
    if pa.types.is_timestamp(array.type):
        array = array.cast(pa.timestamp("us", array.type.tz and "UTC"), safe=False)
    elif array.type == pa.float32():
        array = array.cast(TEXT).cast(pa.float64())
    encoded = array.dictionary_encode()
    try:
        texts = [format(value, specification) for value in encoded.dictionary.to_pylist()]
    except (ValueError, TypeError, OverflowError):
        raise DataError(
            f"The format {specification!r} does not fit a value of the column {name!r}."
        ) from None
    return Strings.of(texts).to_arrow(TEXT).take(encoded.indices)


def _join(*parts: Any, separator: str = "") -> pa.Array:
    texts = (pa.scalar(part, TEXT) if isinstance(part, str) else part for part in (*parts, separator))
    return pc.binary_join_element_wise(*texts)


def _float(array: pa.Array) -> pa.Array:
    printed = Strings.from_arrow(
        (array.cast(pa.float32()) if array.type == pa.float16() else array).cast(TEXT)
    )
    longest = kernels.floats.LONGEST
    data, offsets = arrays.empty(longest * len(printed), np.uint8), arrays.empty(len(printed) + 1)
    kernels.floats.restyle(printed.data, printed.offsets, np.empty(longest, np.uint8), data, offsets)
    return Strings(data[: offsets[-1]], offsets, printed.valid).to_arrow(TEXT)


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
    array = array if isinstance(array.type, pa.UuidType) else arrays.decoded(array)
    kind = array.type
    if pa.types.is_struct(kind):
        names = _quoted(Strings.of(field.name for field in kind).to_arrow(TEXT))
        members = [_join(name, ":", _json(child)) for name, child in zip(names, array.flatten(), strict=True)]
        inside = _join(*members, separator=",") if members else pa.repeat(pa.scalar("", TEXT), len(array))
        text = _join("{", inside, "}")
    elif pa.types.is_map(kind):
        entries, rows = arrays.from_lists(array)
        keys, values = entries.flatten()
        text = _join("{", _by_row(_join(_quoted(as_text(keys)), ":", _json(values)), rows, len(array)), "}")
    elif arrays.is_list(kind):
        values, rows = arrays.from_lists(array)
        text = _join("[", _by_row(_json(values), rows, len(array)), "]")
    elif pa.types.is_floating(kind):
        text = pc.if_else(pc.is_finite(array.cast(pa.float64())), as_text(array), None)
    elif pa.types.is_integer(kind) or pa.types.is_decimal(kind) or pa.types.is_boolean(kind):
        text = as_text(array)
    else:
        text = _quoted(as_text(array))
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
