"""The two decorators that kernels use, and the array types of their signatures."""

import os
import pickle
from collections.abc import Callable
from typing import Annotated, Any, Generic, ParamSpec, TypeVar, cast, get_args, get_origin

import numba
import numpy as np
from numba.core import serialize
from numba.core.compiler import CompileResult
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher
from numpy.typing import NDArray

from textmill import kernels
from textmill.kernels import cache
from textmill.kernels.pipelines import HelperPipeline, KernelPipeline
from textmill.kernels.simd import count_up_to

P = ParamSpec("P")
R = TypeVar("R")


def _array(element: Any, *, written: bool = False, dimensions: int = 1) -> Any:
    return numba.types.Array(element, dimensions, "C", readonly=not written)


Bytes = Annotated[NDArray[np.uint8], _array(numba.uint8)]
Flags = Annotated[NDArray[np.bool_], _array(numba.boolean)]
Ints = Annotated[NDArray[np.int64], _array(numba.int64)]
Codes = Annotated[NDArray[np.int32], _array(numba.int32)]
Table = Annotated[NDArray[np.int32], _array(numba.int32, dimensions=2)]
OutBytes = Annotated[NDArray[np.uint8], _array(numba.uint8, written=True)]
OutFlags = Annotated[NDArray[np.bool_], _array(numba.boolean, written=True)]
OutInts = Annotated[NDArray[np.int64], _array(numba.int64, written=True)]
OutTable = Annotated[NDArray[np.int32], _array(numba.int32, written=True, dimensions=2)]
#: Answers that a kernel keeps, a line for each.
Memo = Annotated[NDArray[np.int64], _array(numba.int64, written=True, dimensions=2)]
#: Four lines of equal length, one column for each match: its row, start, end and id.
Found = Annotated[NDArray[np.int64], _array(numba.int64, written=True, dimensions=2)]

_SCALARS = {int: numba.int64, bool: numba.boolean}
# Nothing allocates, so reference counting (_nrt) would only cost time.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

# A child forked in the middle of a compilation would inherit this lock with nobody to release it.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=global_compiler_lock.acquire,
        after_in_parent=global_compiler_lock.release,
        after_in_child=global_compiler_lock.release,
    )


def _declared_types(function: Callable[..., Any]) -> list[Any]:
    """The Numba type of each argument, or None where it is a tuple or a vector."""
    hints = (hint for argument, hint in function.__annotations__.items() if argument != "return")
    return [get_args(hint)[1] if get_origin(hint) is Annotated else _SCALARS.get(hint) for hint in hints]


class _Helper(CPUDispatcher):  # type: ignore[misc]
    """Compiled once, for its annotations, not again for each constant or narrow integer it is given."""

    def get_call_template(self, given: Any, keywords: Any) -> Any:
        pairs = zip(_declared_types(self.py_func), given, strict=True)
        return super().get_call_template([declared or each for declared, each in pairs], keywords)


def _callable_by_kernels(function: Callable[P, R], inlined: bool) -> Callable[P, R]:
    options = _OPTIONS | {"nopython": True, "no_cpython_wrapper": True, "forceinline": inlined}
    return cast(Callable[P, R], _Helper(function, targetoptions=options, pipeline_class=HelperPipeline))


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a small function that kernels inline."""
    return _callable_by_kernels(function, inlined=True)


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call, too large or too rarely run to be worth inlining."""
    return _callable_by_kernels(function, inlined=False)


class kernel(Generic[P, R]):
    """Mark a function that Python calls. It has one signature, its annotations, and drops the GIL."""

    def __init__(self, function: Callable[P, R]) -> None:
        self._function = function
        self._compiled: Callable[P, R] | None = None

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R:
        return (self._compiled or self._load())(*args, **kwargs)

    def _load(self) -> Callable[P, R]:
        with global_compiler_lock:
            if self._compiled is None:
                self._compiled = self._read_or_compile()
            return self._compiled

    def _read_or_compile(self) -> Callable[P, R]:
        name = f"{self._function.__module__}.{self._function.__name__}"
        dispatcher = numba.njit(nogil=True, pipeline_class=KernelPipeline, **_OPTIONS)(self._function)
        if stored := cache.read(name):
            dispatcher.add_overload(CompileResult._rebuild(dispatcher.targetctx, *pickle.loads(stored)))
        else:
            for notify in kernels.compiling:
                notify()
            signature = tuple(_declared_types(self._function))
            dispatcher.compile(signature)
            cache.write(name, serialize.dumps(dispatcher.overloads[signature]._reduce()))
        dispatcher.disable_compile()
        return cast(Callable[P, R], dispatcher)


@helper
def record(found: Found, count: int, row: int, start: int, end: int, id_: int) -> int:
    """Append one match to the `count` that `found` holds, and return the new count."""
    found[0, count] = row
    found[1, count] = start
    found[2, count] = end
    found[3, count] = id_
    return count + 1


@helper
def row_of(offsets: Ints, at: int, cursor: int) -> tuple[int, int]:
    """The row that holds position `at`, and the cursor for later positions. The first cursor is 0.

    The cursor is a row that moves eight at a time, so one answer need not wait for the last.
    """
    while True:
        passed = count_up_to(offsets, cursor + 1, at)
        if passed < 8:
            return cursor + passed, cursor
        cursor += 8
