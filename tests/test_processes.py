"""Threads and forks."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest

import textmill as tm


def output(script):
    return subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True).stdout.strip()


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
    assert output(script) == "0 b c"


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
    assert output(script) == "ask @**** now"
