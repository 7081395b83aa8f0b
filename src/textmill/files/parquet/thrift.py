"""Thrift's compact protocol, with no schema, so that a Parquet footer keeps even unknown fields."""

from io import BytesIO
from typing import Any, NamedTuple

_TRUE, _FALSE, _BYTE, _I16, I32, I64, _DOUBLE, BINARY, _LIST, _SET, _MAP, STRUCT = range(1, 13)

Struct = dict[int, Any]
"""Values by their fields' numbers: `bool`, `bytes`, `Struct`, `Number` or `Items`."""


class Number(NamedTuple):
    kind: int
    value: Any


class Items(NamedTuple):
    kind: int
    values: list[Any]


def decode(data: bytes) -> Struct:
    return dict(_read(BytesIO(data), STRUCT))


def encode(struct: Struct) -> bytes:
    out = bytearray()
    _write(out, struct)
    return bytes(out)


def _read(stream: BytesIO, kind: int) -> Any:
    if kind == STRUCT:
        struct, number = {}, 0
        while head := stream.read(1)[0]:
            number = number + (head >> 4) if head >> 4 else _read(stream, _I16).value
            struct[number] = head & 15 == _TRUE if head & 15 <= _FALSE else _read(stream, head & 15)
        return struct
    if kind in (_I16, I32, I64):
        zigzag = _read_varint(stream)
        return Number(kind, zigzag >> 1 ^ -(zigzag & 1))
    if kind == BINARY:
        return stream.read(_read_varint(stream))
    if kind == _LIST:
        size, item = divmod(stream.read(1)[0], 16)
        return Items(item, [_read(stream, item) for _ in range(size if size < 15 else _read_varint(stream))])
    if kind in (_TRUE, _FALSE, _BYTE, _DOUBLE):
        return Number(kind, stream.read(8 if kind == _DOUBLE else 1))
    raise ValueError("Parquet's footer has no sets and no maps")


def _read_varint(stream: BytesIO) -> int:
    value = shift = 0
    while (byte := stream.read(1)[0]) & 128:
        value |= (byte & 127) << shift
        shift += 7
    return value | byte << shift


def _write(out: bytearray, value: Any) -> None:
    if isinstance(value, Number):
        if isinstance(value.value, bytes):
            out += value.value
        else:
            _write_varint(out, value.value << 1 ^ value.value >> 63)
    elif isinstance(value, bytes):
        _write_varint(out, len(value))
        out += value
    elif isinstance(value, Items):
        out.append(min(len(value.values), 15) << 4 | value.kind)
        if len(value.values) >= 15:
            _write_varint(out, len(value.values))
        for item in value.values:
            _write(out, item)
    elif isinstance(value, dict):
        last = 0
        for number, each in sorted(value.items()):
            is_near = 0 < number - last < 16
            out.append((number - last) * is_near << 4 | _kind(each))
            if not is_near:
                _write(out, Number(_I16, number))
            _write(out, each)  # A bool is all in its field's kind.
            last = number
        out.append(0)


def _kind(value: Any) -> int:
    if isinstance(value, bool):
        return _TRUE if value else _FALSE
    return (
        value.kind if isinstance(value, Number) else {bytes: BINARY, Items: _LIST, dict: STRUCT}[type(value)]
    )


def _write_varint(out: bytearray, value: int) -> None:
    while value > 127:
        out.append(value & 127 | 128)
        value >>= 7
    out.append(value)
