"""Fuzz one scanner: python -m tests.fuzzing TARGET [libFuzzer's options, such as -max_total_time=60]

The fuzzer is guided by the branches of textmill's Python and of its kernels, which also check bounds.
It needs Linux on x86-64, and the extras `test` and `fuzz`.
"""

import ctypes
import os
import sys

import atheris

os.environ |= {"TEXTMILL_CHECK_BOUNDS": "1", "TEXTMILL_TRACE_BRANCHES": "1"}
# The kernels call libFuzzer, so its symbols must be visible to them.
ctypes.CDLL(os.path.join(atheris.path(), "ubsan_with_fuzzer.so"), ctypes.RTLD_GLOBAL)

with atheris.instrument_imports(include=["textmill"]):
    from tests.fuzzing.targets import TARGETS

    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}The targets are {', '.join(TARGETS)}.")
    # textmill's modules load on use, so the fuzzing stays inside this block.
    atheris.Setup([sys.argv[0], "-max_len=64", "-len_control=0", *sys.argv[2:]], TARGETS[sys.argv[1]])
    atheris.Fuzz()
