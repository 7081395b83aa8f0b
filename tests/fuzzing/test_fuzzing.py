"""A short, seeded run of the fuzzer on each target."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.fuzzing.targets import TARGETS


@pytest.mark.slow
@pytest.mark.parametrize("target", TARGETS)
def test_the_fuzzer_finds_nothing(target, tmp_path):
    pytest.importorskip("atheris")
    options = ["-seed=1", "-runs=3000", f"-artifact_prefix={tmp_path}/"]
    command = [sys.executable, "-m", "tests.fuzzing", target, *options]
    run = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr[-3000:]
