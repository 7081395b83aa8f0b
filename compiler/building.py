"""Fill the store with what it lacks, on every core. Any number of processes may do so at once."""

import os
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from importlib import metadata
from itertools import repeat
from multiprocessing import get_context
from pathlib import Path

from compiler import store
from compiler.targets import PLATFORMS

#: A platform's name, and a variant's.
Target = tuple[str, str]


class BuildError(Exception):
    pass


def every_variant(platform: str) -> list[Target]:
    if platform not in PLATFORMS:
        raise BuildError(f"textmill has no kernels for {platform}, only for {', '.join(PLATFORMS)}.")
    return [(platform, variant) for variant in PLATFORMS[platform].variants]


def compile_modules(modules: list[str], targets: list[Target], *, separately: bool = False) -> None:
    """Make each module's objects and, if they are to be loaded `separately`, its libraries."""
    lacking = [module for module in modules if _lacking(module, targets, separately)]
    if not lacking:
        return
    _require_tools()
    # Numba's settings must not shape a library. The workers inherit this.
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        del os.environ[name]
    if len(lacking) == 1:
        _compile(lacking[0], targets, separately)
        return
    lacking.sort(key=lambda module: -(store.KERNELS / f"{module}.py").stat().st_size)
    with ProcessPoolExecutor(min(len(lacking), os.cpu_count() or 1, 8), get_context("spawn")) as pool:
        list(pool.map(_compile, lacking, repeat(targets), repeat(separately)))


def write_libraries(platform: str, folder: Path) -> None:
    """Write what the platform's wheel holds: for each variant, one library of all the kernels."""
    if store.flavour():
        raise BuildError("To build a wheel, unset TEXTMILL_CHECK_BOUNDS and TEXTMILL_TRACE_BRANCHES.")
    compile_modules(store.modules(), every_variant(platform))
    from compiler import backend

    for _, variant in every_variant(platform):
        objects = [store.place(module, platform, variant, ".o") for module in store.modules()]
        backend.link(objects, platform, folder / f"_{variant}{store.suffix(platform)}")


def _lacking(module: str, targets: list[Target], separately: bool) -> list[Target]:
    return [
        (platform, variant)
        for platform, variant in targets
        if not store.place(module, platform, variant, store.suffix(platform) if separately else ".o").exists()
    ]


def _require_tools() -> None:
    for tool, pinned in store.pins().items():
        try:
            found = metadata.version(tool)
        except metadata.PackageNotFoundError:
            found = "none"
        if found != pinned:
            raise BuildError(
                f"Compiling kernels takes {tool} {pinned}, and this Python has {found}. "
                f"In {store.ROOT}, run: python -m pip install --editable .\n"
                "With the extra `kernels` installed, edits are compiled as they are needed."
            )


def _compile(module: str, targets: list[Target], separately: bool) -> None:
    from filelock import FileLock

    store.folder().mkdir(parents=True, exist_ok=True)
    with FileLock(store.place(module, "any", "any", ".lock")):  # Only so that no work is done twice.
        if not _lacking(module, targets, separately):
            return
        from compiler import backend, frontend

        if unbuilt := _lacking(module, targets, separately=False):
            lowered = frontend.lower(module)
            if store.edited_since_read():
                raise BuildError("A kernel was edited while it was being compiled. Try again.")
        for platform, variant in unbuilt:
            with _whole(store.place(module, platform, variant, ".o")) as draft:
                draft.write_bytes(backend.emit(lowered, module, platform, variant))
        for platform, variant in _lacking(module, targets, separately):
            with _whole(store.place(module, platform, variant, store.suffix(platform))) as draft:
                backend.link([store.place(module, platform, variant, ".o")], platform, draft)


@contextmanager
def _whole(path: Path) -> Iterator[Path]:
    """A file appears in the store complete, or not at all."""
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        yield Path(scratch, path.name)
        Path(scratch, path.name).replace(path)
