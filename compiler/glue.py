"""Write the extension module round some kernels, for Python's stable ABI as of 3.11.

An entry point checks its arguments against the kernel's annotations, takes arrays by the buffer
protocol, and drops the GIL while the kernel runs. The stable ABI fixes the structures below, so the
build needs no headers, and one library serves every Python.
"""

from typing import Any, get_args

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

_I8, _I32, _I64, _DOUBLE, _VOID = (
    ir.IntType(8),
    ir.IntType(32),
    ir.IntType(64),
    ir.DoubleType(),
    ir.VoidType(),
)
_POINTER = _I8.as_pointer()
_NULL = _POINTER(None)

_BUFFER_FIELDS = {
    "buf": _POINTER,
    "obj": _POINTER,
    "len": _I64,
    "itemsize": _I64,
    "readonly": _I32,
    "ndim": _I32,
    "format": _POINTER,
    "shape": _I64.as_pointer(),
    "strides": _POINTER,
    "suboffsets": _POINTER,
    "internal": _POINTER,
}
_BUFFER = ir.LiteralStructType(list(_BUFFER_FIELDS.values()))
_WRITABLE, _FORMAT, _C_CONTIGUOUS = 0x1, 0x4, 0x38
_METH_FASTCALL = 0x80
# The buffer protocol's letters for each kind of NumPy element. The item size tells them apart.
_LETTERS = {"b": "?", "i": "bhilq", "u": "BHILQ", "f": "fd"}

#: All that the glue takes from Python.
FUNCTIONS = {
    "PyBool_FromLong": _POINTER,
    "PyBuffer_Release": _VOID,
    "PyErr_Occurred": _POINTER,
    "PyErr_SetString": _VOID,
    "PyEval_RestoreThread": _VOID,
    "PyEval_SaveThread": _POINTER,
    "PyFloat_AsDouble": _DOUBLE,
    "PyFloat_FromDouble": _POINTER,
    "PyLong_AsLongLong": _I64,
    "PyLong_FromLongLong": _POINTER,
    "PyModuleDef_Init": _POINTER,
    "PyObject_GetBuffer": _I32,
    "PyObject_IsTrue": _I32,
    "PyTuple_New": _POINTER,
    "PyTuple_SetItem": _I32,
    "Py_IncRef": _VOID,
}
DATA = ["PyExc_IndexError", "PyExc_TypeError", "_Py_NoneStruct"]


def entry(module: str) -> str:
    """The one symbol that a module exports."""
    return f"PyInit_{module}"


