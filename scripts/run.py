"""Set up .venv in this checkout and there run the demo or the tests, or build the wheels.

It needs only Python.

python scripts/run.py demo
python scripts/run.py test [pytest's arguments]
python scripts/run.py wheels [platforms]
"""

import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
# For each task: what to install, and Python's arguments.
TASKS = {
    "demo": (".", ["scripts/demo.py"]),
    "test": (".[test]", ["-m", "pytest"]),
    "wheels": (".[kernels]", ["-m", "compiler", "wheels"]),
}


def main(task="", *arguments):
    if task not in TASKS:
        return __doc__
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything has checked)
        return "textmill needs Python 3.11 or later."
    requirement, command = TASKS[task]
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing {requirement} into .venv. The first time, this compiles the kernels.", flush=True)
    failed = subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", requirement], cwd=ROOT)
    return failed or subprocess.call([PYTHON, *command, *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
