"""How Numba compiles kernels and their helpers. In both, an index is never negative.

Numba lets `array[-1]` count from the end, and so tests the sign of every index. Kernels never
do that, so their inner loops are spared the tests. With bounds checks on, a negative index is an
error here.
"""

from functools import cache
from typing import Any

from numba import types
from numba.core import codegen, compiler, compiler_machinery, ir, typed_passes


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple) and all(isinstance(each, types.Integer) for each in index):
        return types.UniTuple(types.uintp, len(index))
    return types.uintp if isinstance(index, types.Integer) else index


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.FunctionPass):  # type: ignore[misc]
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


class _Pipeline(compiler.CompilerBase):  # type: ignore[misc]
    def define_pipelines(self) -> list[Any]:
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, typed_passes.NoPythonSupportedFeatureValidation)
        passes.finalize()
        return [passes]


class KernelPipeline(_Pipeline):
    """An array that is written overlaps no other argument. LLVM needs that to vectorise a table look-up."""

    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = True
        return super().define_pipelines()


class _DraftLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        pass


class _DraftCodegen(codegen.JITCPUCodegen):  # type: ignore[misc]
    _library_class = _DraftLibrary

    def _customize_tm_options(self, options: dict[str, Any]) -> None:
        super()._customize_tm_options(options)
        options["opt"] = 0


@cache
def _drafts() -> _DraftCodegen:
    return _DraftCodegen("textmill.helpers")


class HelperPipeline(_Pipeline):
    """A helper's own machine code never runs, so no time goes into it. Each kernel optimises its copy."""

    def define_pipelines(self) -> list[Any]:
        self.state.library = _drafts().create_library(self.state.func_id.func_qualname)
        return super().define_pipelines()
