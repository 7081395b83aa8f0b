"""Hatchling's build hook. A wheel gets the libraries; an editable install fills the checkout's store."""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        self._scratch = tempfile.TemporaryDirectory()
        if version == "editable":
            self._compiler("kernels")
            return
        platform = os.environ.get("TEXTMILL_PLATFORM") or self._read("store")["HOST"]
        self._compiler("libraries", self._scratch.name, "--platform", platform)
        for library in Path(self._scratch.name).iterdir():
            build_data["force_include"][str(library)] = f"textmill/kernels/{library.name}"
        build_data["pure_python"] = False
        build_data["tag"] = f"cp311-abi3-{self._read('targets')['PLATFORMS'][platform].wheel_tag}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()

    def _compiler(self, *arguments: str) -> None:
        subprocess.run([sys.executable, "-m", "compiler", *arguments], cwd=self.root, check=True)

    def _read(self, module: str) -> dict[str, Any]:
        """Hatchling loads this file by its path, so its neighbours cannot be imported."""
        return runpy.run_path(os.path.join(self.root, "compiler", f"{module}.py"))