def _call(builder: Any, name: str, *arguments: Any) -> Any:
    signature = ir.FunctionType(FUNCTIONS[name], [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def _field(builder: Any, view: Any, name: str) -> Any:
    return builder.gep(view, [_I32(0), _I32(list(_BUFFER_FIELDS).index(name))])


def _variable(module: Any, value: Any, *, constant: bool = True) -> Any:
    variable = ir.GlobalVariable(module, value.type, module.get_unique_name("glue"))
    variable.initializer, variable.global_constant, variable.linkage = value, constant, "internal"
    return variable.bitcast(_POINTER)


def _text(module: Any, text: str) -> Any:
    return _variable(module, cgutils.make_bytearray(text.encode() + b"\0"))


def _describe(array: Any) -> str:
    lines = f" with {array.lines} lines" if array.lines else ""
    return f"a {'writable, ' * array.written}contiguous {array.dimensions}-D array of {array.element}{lines}"


class Extension:
    def __init__(self, context: Any, name: str) -> None:
        self.context, self.name = context, name
        self.module = context.create_module(name)
        self._methods: list[Any] = []
        self._viewers: dict[Any, Any] = {}
        for symbol in DATA:
            ir.GlobalVariable(self.module, _POINTER, symbol)

    def add(self, name: str, hints: dict[str, Any], kernel: Any) -> None:
        """Add a function. `kernel` is Numba's description of the compiled code."""
        builder = self._function(f"call.{name}", _POINTER, _POINTER, _POINTER.as_pointer(), _I64)
        _Entry(self, builder, name).write(hints, kernel)
        self._methods.append(self._method(_text(self.module, name), builder.function.bitcast(_POINTER)))

    def finish(self) -> Any:
        methods = ir.Constant.literal_array([*self._methods, self._method(_NULL, _NULL)])
        head = [_I64(1), _NULL, _NULL, _I64(0), _NULL]  # PyModuleDef_HEAD_INIT
        fields = [_text(self.module, self.name), _NULL, _I64(0), _variable(self.module, methods)]
        definition = ir.Constant.literal_struct([*head, *fields, _NULL, _NULL, _NULL, _NULL])
        builder = self._function(entry(self.name), _POINTER)
        builder.ret(_call(builder, "PyModuleDef_Init", _variable(self.module, definition, constant=False)))
        return self.module

    def viewer(self, array: Any) -> Any:
        """A function that fills a buffer from an object, and says whether that is such an array."""
        if array not in self._viewers:
            builder = self._function(
                f"view.{len(self._viewers)}", ir.IntType(1), _POINTER, _BUFFER.as_pointer()
            )
            builder.function.attributes.add("noinline")
            _write_viewer(builder, array)
            self._viewers[array] = builder.function
        return self._viewers[array]

    def _function(self, name: str, returns: Any, *parameters: Any) -> Any:
        function = ir.Function(self.module, ir.FunctionType(returns, parameters), name)
        return ir.IRBuilder(function.append_basic_block())

    @staticmethod
    def _method(name: Any, function: Any) -> Any:
        return ir.Constant.literal_struct([name, function, _I32(_METH_FASTCALL), _NULL])


def _write_viewer(builder: Any, array: Any) -> None:
    given, view = builder.function.args
    element = np.dtype(array.element)

    def field(name: str) -> Any:
        return builder.load(_field(builder, view, name))

    def require(value: Any, *allowed: int) -> None:
        matches = cgutils.false_bit
        for each in allowed:
            matches = builder.or_(matches, builder.icmp_signed("==", value, value.type(each)))
        with builder.if_then(builder.not_(matches), likely=False):
            builder.ret(cgutils.false_bit)

    flags = _I32(_C_CONTIGUOUS | _FORMAT | _WRITABLE * array.written)
    require(_call(builder, "PyObject_GetBuffer", given, view, flags), 0)
    require(field("ndim"), array.dimensions)
    require(field("itemsize"), element.itemsize)
    # NumPy writes "=" before the letter of an array that is not aligned.
    unaligned = builder.icmp_signed("==", builder.load(field("format")), _I8(ord("=")))
    letter = builder.load(builder.gep(field("format"), [builder.zext(unaligned, _I64)]))
    require(letter, *_LETTERS[element.kind].encode())
    if array.lines:
        require(builder.load(field("shape")), array.lines)
    builder.ret(cgutils.true_bit)


class _Entry:
    """Writes one entry point. Every way out of it passes through the block that releases the buffers."""

    def __init__(self, extension: Extension, builder: Any, name: str) -> None:
        self._extension, self._context, self._builder, self._name = (
            extension,
            extension.context,
            builder,
            name,
        )
        self._result = cgutils.alloca_once_value(builder, _NULL)
        self._exit = builder.append_basic_block("exit")
        self._views: list[Any] = []

    def write(self, hints: dict[str, Any], kernel: Any) -> None:
        builder, convention = self._builder, self._context.call_conv
        _, given, count = builder.function.args
        miscounted = builder.icmp_signed("!=", count, _I64(len(hints)))
        self._fail_if(miscounted, "PyExc_TypeError", f"takes {len(hints)} arguments: {', '.join(hints)}")
        arguments = [
            self._unbox(builder.load(builder.gep(given, [_I64(index)])), *parameter, kind)
            for index, (parameter, kind) in enumerate(zip(hints.items(), kernel.argtypes, strict=True))
        ]
        function = self._context.declare_function(builder.module, kernel)
        thread = _call(builder, "PyEval_SaveThread")
        status, result = convention.call_function(
            builder, function, kernel.restype, kernel.argtypes, arguments, attrs=("noinline",)
        )
        _call(builder, "PyEval_RestoreThread", thread)
        self._fail_if(status.is_error, "PyExc_IndexError", "went out of bounds")
        builder.store(self._box(result, kernel.restype), self._result)
        builder.branch(self._exit)
        builder.position_at_end(self._exit)
        for view in self._views:
            _call(builder, "PyBuffer_Release", view)
        builder.ret(builder.load(self._result))

    def _fail_if(self, condition: Any, error: str, message: str) -> None:
        builder, module = self._builder, self._builder.module
        with builder.if_then(condition, likely=False):
            text = _text(module, f"The kernel {self._name} {message}.")
            _call(builder, "PyErr_SetString", builder.load(module.get_global(error)), text)
            builder.branch(self._exit)

    def _unbox(self, given: Any, name: str, hint: Any, kind: Any) -> Any:
        if isinstance(kind, types.Array):
            return self._unbox_array(given, name, get_args(hint)[1], kind)
        builder = self._builder
        reader = {bool: "PyObject_IsTrue", int: "PyLong_AsLongLong", float: "PyFloat_AsDouble"}[hint]
        value = _call(builder, reader, given)
        failed = cgutils.is_not_null(builder, _call(builder, "PyErr_Occurred"))
        self._fail_if(failed, "PyExc_TypeError", f"needs {name} to be of type {kind}")
        return cgutils.is_not_null(builder, value) if hint is bool else value

    def _unbox_array(self, given: Any, name: str, array: Any, kind: Any) -> Any:
        builder = self._builder
        with builder.goto_entry_block():  # Releasing a buffer with no object does nothing.
            view = builder.alloca(_BUFFER)
            builder.store(_NULL, _field(builder, view, "obj"))
        self._views.append(view)
        suits = builder.call(self._extension.viewer(array), [given, view])
        self._fail_if(builder.not_(suits), "PyExc_TypeError", f"needs {name} to be {_describe(array)}")
        sizes = builder.load(_field(builder, view, "shape"))
        shape = [builder.load(builder.gep(sizes, [_I64(axis)])) for axis in range(array.dimensions)]
        strides = [itemsize := _I64(np.dtype(array.element).itemsize)]
        for size in reversed(shape[1:]):
            strides.insert(0, builder.mul(strides[0], size))
        value = self._context.make_array(kind)(self._context, builder)
        data = builder.bitcast(builder.load(_field(builder, view, "buf")), value.data.type)
        self._context.populate_array(
            value, data=data, shape=shape, strides=strides, itemsize=itemsize, meminfo=None
        )
        return value._getvalue()

    def _box(self, value: Any, kind: Any) -> Any:
        builder = self._builder
        if kind == types.none:
            none = builder.module.get_global("_Py_NoneStruct").bitcast(_POINTER)
            _call(builder, "Py_IncRef", none)
            return none
        if isinstance(kind, types.BaseTuple):
            items = _call(builder, "PyTuple_New", _I64(len(kind)))
            with builder.if_then(cgutils.is_not_null(builder, items)):
                for index, item in enumerate(cgutils.unpack_tuple(builder, value)):
                    _call(builder, "PyTuple_SetItem", items, _I64(index), self._box(item, kind[index]))
            return items
        if isinstance(kind, types.Float):
            return _call(
                builder, "PyFloat_FromDouble", self._context.cast(builder, value, kind, types.float64)
            )
        writer = "PyBool_FromLong" if isinstance(kind, types.Boolean) else "PyLong_FromLongLong"
        return _call(builder, writer, self._context.cast(builder, value, kind, types.int64))
