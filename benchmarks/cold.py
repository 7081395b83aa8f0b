"""The first process on a new machine, and Spark's first query. Both run this checkout's wheel, unpacked."""

import compileall
import html
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.corpora import distinct
from benchmarks.timing import Report, check
from compiler.store import HOST, ROOT

# Arrow imports pandas, if it can, to make its first array. That is most of such a process's time.
NO_PANDAS = """
import sys
class Absent:
    def find_spec(name, *_):
        if name == "pandas":
            raise ModuleNotFoundError(name=name)
sys.meta_path.insert(0, Absent)
"""
ARRAY = """
import pyarrow as pa
texts = pa.array(["Zork met AS &amp; @blip in %city"] * 10)
"""
VERBS = """
import textmill as tm
frame = pa.table({"text": texts, "city": ["Oslo"] * 10, "spans": [[{"start": 0, "end": 4}]] * 10})
frame = tm.mask(frame, tm.spans("spans", unit="codepoint"), column="text")
frame = tm.replace(frame, {"AS": "Alan Sir"}, column="text")
frame = tm.unescape_html(frame, column="text")
frame = tm.fill(frame, column="text")
frame = tm.extract(frame, tm.mentions(), column="text", into="mentions")
print(frame["text"][9].as_py(), *frame["mentions"][9].as_py())
"""
ANSWER = "**** met Alan Sir & @blip in Oslo @blip"

# Java has run the same scan once, so that the time is the Python side's: importing, planning and working.
SPARK = """
import sys, time
from pyspark.sql import SparkSession, functions as F
settings = {"spark.ui.enabled": "false", "spark.ui.showConsoleProgress": "false", "spark.log.level": "ERROR"}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
frame = spark.read.parquet(sys.argv[1])
frame.write.format("noop").mode("overwrite").save()
start = time.perf_counter()
%s
frame.write.format("noop").mode("overwrite").save()
print(time.perf_counter() - start, ascii(frame.filter("id = 0").first().text))
"""
SPARK_VERB = "import textmill as tm; frame = tm.unescape_html(frame, column='text')"
SPARK_FLOOR = "frame = frame.withColumn('text', F.arrow_udf(lambda texts: texts, 'string')('text'))"
FIRST_ROW = "Fish &amp; chips"


class Machine:
    """A folder that holds textmill as pip installs it, and is the processes' home and temporary folder."""

    def __init__(self, folder):
        self.folder = folder
        build = [sys.executable, "-m", "compiler", "wheels", HOST, "--folder", folder]
        subprocess.run(build, cwd=ROOT, stdout=subprocess.DEVNULL, check=True)
        with zipfile.ZipFile(next(folder.glob("*.whl"))) as wheel:
            wheel.extractall(folder / "packages")
        compileall.compile_dir(folder / "packages", quiet=1)
        homes = dict.fromkeys(["HOME", "TMPDIR", "XDG_CACHE_HOME"], str(folder))
        spark = {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
        self.environment = os.environ | homes | spark | {"PYTHONPATH": str(folder / "packages")}

    def run(self, script, *arguments):
        """What the script prints, and its seconds."""
        command, start = [sys.executable, "-c", script, *arguments], time.perf_counter()
        process = subprocess.run(
            command, cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        check(process.returncode == 0, process.stderr)
        return process.stdout.strip(), time.perf_counter() - start

    def files(self):
        return {path: path.stat().st_mtime_ns for path in self.folder.rglob("*")}


def processes(report, machine, rounds):
    """Nothing is written, so every process is like the first."""
    before = machine.files()
    for prelude, kind in ("", "with pandas installed"), (NO_PANDAS, "with no pandas"):
        runs = [(machine.run(prelude + ARRAY + VERBS), machine.run(prelude + ARRAY)) for _ in range(rounds)]
        check({printed for (printed, _), _ in runs} == {ANSWER}, "the five verbs")
        ours, floor = (statistics.median(seconds for _, seconds in each) for each in zip(*runs, strict=True))
        work, note = f"A process that runs five verbs, {kind}", f"{ours / floor:.2f} times as long"
        report.ratio(work, ours, "one that makes an Arrow array", floor, 1 / 1.25, note)
    check(machine.files() == before, "a process wrote a file")


def first_queries(report, machine, tweets, rows=1_000_000, rounds=3):
    texts = pa.concat_arrays([pa.array([FIRST_ROW]), distinct(tweets, rows - 1)])
    table, folder = pa.table({"id": np.arange(rows), "text": texts}), machine.folder / "rows"
    folder.mkdir()
    share = -(-rows // os.cpu_count())
    for start in range(0, rows, share):
        pq.write_table(table.slice(start, share), folder / f"{start}.parquet", compression="none")

    def seconds(query, expected):
        time, first = machine.run(SPARK % query, folder)[0].splitlines()[-1].split(" ", 1)
        check(first == ascii(expected), query)
        return float(time)

    runs = [
        (seconds(SPARK_VERB, html.unescape(FIRST_ROW)), seconds(SPARK_FLOOR, FIRST_ROW))
        for _ in range(rounds)
    ]
    ours, floor = map(statistics.median, zip(*runs, strict=True))
    work, note = f"Spark's first query: unescape_html, {rows:,} rows", f"{ours / floor:.2f} times as long"
    report.ratio(work, ours, "an `arrow_udf` that returns its input", floor, 1 / 1.15, note)


def run(corpora, quick):
    report = Report("On a new machine")
    with tempfile.TemporaryDirectory() as folder:
        machine = Machine(Path(folder))
        processes(report, machine, 1 if quick else 15)
        if not quick:
            first_queries(report, machine, corpora.tweets)
    return report
