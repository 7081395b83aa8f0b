"""Folder to folder: each file in its own format, and none of them unless all are whole."""

import gzip
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

FILES = {
    "a.csv": "id;text\n1;@zork\n",
    "year=2024/b.jsonl": '{"body":["@zork"]}\n',
    "logs/old/c.log.1": "@zork\r\n",
    "_index.md": "# @zork",
    "empty.csv": "",
}


def tree(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


@pytest.fixture
def inputs(write):
    for name, content in FILES.items():
        write(f"in/{name}", content)


@pytest.mark.parametrize("output", ["safe/", "safe", "new/safe/"])
def test_the_tree_is_mirrored(cli, write, inputs, output):
    write("in/d.txt.gz", gzip.compress(b"@zork"))
    write("in/_SUCCESS", "@zork")
    write("in/.git/config", "@zork")
    pq.write_table(pa.table({"text": ["@zork"]}), "in/e.parquet")
    assert "'_SUCCESS'" in cli(f"mask in -o {output} --find mentions").err
    got = tree(output)
    assert gzip.decompress(got.pop("d.txt.gz")) == b"*****"
    assert pq.read_table(pa.BufferReader(got.pop("e.parquet"))).to_pydict() == {"text": ["*****"]}
    assert got == {name: content.replace("@zork", "*****").encode() for name, content in FILES.items()}


@pytest.mark.parametrize(
    ("name", "content", "options", "status"),
    [
        ("z.csv", "id,text\n1,@zork,2\n", "", 1),
        ("z.docx", b"PK\3\4\0@zork", "", 2),
        ("z.docx", b"PK\3\4\0@zork", "--input-format text", 1),
        ("z.parquet", "@zork", "", 1),
    ],
)
def test_a_file_that_cannot_be_read_stops_the_run(cli, write, inputs, name, content, options, status):
    write(f"in/{name}", content)
    assert name in cli(f"mask in -o safe/ --find mentions {options}", status).err
    assert os.listdir() == ["in"]
    write("safe/a.csv", "earlier")
    cli(f"mask in -o safe/ --find mentions {options}", status)
    assert (tree("safe"), os.listdir("safe")) == ({"a.csv": b"earlier"}, ["a.csv"])


def test_a_format_chooses_the_files(cli, write, inputs):
    write("in/syslog", "@zork")
    assert "'a.csv'" in cli("mask in -o safe/ --find mentions --input-format text").err
    assert set(tree("safe")) == {"logs/old/c.log.1", "_index.md", "syslog"}


def test_another_format_changes_the_names(cli, write):
    write("in/a.csv.gz", gzip.compress(b"text\n&lt;\n"))
    write("in/b.json", '[{"text":"&gt;"}]')
    cli("unescape in -o out/ --output-format jsonl")
    got = tree("out")
    assert (gzip.decompress(got["a.jsonl.gz"]), got["b.jsonl"]) == (b'{"text":"<"}\n', b'{"text":">"}\n')
    write("in/b.csv", "text\n")
    assert "would both be written" in cli("unescape in -o out/ --output-format jsonl", 2).err


@pytest.mark.parametrize("line", ["in -o in/", "in -o in/safe/", "in/a.csv -o in/"])
def test_an_input_is_never_replaced(cli, inputs, line):
    before = tree("in")
    assert "input" in cli(f"unescape {line}", 2).err
    assert tree("in") == before
