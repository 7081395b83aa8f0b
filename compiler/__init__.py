"""Compile textmill's kernels into extension modules. This is part of the build, and is not installed.

frontend  Numba turns a kernel module into LLVM code, with `simd` for the intrinsics.
glue      Each kernel gets a Python entry point, generated from its signature.
backend   LLVM makes an object for each variant in `targets`, and Zig's linkers make libraries.
store     Results are kept under a digest of their sources, so only what was edited is compiled.
hook      The build backend's way in. `python -m compiler` is the contributor's.
"""
