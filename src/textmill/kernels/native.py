"""The decorators of kernel modules, as they act at run time: a kernel stands for its machine code.

The compiler reads the same modules with decorators of its own.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from importlib.machinery import ExtensionFileLoader, ModuleSpec
from importlib.util import module_from_spec
from types import ModuleType
from typing import ParamSpec, TypeVar, cast

import pyarrow as pa

P = ParamSpec("P")
R = TypeVar("R")

_HERE = os.path.dirname(__file__)
_SUFFIX = ".pyd" if sys.platform == "win32" else ".abi3.so"


def variant() -> str:
    """The code that suits this processor. Arrow has asked it, and heeds ARROW_USER_SIMD_LEVEL."""
    level: str = pa.runtime_info().simd_level
    return level if level in ("avx2", "avx512") else "baseline"


def _library(module: str) -> str:
    """A wheel holds one library for each variant. A checkout holds none, but can compile what is edited."""
    shipped = os.path.join(_HERE, f"_{variant()}{_SUFFIX}")
    if os.path.exists(shipped):
        return shipped
    return str(_checkout()(module.rpartition(".")[2], variant()))


@cache
def _checkout() -> Callable[[str, str], object]:
    import runpy

    store = os.path.join(os.path.realpath(_HERE), "..", "..", "..", "compiler", "store.py")
    if not os.path.exists(store):
        raise ImportError(
            f"This copy of textmill has no kernels for this machine in {_HERE}. "
            "Install it with pip, here or from a wheel for this platform, instead of copying its files."
        )
    return cast(Callable[[str, str], object], runpy.run_path(store)["fresh_library"])


@cache
def _compiled(module: str) -> ModuleType:
    path = _library(module)
    loader = ExtensionFileLoader(module, path)
    compiled = module_from_spec(ModuleSpec(module, loader, origin=path))
    loader.exec_module(compiled)
    return compiled


def kernel(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that Python calls, with positional arguments.

    It has one signature, its annotations, against which each call is checked. It drops the GIL.
    """
    return cast(Callable[P, R], getattr(_compiled(function.__module__), function.__name__))


def helper(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a small function that kernels inline."""
    return function


def routine(function: Callable[P, R]) -> Callable[P, R]:
    """Mark a function that kernels call, too large or too rarely run to be worth inlining."""
    return function
