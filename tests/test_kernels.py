"""The glue round the kernels, their variants, and how a checkout keeps them fresh."""

import os
import platform
import shutil
import subprocess
import sys
import threading
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest

import textmill as tm
from textmill import kernels
from textmill.kernels import native

ROOT = Path(__file__).parents[1]
PROPERTIES = sorted(ROOT.glob("tests/**/test_*properties.py"))
can_compile = pytest.mark.skipif(
    not (find_spec("numba") and Path(tm.__file__).is_relative_to(ROOT / "src")),
    reason="Needs a checkout with the extra `kernels`.",
)


def python(*arguments, **environment):
    environment = {name: str(value) for name, value in (os.environ | environment).items()}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, *arguments], env=environment, text=True, **streams)


def output(process):
    return process.communicate()[0].strip()


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "wrong",
    [
        np.zeros(3, np.int32),
        np.zeros(3, np.uint64),
        np.zeros(3, np.float64),
        np.zeros(3, ">i8"),
        np.zeros(3, "M8[s]"),
        np.zeros((3, 1), np.int64),
        np.zeros(6, np.int64)[::2],
        read_only(np.zeros(3, np.int64)),
        [0, 0, 0],
        None,
    ],
    ids=repr,
)
def test_an_array_of_another_type_or_shape_is_refused_and_the_others_are_let_go(wrong):
    starts = np.arange(2)
    references = sys.getrefcount(starts)
    with pytest.raises(TypeError, match="out_offsets to be a writable, contiguous 1-D array of int64"):
        kernels.splice.add_up_sizes(starts, starts, wrong)
    assert sys.getrefcount(starts) == references


def test_a_call_with_too_few_arguments_is_refused():
    with pytest.raises(TypeError, match="takes 3 arguments: starts, ends, out_offsets"):
        kernels.splice.add_up_sizes(np.arange(2))


def test_inputs_may_be_read_only_or_unaligned_and_are_let_go():
    starts = np.frombuffer(b"?" + np.array([1, 5]).tobytes(), np.int64, offset=1)
    offsets = np.empty(3, np.longlong)
    references = sys.getrefcount(offsets)
    assert kernels.splice.add_up_sizes(starts, np.array([3, 9]), offsets) is None
    assert offsets.tolist() == [0, 2, 6]
    assert sys.getrefcount(offsets) == references


def test_a_kernel_lets_other_threads_run():
    """With no switches by the clock, this thread can see the other's work half done only if it does."""
    ends, offsets = np.ones(2_000_000, np.int64), np.zeros(2_000_001, np.int64)
    starts, seen, interval = np.zeros_like(ends), threading.Event(), sys.getswitchinterval()
    finished = []

    def work():
        for _ in range(2_000):
            kernels.splice.add_up_sizes(starts, ends, offsets)
            if seen.is_set():
                return
        finished.append(True)

    kernels.splice.add_up_sizes(starts, ends, offsets)
    sys.setswitchinterval(1_000)
    try:
        thread = threading.Thread(target=work)
        thread.start()
        seen.set()
        thread.join()
    finally:
        sys.setswitchinterval(interval)
    assert not finished


KERNEL = """
from textmill.kernels.jit import Found, Ints, kernel
from textmill.kernels.term import term

@kernel
def add(numbers: Ints, index: int, negate: bool) -> tuple[int, bool]:
    return numbers[index] + term(), not negate

@kernel
def width(found: Found) -> int:
    return found.shape[1]
"""
HELPER = "from textmill.kernels.jit import helper\n\n@helper\ndef term() -> int:\n    return {}\n"
CALL = "import numpy as np; from textmill.kernels.trial import *; print({})"
ADD = CALL.format("add(np.arange(3), np.int32(2), False)")


@pytest.fixture
def checkout(tmp_path):
    """A copy of this checkout with one more kernel, and a function that starts a script in it."""
    for folder in "src", "compiler":
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(ROOT / "pyproject.toml", tmp_path)
    (tmp_path / "src/textmill/kernels/trial.py").write_text(KERNEL)
    (tmp_path / "src/textmill/kernels/term.py").write_text(HELPER.format(1))
    settings = {"PYTHONPATH": tmp_path / "src", "TEXTMILL_KERNEL_STORE": tmp_path / "store"}
    return lambda script, **more: python("-c", script, **settings, **more)


@can_compile
def test_an_edited_kernel_is_rebuilt_or_refused(checkout, tmp_path):
    assert [output(each) for each in [checkout(ADD) for _ in range(3)]] == ["(3, True)"] * 3
    assert "index to be of type int64" in output(checkout(CALL.format("add(np.arange(3), 1.5, False)")))
    assert "with 4 lines" in output(checkout(CALL.format("width(np.zeros((3, 5), np.int64))")))

    helper = tmp_path / "src/textmill/kernels/term.py"
    helper.write_text(HELPER.format(40))
    assert output(checkout(ADD)) == "(42, True)"

    project = tmp_path / "pyproject.toml"
    project.write_text(project.read_text().replace('"numba==', '"numba==0.'))
    refusal = output(checkout(ADD))
    assert "trial.py has not been compiled as it now stands" in refusal
    assert "run: python -m pip install --editable ." in refusal


@can_compile
def test_bounds_checks_catch_an_index_past_either_end(checkout):
    for index in 3, -1:
        script = CALL.format(f"add(np.arange(3), {index}, False)")
        assert "IndexError: The kernel add went out" in output(checkout(script, TEXTMILL_CHECK_BOUNDS=1))


def test_a_copy_of_the_source_alone_says_to_install_it(tmp_path):
    libraries = shutil.ignore_patterns("*.so", "*.pyd")
    shutil.copytree(Path(tm.__file__).parent, tmp_path / "textmill", ignore=libraries)
    assert "Install it with pip" in output(
        python("-c", "import textmill.kernels.splice", PYTHONPATH=tmp_path)
    )


def rerun(*tests, **environment):
    options = ["-qx", "-p", "no:cacheprovider", "-m", "not spark and not slow"]
    run = python("-m", "pytest", *options, *tests, **environment)
    report = output(run)
    assert run.returncode == 0, report


@can_compile
def test_properties_hold_with_bounds_checks_on():
    command = "-m", "compiler", "kernels", "--variant", native.variant()
    compiling = python(*command, PYTHONPATH=ROOT, TEXTMILL_CHECK_BOUNDS=1)
    assert output(compiling) == ""
    rerun(*PROPERTIES, TEXTMILL_CHECK_BOUNDS=1)


@pytest.mark.slow
@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="Only x86-64 has variants.")
@pytest.mark.parametrize(("level", "variant"), [("sse4_2", "baseline"), ("avx2", "avx2")])
def test_cases_and_properties_hold_on_the_narrower_variants(level, variant):
    if native.variant() in ("baseline", variant):
        pytest.skip("The other tests run this variant here, or the processor cannot.")
    script = "from textmill import kernels; print(kernels.splice.splice.__self__.__spec__.origin)"
    assert variant in Path(output(python("-c", script, ARROW_USER_SIMD_LEVEL=level))).name
    rerun(ROOT / "tests/test_cases.py", *PROPERTIES, ARROW_USER_SIMD_LEVEL=level)
