"""Set up .venv in this checkout, and there run the demo or the tests, or build the wheels.

It needs only Python.

python scripts/run.py demo
python scripts/run.py test [pytest's arguments]
python scripts/run.py wheels [platforms]
"""

import subprocess
import sys
import tempfile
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


def all_tests(pytest):
    """Spark's tests run beside the others, in a process of their own, and are reported after them."""
    quick = "not slow and not cluster"
    with tempfile.TemporaryFile() as report:
        streams = {"stdout": report, "stderr": subprocess.STDOUT}
        with subprocess.Popen([*pytest, "-q", "-m", f"spark and {quick}"], cwd=ROOT, **streams) as spark:
            failed = subprocess.call([*pytest, "-q", "-m", f"not spark and {quick}"], cwd=ROOT)
            print("\nSpark's tests:", flush=True)
        report.seek(0)
        sys.stdout.buffer.write(report.read())
    return failed or spark.returncode


def main(task="", *arguments):
    if task not in TASKS:
        return __doc__
    if sys.version_info < (3, 11):  # noqa: UP036 (this runs before anything has checked)
        return "textmill needs Python 3.11 or later."
    requirement, command = TASKS[task]
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    print(f"Installing {requirement} into .venv. The first time, this compiles the kernels.", flush=True)
    if failed := subprocess.call([PYTHON, "-m", "pip", "install", "-q", "--editable", requirement], cwd=ROOT):
        return failed
    if task == "test" and not arguments:
        return all_tests([PYTHON, *command])
    return subprocess.call([PYTHON, *command, *arguments], cwd=ROOT)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
