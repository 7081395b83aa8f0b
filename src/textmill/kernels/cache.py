"""Compiled kernels on disk.

Numba's own cache shares an unlocked index between processes, misses edits to the functions that
a kernel calls, and raises where nothing is writable. Here a kernel is one file, put in place by
a rename and checked when read, in a folder named after everything that shapes machine code.
"""

import contextlib
import hashlib
import os
import sys
import tempfile
from functools import cache
from importlib.resources import files
from pathlib import Path

import llvmlite
import numba
import platformdirs
from numba.core.registry import cpu_target

_CHECKSUM_SIZE = 32


def read(name: str) -> bytes | None:
    """What `write` stored under this name, if it is there and whole."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            stored = (folder / name).read_bytes()
            checksum, content = stored[:_CHECKSUM_SIZE], stored[_CHECKSUM_SIZE:]
            if _trusted(folder) and hashlib.sha256(content).digest() == checksum:
                return content
    return None


def write(name: str, content: bytes) -> None:
    """Store in the first folder that takes it. If none does, the next process compiles again."""
    for folder in _folders():
        with contextlib.suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            if _trusted(folder):
                with tempfile.TemporaryDirectory(dir=folder) as scratch:
                    draft = Path(scratch, name)
                    draft.write_bytes(hashlib.sha256(content).digest() + content)
                    draft.replace(folder / name)
                return


def _trusted(folder: Path) -> bool:
    """Cached kernels are code, so nobody else may be able to write them."""
    if sys.platform == "win32":
        return True
    status = folder.lstat()
    return status.st_uid == os.getuid() and not status.st_mode & 0o022


@cache
def _folders() -> list[Path]:
    build = _build_id()
    if chosen := os.environ.get("TEXTMILL_CACHE_DIR"):
        return [Path(chosen, build)]
    folders = [platformdirs.user_cache_path("textmill") / build]
    if sys.platform != "win32":
        with contextlib.suppress(OSError):  # Even a temporary folder may be lacking.
            folders.append(Path(tempfile.gettempdir(), f"textmill-{os.getuid()}-{build}"))
    return folders


def _build_id() -> str:
    processor = cpu_target.target_context.codegen().magic_tuple()
    toolchain = (sys.version, numba.__version__, llvmlite.__version__, numba.config.BOUNDSCHECK)
    digest = hashlib.sha256(repr((processor, toolchain)).encode())
    for source in sorted(files("textmill.kernels").iterdir(), key=lambda entry: entry.name):
        if source.name.endswith(".py"):
            digest.update(source.read_bytes())
    return digest.hexdigest()[:20]
