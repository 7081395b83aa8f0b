"""The instructions of each operation that `textmill.kernels.simd` declares and describes.

They are the same for every processor, but for the byte shuffle, which `look_up` supplies afterwards.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from compiler.targets import Variant

WIDTH = 64

_I8, _I32, _I64 = ir.IntType(8), ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_I8, WIDTH)
_TABLE = ir.VectorType(_I8, 16)
_LOOK_UP = "textmill.look_up"


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("textmill.Vector")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_vector = _VectorType()


class _Code:
    """What an operation writes its instructions with."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context = context
        self.builder = builder

    def call(self, name: str, returns: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(returns, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)

    def place(self, array: Any, at: Any) -> tuple[Any, Any]:
        """The address of byte `at` of an array, and how many bytes are left from there."""
        start = self.builder.bitcast(array.data, _I8.as_pointer())
        size = self.builder.mul(array.nitems, _I64(self.context.get_abi_sizeof(array.data.type.pointee)))
        return self.builder.gep(start, [at]), self.builder.sub(size, at)

    def copy(self, target: Any, source: Any, size: Any) -> None:
        with self.builder.if_then(self.builder.icmp_signed(">", size, _I64(0))):
            cgutils.raw_memcpy(self.builder, target, source, size, 1)

    def read(self, address: Any, kind: Any) -> Any:
        return self.builder.load(self.builder.bitcast(address, kind.as_pointer()), align=1)

    def write(self, address: Any, value: Any) -> None:
        self.builder.store(value, self.builder.bitcast(address, value.type.as_pointer()), align=1)

    def scratch(self, value: Any) -> Any:
        """The address of a copy of the value."""
        with self.builder.goto_entry_block():
            slot = self.builder.alloca(value.type)
        self.builder.store(value, slot)
        return slot

    def if_room(self, room: Any, size: int) -> Any:
        return self.builder.if_else(self.builder.icmp_signed(">=", room, _I64(size)), likely=True)

    def load(self, array: Any, at: Any, padding: Any, size: int) -> Any:
        """A value like `padding`, which shows through past the array's end."""
        address, room = self.place(array, at)
        with self.if_room(room, size) as (fits, cut):
            with fits:
                whole, whole_block = self.read(address, padding.type), self.builder.block
            with cut:
                padded = self.scratch(padding)
                self.copy(padded, address, room)
                part, part_block = self.builder.load(padded, align=1), self.builder.block
        value = self.builder.phi(padding.type)
        value.add_incoming(whole, whole_block)
        value.add_incoming(part, part_block)
        return value

    def store(self, array: Any, at: Any, value: Any, size: int) -> None:
        address, room = self.place(array, at)
        with self.if_room(room, size) as (fits, cut):
            with fits:
                self.write(address, value)
            with cut:
                self.copy(address, self.scratch(value), room)

    def append(self, to: tuple[Any, Any], at: tuple[Any, Any], size: Any, most: int) -> None:
        """One move of `most` bytes, if that is enough and both places have room for it."""
        (target, target_room), (source, source_room), builder = to, at, self.builder
        roomy = (builder.icmp_signed(">=", room, _I64(most)) for room in (target_room, source_room))
        is_short = builder.and_(builder.and_(*roomy), builder.icmp_signed("<=", size, _I64(most)))
        with builder.if_else(is_short) as (one_move, many):
            with one_move:
                self.write(target, self.read(source, ir.VectorType(_I8, most)))
            with many:
                self.copy(target, source, size)

    def pick(self, first: Any, second: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(first, second, ir.VectorType(_I32, len(lanes))(lanes))

    def splat(self, number: Any) -> Any:
        one = self.builder.insert_element(_VECTOR(None), self.builder.trunc(number, _I8), _I32(0))
        return self.pick(one, one, [0] * WIDTH)

    def look_up(self, table: Any, indices: Any) -> Any:
        """`table[index]` in each lane, for a table of 16 bytes."""
        return self.call(_LOOK_UP, _VECTOR, table, indices)


def look_up(variant: Variant) -> ir.Module:
    """The body of `_Code.look_up`, in shuffles as wide as the variant has."""
    module = ir.Module()
    function = ir.Function(module, ir.FunctionType(_VECTOR, [_TABLE, _VECTOR]), _LOOK_UP)
    function.attributes.add("alwaysinline")
    code, width = _Code(None, ir.IRBuilder(function.append_basic_block())), variant.shuffle_width
    table, indices = function.args
    table = code.pick(table, table, [lane % 16 for lane in range(width)])
    parts = [code.pick(indices, indices, list(range(at, at + width))) for at in range(0, WIDTH, width)]
    parts = [code.call(variant.shuffle, table.type, table, part) for part in parts]
    while len(parts) > 1:
        lanes = list(range(2 * parts[0].type.count))
        parts = [code.pick(low, high, lanes) for low, high in zip(parts[::2], parts[1::2], strict=True)]
    code.builder.ret(parts[0])
    return module


def _operation(returns: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn a function that writes IR into one that kernels call, without its first argument."""

    def decorate(write: Callable[..., Any]) -> Callable[..., Any]:
        def generate(context: Any, builder: Any, signature: Any, packed: Any) -> Any:
            values = cgutils.unpack_tuple(builder, packed[0])
            arguments = [
                _lower(context, builder, *each) for each in zip(signature.args[0], values, strict=True)
            ]
            result = write(_Code(context, builder), *arguments)
            return context.get_dummy_value() if result is None else result

        def declare(typing_context: Any, *arguments: Any) -> Any:
            return returns(types.StarArgTuple.from_types(arguments)), generate

        declare.__name__, declare.__doc__ = write.__name__, write.__doc__
        operation: Callable[..., Any] = intrinsic(declare)
        return operation

    return decorate


def _lower(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return context.make_array(kind)(context, builder, value)
    return context.cast(builder, value, kind, types.int64) if isinstance(kind, types.Integer) else value


@_operation(_vector)
def load_vector(code: _Code, data: Any, at: Any) -> Any:
    return code.load(data, at, _VECTOR(None), WIDTH)


@_operation(types.int64)
def load_word(code: _Code, data: Any, at: Any) -> Any:
    return code.load(data, at, _I64(0), 8)


@_operation(types.none)
def prefetch(code: _Code, array: Any, at: Any) -> None:
    code.call("llvm.prefetch.p0", ir.VoidType(), code.place(array, at)[0], _I32(0), _I32(3), _I32(1))


@_operation(types.none)
def store_vector(code: _Code, out: Any, at: Any, vector: Any) -> None:
    code.store(out, at, vector, WIDTH)


@_operation(types.none)
def store_word(code: _Code, out: Any, at: Any, word: Any) -> None:
    code.store(out, at, word, 8)


@_operation(types.none)
def append(code: _Code, out: Any, to: Any, data: Any, at: Any, size: Any) -> None:
    code.append(code.place(out, to), code.place(data, at), size, WIDTH // 2)


@_operation(types.none)
def append_long(code: _Code, out: Any, to: Any, data: Any, at: Any, size: Any) -> None:
    code.append(code.place(out, to), code.place(data, at), size, WIDTH)


@_operation(types.none)
def copy_from_address(code: _Code, out: Any, to: Any, address: Any, size: Any) -> None:
    code.copy(code.place(out, to)[0], code.builder.inttoptr(address, _I8.as_pointer()), size)


@_operation(types.int64)
def between(code: _Code, vector: Any, low: Any, high: Any) -> Any:
    above = code.builder.sub(vector, code.splat(low))
    inside = code.builder.icmp_unsigned("<=", above, code.splat(code.builder.sub(high, low)))
    return code.builder.bitcast(inside, _I64)


@_operation(types.int64)
def count_up_to(code: _Code, numbers: Any, index: Any, most: Any) -> Any:
    kind, builder = ir.VectorType(_I64, 8), code.builder
    eight = code.load(numbers, builder.mul(index, _I64(8)), kind([2**63 - 1] * 8), 64)
    one = builder.insert_element(kind(None), most, _I32(0))
    bits = builder.bitcast(builder.icmp_signed("<=", eight, code.pick(one, one, [0] * 8)), _I8)
    return builder.ctpop(builder.zext(bits, _I64))


@_operation(types.int64)
def differing(code: _Code, first: Any, second: Any) -> Any:
    return code.builder.bitcast(code.builder.icmp_unsigned("!=", first, second), _I64)


@_operation(_vector)
def both(code: _Code, first: Any, second: Any) -> Any:
    return code.builder.and_(first, second)


@_operation(_vector)
def rewrite(code: _Code, vector: Any, bits: Any, kept: Any, added: Any) -> Any:
    changed = code.builder.or_(code.builder.and_(vector, code.splat(kept)), code.splat(added))
    return code.builder.select(
        code.builder.bitcast(bits, ir.VectorType(ir.IntType(1), WIDTH)), changed, vector
    )


@_operation(_vector)
def look_up_nibbles(code: _Code, vector: Any, tables: Any, at: Any) -> Any:
    pair = code.load(tables, at, ir.VectorType(_I8, 32)(None), 32)
    low = code.look_up(
        code.pick(pair, pair, list(range(16))), code.builder.and_(vector, code.splat(_I64(15)))
    )
    high = code.look_up(
        code.pick(pair, pair, list(range(16, 32))), code.builder.lshr(vector, code.splat(_I64(4)))
    )
    return code.builder.and_(low, high)


@_operation(types.int64)
def lowest_bit(code: _Code, bits: Any) -> Any:
    return code.builder.cttz(bits, cgutils.false_bit)


@_operation(types.int64)
def highest_bit(code: _Code, bits: Any) -> Any:
    return code.builder.sub(_I64(63), code.builder.ctlz(bits, cgutils.false_bit))


@_operation(types.int64)
def without_lowest(code: _Code, bits: Any) -> Any:
    return code.builder.and_(bits, code.builder.sub(bits, _I64(1)))


@_operation(types.int64)
def count_bits(code: _Code, bits: Any) -> Any:
    return code.builder.ctpop(bits)


@_operation(types.int64)
def low_bits(code: _Code, bits: Any, count: Any) -> Any:
    kept = code.builder.and_(bits, code.builder.not_(code.builder.shl(_I64(-1), count)))
    return code.builder.select(code.builder.icmp_unsigned("<", count, _I64(64)), kept, bits)


@_operation(types.int64)
def shift_down(code: _Code, bits: Any, count: Any) -> Any:
    return code.builder.lshr(bits, count)


@_operation(types.int64)
def scramble(code: _Code, number: Any) -> Any:
    return code.builder.mul(number, _I64(0x9E3779B97F4A7C15 - 2**64))
