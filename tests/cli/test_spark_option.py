"""`--spark` gives the rows of a run without it, or refuses at once."""

import json
import os
import re
import shutil
import subprocess
import sys
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from textmill.files.header import Wanted
from textmill.files.options import Reading
from textmill.files.source import Source

pytestmark = pytest.mark.spark

RECIPE = """
[[step]]
verb = "unescape"
column = "a.b `c`"

[[step]]
verb = "mask"
column = "text"
spans = "spans.csv"
on = "id"
report = "audit"

[[step]]
verb = "fill"
template = "%id costs %price"
into = "line"

[[step]]
verb = "extract"
column = "text"
find = "mentions"
into = "who"
explode = true
"""
# One process runs every command, so that Spark starts once and shares nothing with other tests.
DRIVER = """
import json, sys
from textmill.cli import main
from textmill.cli.spark import inputs
inputs.SHARE_BYTES = 1, 1
print(json.dumps([main(line.split()) for line in sys.argv[1:]]))
"""


def rows(path):
    table = Source(Path(path), Reading(), Wanted()).to_table(typed=False)
    return sorted(table.to_pylist(), key=repr)


def test_the_same_rows(cli, write, folder):
    write("r.toml", RECIPE)
    write("spans.csv", "id,start,end,text\n1,0,4,Zork\n")
    write("in/k=007/a.csv", 'Report\n\nid;text;price;a.b `c`\n1;"Zork\r\n@a @b \\";19.90;"&lt;"\n')
    write("in/k=8/a.csv", 'id;text;price;a.b `c`\n2; @c ;"";\n')
    write(
        "a.jsonl",
        '{"id":1,"text":"Zork @a","price":19.90,"n":123456789012345678901234567890}\n'
        '{"id":2,"a.b `c`":"&lt;","text":"@b @c","o":{"x":null}}\n',
    )
    table = {
        "id": [1, 2],
        "text": ["Zork @a", "@b"],
        "price": [Decimal("19.90"), None],
        "a.b `c`": ["&lt;", None],
    }
    pq.write_table(
        pa.table(table | {"at": [datetime(1500, 1, 2, tzinfo=UTC), None]}), "a[1].parquet", row_group_size=1
    )
    shutil.copy("a[1].parquet", "b.parquet")
    write("stray.csv", "id,start,end,text\n1,0,4,Zork\n2,0,2,@b\n9,0,1,a\n")
    write("bad.csv", "id,text\n" + "1,a\n" * 1_200_000 + "2,Zork,3\n")

    jobs = [("in", "1.csv"), ("in", "2.parquet"), ("a.jsonl", "3.jsonl.gz"), ("a[1].parquet", "4.parquet")]
    lines = [f"run r.toml {source} -o spark{output}" for source, output in jobs]
    lines.append(f"run r.toml {(folder / 'a.jsonl').as_uri()} -o spark5.jsonl")
    lines.append("unescape a[1].parquet -o spark6.tsv")
    lines.append(f"run r.toml {(folder / 'b.parquet').as_uri()} -o spark7.parquet")
    lines += [f"run r.toml in -o {(folder / name).as_uri()}" for name in ("spark8.csv", "spark9.parquet")]
    for source in "a[1].parquet", (folder / "b.parquet").as_uri():
        lines.append(f"mask {source} -o bad.parquet --column text --spans stray.csv --on id")
    lines.append("mask bad.csv -o bad.jsonl --column text --find urls")
    done = subprocess.run(
        [sys.executable, "-c", DRIVER, *(f"{line} --spark local[2]" for line in lines)],
        env=os.environ | {"SPARK_LOCAL_IP": "127.0.0.1"},
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout.splitlines()[-1]) == [0] * 9 + [1] * 3, done.stderr

    for source, output in [*jobs, ("a.jsonl", "5.jsonl"), ("b.parquet", "7.parquet"), ("in", "9.parquet")]:
        cli(f"run r.toml {source} -o {output}")
        assert rows(f"spark{output}") == rows(output) != []
    cli("unescape a[1].parquet -o 6.tsv")
    assert rows("spark6.tsv") == rows("6.tsv")
    for part in folder.glob("spark8.csv/part-*"):
        part.rename(part.with_suffix(".csv"))
    assert rows("spark8.csv") == rows("1.csv")
    assert sorted(os.listdir("spark4.parquet")) == ["_SUCCESS", "part-00000.parquet", "part-00001.parquet"]
    assert len(re.findall("matches no row.*say --unmatched ignore.$", done.stderr, re.MULTILINE)) == 2
    assert "bad.csv, line 1200002: this row has 3 cells" in done.stderr
    assert "Zork" not in done.stderr
    assert "Traceback" not in done.stderr
    assert not list(folder.glob("*bad.[jp]*"))


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("a.jsonl", "cannot use a pipe"),
        ("a.jsonl -o a.parquet", "exists"),
        ("a.jsonl -o b.csv", "keys can differ"),
        ("a.parquet -o file:///b.parquet", "cannot keep 'at'"),
        ("a.json -o b.jsonl", "reads and writes CSV"),
        ("file:///a.csv -o b.csv", "From a URL"),
    ],
)
def test_refusals_come_before_spark_starts(cli, write, line, reason):
    write("a.jsonl", '{"text":"a"}')
    write("a.json", '[{"text":"a"}]')
    pq.write_table(pa.table({"text": ["a"], "at": pa.array([1], pa.timestamp("ns"))}), "a.parquet")
    assert reason in cli(f"unescape {line} --spark no-such-master", 2).err
