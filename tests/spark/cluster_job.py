"""The application that test_cluster submits. It writes all that it sees to the folder that it is given."""

import json
import os
import sys
import time
from pathlib import Path

from pyspark import TaskContext
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

import textmill as tm
from textmill.cli import main

ROWS, PARTS = 40_000, 8


def executor_id():
    """The process id of this worker's JVM: the parent of the Python daemon that forked it."""
    return int(Path(f"/proc/{os.getppid()}/stat").read_text().rpartition(")")[2].split()[1])


def together(batches):
    """Holds the rows back until both executors have a task, so that they start on textmill at once."""
    (folder / "arrived" / str(executor_id())).write_text(sys.prefix)
    while len(list((folder / "arrived").iterdir())) < 2:
        time.sleep(0.01)
    yield from batches


def stalling(batches):
    """In the middle of one task, names the executor and waits to be killed."""
    task = TaskContext.get()
    for batch in batches:
        yield batch
        if task.partitionId() == PARTS // 2 and not (folder / "victim").exists():
            (folder / "draft").write_text(str(executor_id()))
            (folder / "draft").rename(folder / "victim")
            time.sleep(600)


def cleaned(frame):
    return tm.replace(tm.unescape_html(frame), {"cat": "dog"}, column="text")


def failure_of(frame):
    try:
        frame.collect()
    except Exception as error:
        return str(error)
    return None


folder = Path(sys.argv[1])
(folder / "arrived").mkdir()
spark = SparkSession.builder.getOrCreate()
posts = spark.range(0, ROWS, 1, PARTS).select("id", F.expr("concat('Zelda &amp; cat ', id) text"))
cleaned(posts.mapInArrow(together, posts.schema)).write.parquet(str(folder / "cold"))

spans = tm.spans(spark.range(0, ROWS, 2).selectExpr("id", "0 start", "5 end"), on="id", unit="codepoint")
masked = tm.mask(cleaned(posts), spans, column="text")
masked.mapInArrow(stalling, masked.schema).write.parquet(str(folder / "killed"))

failures = {}
(folder / "in.csv").write_text("text\n&lt;\n")
for python in sys.argv[2:]:
    spark.sparkContext.pythonExec = python  # What PYSPARK_PYTHON sets, without another application.
    line = ["unescape", folder / "in.csv", "-o", folder / "out.csv", "--spark", spark.sparkContext.master]
    failures[python] = failure_of(cleaned(posts.limit(1))), main(list(map(str, line)))
(folder / "failures.json").write_text(json.dumps(failures))
spark.stop()
