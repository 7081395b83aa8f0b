"""Compiled kernels on disk, each named after a digest of everything that shaped it.

So nothing here is ever stale, and checkouts may share one store: name it in TEXTMILL_KERNEL_STORE.
A checkout's textmill runs this file by its path to find its kernels. It imports only the standard library.
"""

import hashlib
import os
import platform
import re
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
KERNELS = ROOT / "src" / "textmill" / "kernels"
# On Windows, `machine` names the processor even to a Python that runs under emulation.
_MACHINE = sysconfig.get_platform().removeprefix("win-") if sys.platform == "win32" else platform.machine()
HOST = f"{platform.system()}-{_MACHINE}".lower()

# The files of this package that decide what is in a library.
_COMPILER = ["backend", "frontend", "glue", "simd", "targets"]
_IMPORT = re.compile(rb"^from textmill\.kernels(?:\.(\w+) import| import (\([^)]*|.*))", re.MULTILINE)
_SOURCES: dict[str, bytes] = {}


def folder() -> Path:
    return Path(os.environ.get("TEXTMILL_KERNEL_STORE") or ROOT / "build" / "kernels").absolute()


def checks_bounds() -> bool:
    """Whether to build kernels in which an index out of bounds raises IndexError. Tests ask for them."""
    return bool(os.environ.get("TEXTMILL_CHECK_BOUNDS"))


def traces_branches() -> bool:
    """Whether to build kernels that tell libFuzzer which way they went. They load only beside it."""
    return bool(os.environ.get("TEXTMILL_TRACE_BRANCHES"))


def flavour() -> str:
    """What sets a build for tests apart."""
    return "-checked" * checks_bounds() + "-traced" * traces_branches()


def modules() -> list[str]:
    """The modules that hold kernels."""
    return sorted(path.stem for path in KERNELS.glob("*.py") if b"\n@kernel" in _source(path.stem))


@cache
def pins() -> dict[str, str]:
    """The version of each tool, from the extra `kernels`."""
    extra = re.findall(r"^kernels = \[[^]]*", (ROOT / "pyproject.toml").read_text("utf-8"), re.MULTILINE)
    return dict(re.findall(r'"(\w+)==([^"]+)"', extra[0]))


def suffix(target: str) -> str:
    return ".pyd" if target.startswith("windows") else ".abi3.so"


def place(module: str, target: str, variant: str, extension: str) -> Path:
    """Where the module's object or library belongs, as its source stands now."""
    name = f"{module}-{target}-{variant}{flavour()}-{_digest(module)}{extension}"
    return folder() / name


def fresh_library(module: str, variant: str) -> Path:
    """The module's library for this machine, compiled now if it is not in the store."""
    library = place(module, HOST, variant, suffix(HOST))
    if not library.exists():
        command = [sys.executable, "-m", "compiler", "kernels", module, "--variant", variant]
        run = subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        if not library.exists():
            reason = run.stderr.strip() or "It was edited meanwhile: try again."
            raise ImportError(f"{KERNELS / module}.py has not been compiled as it now stands.\n{reason}")
    return library


def edited_since_read() -> bool:
    """Whether any source differs from what went into this process's digests."""
    return any((KERNELS / f"{module}.py").read_bytes() != source for module, source in _SOURCES.items())


def _source(module: str) -> bytes:
    if module not in _SOURCES:
        _SOURCES[module] = (KERNELS / f"{module}.py").read_bytes()
    return _SOURCES[module]


@cache
def _imports(module: str) -> set[str]:
    named = b" ".join(map(b"".join, _IMPORT.findall(_source(module)))).decode()
    return {name for name in re.findall(r"\w+", named) if (KERNELS / f"{name}.py").exists()} - {"native"}


@cache
def _toolchain() -> bytes:
    sources = b"".join((ROOT / "compiler" / f"{name}.py").read_bytes() for name in _COMPILER)
    return hashlib.sha256(repr(pins()).encode() + sources).digest()


def _digest(module: str) -> str:
    needed = [module]
    for name in needed:
        needed += sorted(_imports(name).difference(needed))
    return hashlib.sha256(_toolchain() + b"".join(map(_source, needed))).hexdigest()[:20]
