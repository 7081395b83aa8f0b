"""Make objects from LLVM code, and libraries from objects, for any platform from any other."""

import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

from llvmlite import binding as llvm

from compiler import glue, simd, store
from compiler.targets import PLATFORMS

_ZIG = [sys.executable, "-m", "ziglang"]
# What LLVM may call in the C library. Windows has them in a library that comes with Python.
_MEMORY = ["memcmp", "memcpy", "memmove", "memset"]
# Numba's name for a variable that holds an address in the compiling process. None may outlive optimisation.
_ADDRESS = "numba.dynamic.globals"
_WINDOWS_IMPORTS = {
    "python3.dll": [*glue.FUNCTIONS, *(f"{name} DATA" for name in glue.DATA)],
    "vcruntime140.dll": _MEMORY,
    "ntdll.dll": ["__chkstk"],
}
# A reference that names no version gets glibc's oldest memcpy, which uses no wide vectors. memmove does.
_MEMCPY = """
declare ptr @memmove(ptr, ptr, i64)
define weak hidden ptr @memcpy(ptr %target, ptr %source, i64 %size) {
    %result = tail call ptr @memmove(ptr %target, ptr %source, i64 %size) nobuiltin
    ret ptr %result
}
"""


@cache
def _machine(target: str, variant: str) -> Any:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    chosen = PLATFORMS[target].variants[variant]
    return llvm.Target.from_triple(PLATFORMS[target].triple).create_target_machine(
        cpu=chosen.processor, features=chosen.features, opt=3, reloc="pic", codemodel="small"
    )


def emit(lowered: Any, module: str, target: str, variant: str) -> bytes:
    """An object that exports the module's entry and nothing else."""
    machine, code = _machine(target, variant), lowered.clone()
    code.link_in(llvm.parse_assembly(str(simd.look_up(PLATFORMS[target].variants[variant]))))
    code.triple, code.data_layout = PLATFORMS[target].triple, str(machine.target_data)
    for symbol in [*code.functions, *code.global_variables]:
        if not symbol.is_declaration and symbol.name != glue.entry(module) and _ADDRESS not in symbol.name:
            symbol.linkage = "internal"
    if target.startswith("windows"):
        code.get_function(glue.entry(module)).storage_class = "dllexport"
        for name in glue.DATA:
            code.get_global_variable(name).storage_class = "dllimport"
    _optimise(code, machine)
    _check_self_contained(code, module)
    if store.traces_branches():
        return _traced(code, target, variant)
    if target == "linux-x86_64":
        code.link_in(llvm.parse_assembly(_MEMCPY))
    content: bytes = machine.emit_object(code)
    return content


def _traced(code: Any, target: str, variant: str) -> bytes:
    """llvmlite lacks LLVM's coverage pass, and Zig's Clang has it."""
    options = [
        "-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp",
        f"-march={PLATFORMS[target].variants[variant].processor}",
        "-fPIC",
    ]
    command = [*_ZIG, "clang", "-O1", *options, "-x", "ir", "-c", "-", "-o", "-"]
    return subprocess.run(command, input=str(code).encode(), stdout=subprocess.PIPE, check=True).stdout


def _optimise(code: Any, machine: Any) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    tuning.loop_vectorization, tuning.slp_vectorization = True, False
    passes = llvm.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(code, passes)
    code.verify()


def _check_self_contained(code: Any, module: str) -> None:
    if any(_ADDRESS in each.name for each in code.global_variables):
        raise ValueError(f"The kernels in {module} use a global array of over 1 MB. Make it an argument.")
    wanted = {each.name for each in [*code.functions, *code.global_variables] if each.is_declaration}
    foreign = {name for name in wanted if not name.startswith("llvm.")} - {
        *glue.FUNCTIONS,
        *glue.DATA,
        *_MEMORY,
    }
    if foreign:
        raise ValueError(
            f"The kernels in {module} need {', '.join(sorted(foreign))}, which a library will not have. "
            "A kernel may not allocate, print, raise or assign to a slice."
        )


def link(objects: list[Path], target: str, library: Path) -> None:
    with tempfile.TemporaryDirectory() as scratch:

        def zig(*arguments: object) -> None:
            subprocess.run([*_ZIG, *map(str, arguments)], cwd=scratch, check=True)

        if target.startswith("linux"):
            zig("ld.lld", "-shared", "--hash-style=both", "-z", "noexecstack", "-o", library, *objects)
        elif target.startswith("darwin"):
            processor = "aarch64" if target.endswith("arm64") else "x86_64"
            options = ["-dynamic", "-target", f"{processor}-macos.11.0", "-fallow-shlib-undefined"]
            options += ["-fno-compiler-rt", "--name", "kernels", "-install_name", library.name]
            options += ["--cache-dir", scratch, "--global-cache-dir", scratch]
            zig("build-lib", *options, f"-femit-bin={library}", *objects)
        else:
            for name, symbols in _WINDOWS_IMPORTS.items():
                Path(scratch, f"{name}.def").write_text("\n".join([f"LIBRARY {name}", "EXPORTS", *symbols]))
                zig("dlltool", "-m", "i386:x86-64", "-d", f"{name}.def", "-l", f"{name}.lib")
            # Code that uses floats refers to _fltused, only so that a C runtime would be linked.
            options = ["-dll", "-noentry", "-noimplib", "-Brepro", "-alternatename:_fltused=__ImageBase"]
            imports = [f"{name}.lib" for name in _WINDOWS_IMPORTS]
            zig("lld-link", *options, f"-out:{library}", *objects, *imports)
