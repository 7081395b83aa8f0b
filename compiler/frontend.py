"""Turn a kernel module into LLVM code that suits any 64-bit processor.

Numba types and lowers the functions. It neither optimises nor runs them: `backend` does the rest.
This leans on Numba's internals, which is why its version is pinned.
"""

import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any, get_args, get_origin

import numba
import numpy as np
from llvmlite import binding as llvm
from numba import types
from numba.core import codegen, compiler, compiler_machinery, ir, typed_passes
from numba.core.registry import CPUDispatcher, cpu_target

from compiler import glue, simd, store

_SCALARS = {int: types.int64, bool: types.boolean, float: types.float64}
_OPTIONS = {
    "nopython": True,
    "_nrt": False,  # Nothing allocates, so reference counting would only cost time.
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    "no_cpython_wrapper": True,
    "boundscheck": store.checks_bounds(),
}


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple) and all(isinstance(each, types.Integer) for each in index):
        return types.UniTuple(types.uintp, len(index))
    return types.uintp if isinstance(index, types.Integer) else index


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.FunctionPass):  # type: ignore[misc]
    """Numba lets `array[-1]` count from the end, and so tests the sign of every index.

    Kernels never do that, so their loops are spared the tests. With bounds checks on, it is an error.
    """

    _name = "textmill_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for site, signature in list(state.calltypes.items()):
            indexes = isinstance(site, ir.SetItem) or getattr(site, "op", None) == "getitem"
            if indexes and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                del state.calltypes[site]
                state.calltypes[site] = signature.replace(args=(array, _unsigned(index), *value))
        return True


class _HelperPipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, typed_passes.NoPythonSupportedFeatureValidation)
        passes.finalize()
        return [passes]


class _KernelPipeline(_HelperPipeline):
    """An array that is written overlaps no other argument. LLVM needs that to vectorise a table look-up."""

    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = True
        return super().define_pipelines()


class _Draft(codegen.JITCodeLibrary):  # type: ignore[misc]
    """One function's code and the drafts that it calls, kept as they are."""

    def __init__(self, owner: Any, name: str) -> None:
        super().__init__(owner, name)
        self.called: list[_Draft] = []

    def add_linking_library(self, library: Any) -> None:
        if isinstance(library, _Draft):
            self.called.append(library)

    def add_llvm_module(self, module: Any) -> None:
        self._final_module.link_in(module)

    def finalize(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class _Drafts(codegen.JITCPUCodegen):  # type: ignore[misc]
    _library_class = _Draft

    def set_env(self, name: str, environment: Any) -> None:
        pass


def _numba_type(hint: Any) -> Any:
    """None for a tuple or a vector, which helpers take as they come."""
    if get_origin(hint) is not Annotated:
        return _SCALARS.get(hint)
    array = get_args(hint)[1]
    element = numba.from_dtype(np.dtype(array.element))
    return types.Array(element, array.dimensions, "C", readonly=not array.written)


class _Function(CPUDispatcher):  # type: ignore[misc]
    """Compiled once, for its annotations, not again for each constant or narrow integer it is given."""

    def __init__(self, function: Callable[..., Any], pipeline: type = _HelperPipeline, **options: bool):
        super().__init__(function, targetoptions=_OPTIONS | options, pipeline_class=pipeline)
        self.hints = {name: hint for name, hint in function.__annotations__.items() if name != "return"}
        self.declared = tuple(map(_numba_type, self.hints.values()))

    def get_call_template(self, given: Any, keywords: Any) -> Any:
        pairs = zip(self.declared, given, strict=True)
        return super().get_call_template([declared or each for declared, each in pairs], keywords)


class _Kernel(_Function):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function, _KernelPipeline)


def _stand_in(name: str, **contents: Any) -> None:
    sys.modules[name] = module = ModuleType(name)
    vars(module).update(contents)


@cache
def _prepare() -> None:
    """Make Numba write drafts, and make kernel modules import with no more of textmill than themselves."""
    context = cpu_target.target_context
    context.refresh()
    context._internal_codegen = _Drafts("textmill")
    _stand_in("textmill", __path__=[str(store.KERNELS.parent)])
    _stand_in(
        "textmill.kernels.native",
        kernel=_Kernel,
        helper=lambda function: _Function(function, forceinline=True),
        routine=_Function,
    )
    declared = vars(import_module("textmill.kernels.simd"))
    declared.update({name: each for name, each in vars(simd).items() if name in declared and name[0] != "_"})


def lower(module: str) -> Any:
    """An extension module's code: the kernels, all that they call, and their entry points."""
    _prepare()
    source = import_module(f"textmill.kernels.{module}")
    extension, drafts = glue.Extension(cpu_target.target_context, module), []
    for each in vars(source).values():
        if isinstance(each, _Kernel) and each.py_func.__module__ == source.__name__:
            each.compile(each.declared)
            result = each.overloads[each.declared]
            extension.add(each.py_func.__name__, each.hints, result.fndesc)
            drafts.append(result.library)
    code = llvm.parse_assembly(str(extension.finish()))
    for draft in drafts:
        drafts += [each for each in dict.fromkeys(draft.called) if each not in drafts]
        code.link_in(draft._final_module, preserve=True)
    return code
