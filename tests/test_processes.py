"""Threads, forks, the kernel cache, bounds checks and other processors."""

import os
import platform
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pyarrow as pa
import pytest

import textmill as tm

JOB = """
import pyarrow as pa, textmill as tm
from textmill import kernels
compiled = []
kernels.compiling.append(lambda: compiled.append(1))
print(tm.count(pa.array(["$A $B"]), tm.cashtags())[0], "compiled" if compiled else "cached")
"""


def start(script=JOB, **environment):
    environment = {name: str(value) for name, value in (os.environ | environment).items()}
    return subprocess.Popen(
        [sys.executable, "-c", script], env=environment, stdout=subprocess.PIPE, text=True
    )


def output(process):
    return process.communicate()[0].strip()


def test_the_cache_survives_races_damage_and_edits(tmp_path):
    cache, source = tmp_path / "cache", tmp_path / "source"
    assert {output(each)[0] for each in [start(TEXTMILL_CACHE_DIR=cache) for _ in range(3)]} == {"2"}
    assert output(start(TEXTMILL_CACHE_DIR=cache)) == "2 cached"

    damaged = next(cache.glob("*/*bound_groups"))
    damaged.write_bytes(damaged.read_bytes()[:-100])
    assert output(start(TEXTMILL_CACHE_DIR=cache)) == "2 compiled"

    shutil.copytree(Path(tm.__file__).parent, source / "textmill")
    assert output(start(TEXTMILL_CACHE_DIR=cache, PYTHONPATH=source)) == "2 cached"
    called = source / "textmill/kernels/twitter.py"
    called.write_bytes(called.read_bytes().replace(b"SPACE != 0", b"SPACE == 0"))
    assert output(start(TEXTMILL_CACHE_DIR=cache, PYTHONPATH=source)) == "0 compiled"


def test_nowhere_to_write(tmp_path):
    (tmp_path / "file").touch()
    assert output(start(TEXTMILL_CACHE_DIR=tmp_path / "file/cache")) == "2 compiled"


@pytest.mark.skipif(sys.platform != "linux", reason="Uses Linux's folders and permissions.")
def test_without_a_home_the_cache_is_temporary_and_private(tmp_path):
    (tmp_path / "file").touch()
    environment = {"TEXTMILL_CACHE_DIR": "", "XDG_CACHE_HOME": tmp_path / "file", "TMPDIR": tmp_path}
    assert [output(start(**environment)) for _ in range(2)] == ["2 compiled", "2 cached"]
    next(tmp_path.glob("textmill-*")).chmod(0o777)
    assert output(start(**environment)) == "2 compiled"


def test_one_finder_between_threads():
    finder, texts = (
        tm.keywords({"a b": "c"}, ignore_case=True),
        [pa.array([f"{n} A b"] * (n * 5_000)) for n in range(1, 17)],
    )
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda column: tm.replace(column, finder), texts))
    assert [result.unique().to_pylist() for result in results] == [[f"{n} c"] for n in range(1, 17)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="No fork here.")
def test_one_finder_after_a_fork():
    script = """
import os, signal, pyarrow as pa, textmill as tm
finder, column = tm.keywords({"a": "b"}), pa.array(["a c"] * 2_000_000)
expected = tm.replace(column, finder)
if not os.fork():
    signal.alarm(60)
    os._exit(tm.replace(column, finder) != expected)
print(os.wait()[1], expected[0])
"""
    assert output(start(script)) == "0 b c"


def rerun_properties(selection, **environment):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-qx",
        "-p",
        "no:cacheprovider",
        Path(__file__).with_name("test_properties.py"),
        "-k",
        selection,
    ]
    run = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout


def test_properties_hold_with_bounds_checks_on():
    rerun_properties("test_", NUMBA_BOUNDSCHECK="1")


@pytest.mark.skipif(platform.machine() != "x86_64", reason="Names x86 features.")
@pytest.mark.parametrize("features", ["", "+sse2,+ssse3"], ids=["portable shuffle", "16-byte shuffle"])
def test_processors_with_narrower_vectors(features):
    rerun_properties("large_dictionary", NUMBA_CPU_NAME="x86-64", NUMBA_CPU_FEATURES=features)


def test_a_lazy_span_table_may_itself_call_a_verb():
    """It is collected while the pool's threads wait for it."""
    pytest.importorskip("polars")
    script = """
import faulthandler, polars as pl, textmill as tm
faulthandler.dump_traceback_later(100, exit=True)
frame = pl.select(id=pl.int_range(500_000), text=pl.lit("ask @zork now")).lazy()
found = tm.find(frame, tm.keywords(["zork"]), column="text", into="s")
spans = found.select("id", "s").explode("s").unnest("s")
print(*tm.mask(frame, tm.spans(spans, on="id"), column="text").collect()["text"].unique())
"""
    assert output(start(script)) == "ask @**** now"
