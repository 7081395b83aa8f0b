"""Virtual environments for a cluster's workers, made of what is installed here, with no download."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import distribution
from pathlib import Path

from packaging.requirements import Requirement

import textmill


def _needed(names):
    """These distributions, and all that they require."""
    found = set(names)
    for name in names:
        requirements = map(Requirement, distribution(name).requires or ())
        found |= _needed(
            [each.name for each in requirements if not each.marker or each.marker.evaluate({"extra": ""})]
        )
    return found


def _link(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def create(folder, version=None):
    """Its Python has what Spark's Arrow workers need, and textmill only if a version is given."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    for name in _needed(["pandas", "pyarrow", *["textmill"] * bool(version)]) - {"textmill"}:
        for file in distribution(name).files:
            if {"..", "tests"}.isdisjoint(file.parts) and file.locate().exists():
                _link(file.locate(), packages / file)
    if version:
        copy = packages / "textmill"
        shutil.copytree(Path(textmill.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__"))
        libraries = [sys.executable, "-m", "compiler", "libraries", copy / "kernels"]
        subprocess.run(libraries, cwd=Path(__file__).parents[2], check=True)
        (copy / "_version.py").write_text(f"__version__ = {version!r}\n")
    return folder / "bin" / "python"
