"""Nothing is lost: untouched values come out as they went in, and an output is whole or absent."""

import csv
import gzip
import io
import json
import os
import signal
import subprocess
import sys
import time
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from textmill.files import encoders

COMMAND = [sys.executable, "-m", "textmill", "unescape"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def cells(name):
    return [[cell.value for cell in row] for row in openpyxl.load_workbook(name).active]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text,n\n007,&lt;,19.90\nNA,"a,""b""\r\nc", 1e3 \n,"",\n,,\n'),
        ("a.csv", 'id;text\n1,5;"&lt;;"\n'),
        ("a.csv", 'text\n&lt;\n""\n \n'),
        ("a.tsv", 'id\ttext\n5" disk\t"Hi" &lt;\n"a"\tb\n'),
        ("a.tsv", 'id\ttext\n"a\tb"\t&lt;\n5" disk\tc\n'),
        (
            "a.jsonl",
            '{"n":123456789012345678901234567890,"text":"&lt;","f":19.90}\n{"text":5,"o":{"a": ["b"]}}\n{}\n',
        ),
        ("a.json", '[\n{"text":"&lt;","f":1e999,"u":"\\u00e9"},\n{"text":null}\n]\n'),
        ("a.csv", "id,text\n"),
        ("a.csv", "text\n\n&lt;\n\n\n"),
        ("a.csv", "\ufeffid,text \r\n1,&lt;\r\n"),
        ("a.csv", 'id, text\n1, "&lt;, b"\n'),
        ("a.csv", ",".join(f"c{at}" for at in range(70)) + "\n" + ('"a,&lt;",,' * 34 + '"",b\n') * 2),
        ("a.jsonl", '{"text":"NaN &lt;","NaN":NaN,"o":[-Infinity,"\\ud83d","\\\\ud83d"]}\n'),
        ("a.jsonl", '{"text":"&lt;\\ud83d","o":{"n":NaN,"t":"\\ude00&lt;"}}\n'),
        ("a.json", '[\n{"text":"&lt;\\ud83d","n":Infinity}\n]\n'),
        ("a.json", '{\n  "text": "&lt;",\n  "o": [\n    NaN\n  ]\n}\n' * 3),
        ("a.json", "[]\n"),
    ],
)
def test_only_the_change_differs(cli, write, name, content):
    write(name, content)
    assert cli(f"unescape {name}").out == content.replace("&lt;", "<")


@settings(max_examples=60, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    rows=st.lists(st.lists(st.text('a,;"\t\r\n é', max_size=6), min_size=2, max_size=2), max_size=20),
    name=st.sampled_from(["b.csv", "b.tsv"]),
)
def test_any_cells_survive_a_round_trip(cli, write, rows, name):
    write("a.json", json.dumps([{"a": a, "b": b} for a, b in [["x", "y"], *rows]]))
    cli(f"unescape a.json -o {name}")
    text = io.StringIO(Path(name).read_bytes().decode(), newline="")
    assert list(csv.reader(text, delimiter="," if name == "b.csv" else "\t"))[2:] == rows
    assert json.loads(cli(f"unescape {name} --output-format json").out) == json.loads(
        Path("a.json").read_text()
    )


TYPED = pa.table(
    {
        "text": pa.array(["&lt;", None], pa.large_string()),
        "kind": pa.array(["&gt;", "b"]).dictionary_encode(),
        "big": pa.array([2**64 - 1, None], pa.uint64()),
        "single": pa.array([0.1, float("inf")], pa.float32()),
        "price": [Decimal("19.90"), None],
        "day": [date(2024, 1, 2), None],
        "at": [datetime(2024, 1, 2, 3, 4, 5, tzinfo=UTC), None],
        "list": [[1, None], []],
    },
    metadata={"owner": "shop"},
)


def test_parquet_keeps_types_metadata_and_compression(cli):
    pq.write_table(TYPED, "a.parquet", compression="zstd", row_group_size=1)
    cli("unescape a.parquet -o b.parquet")
    got = pq.read_table("b.parquet")
    assert got.schema.equals(pq.read_schema("a.parquet"), check_metadata=True)
    assert got.to_pydict() == TYPED.to_pydict() | {"text": ["<", None], "kind": [">", "b"]}
    assert pq.read_metadata("b.parquet").row_group(0).column(0).compression == "ZSTD"


def test_a_required_column_stays_so_unless_a_step_can_empty_it(cli):
    required = pa.field("text", pa.string(), nullable=False)
    schema = pa.schema([required, ("user", pa.struct([required])), ("n", pa.int64())])
    rows = [{"text": "%n", "user": {"text": "%n"}, "n": n} for n in (1, None)]
    pq.write_table(pa.Table.from_pylist([*rows, {"text": "a"}], schema), "a.parquet", row_group_size=1)
    cli("unescape a.parquet -o b.parquet --column text --column user.text")
    assert pq.read_schema("b.parquet").field("text") == required
    cli("fill a.parquet -o b.parquet --column text --column user.text --using n")
    got = pq.read_table("b.parquet").to_pydict()
    assert (got["text"], got["user"]) == (["1", None, "a"], [{"text": "1"}, {"text": None}, None])


def test_int96_timestamps_far_from_now(cli):
    table = pa.table({"text": ["&lt;"], "until": [datetime(9999, 12, 31)]})
    pq.write_table(table, "a.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
    cli("unescape a.parquet -o b.parquet")
    assert pq.read_table("b.parquet", coerce_int96_timestamp_unit="us")["until"] == table["until"]


def test_typed_values_as_text(cli):
    pq.write_table(TYPED, "a.parquet")
    assert cli("unescape a.parquet --output-format csv").out.splitlines()[1:] == [
        '<,>,18446744073709551615,0.1,19.90,2024-01-02,2024-01-02T03:04:05Z,"[1,null]"',
        ",b,,inf,,,,[]",
    ]
    assert cli("unescape a.parquet --output-format jsonl").out.splitlines() == [
        '{"text":"<","kind":">","big":18446744073709551615,"single":0.1,"price":19.90,"day":"2024-01-02",'
        '"at":"2024-01-02T03:04:05Z","list":[1,null]}',
        '{"text":null,"kind":"b","big":null,"single":"inf","price":null,"day":null,"at":null,"list":[]}',
    ]


def test_json_keys_and_types_that_come_late(cli, write, small_blocks):
    write(
        "a.jsonl",
        '{"n":1,"id":1,"big":0.5}\n' * 20 + '{"n":1.5,"id":"x","big":9007199254740993,"new":{"a":1}}\n',
    )
    assert (
        cli("unescape a.jsonl --output-format csv").out.splitlines()[-1]
        == '1.5,x,9007199254740993,"{""a"":1}"'
    )
    cli("unescape a.jsonl -o a.parquet")
    rows = pq.read_table("a.parquet").to_pylist()
    assert rows[0] == {"n": 1.0, "id": "1", "big": "0.5", "new": None}
    assert rows[-1] == {"n": 1.5, "id": "x", "big": "9007199254740993", "new": {"a": 1}}


def test_text_stays_text_in_a_sheet(cli, write):
    texts = ["=1+1", "007", "http://a.example", "<r>x</r>", "#N/A", " a\nb ", "_x0041_"]
    write("a.json", json.dumps([{"text": text, "n": 2**60} for text in texts]))
    cli("unescape a.json -o a.xlsx")
    assert {cell.data_type for row in openpyxl.load_workbook("a.xlsx").active for cell in row} == {"s"}
    assert json.loads(cli("unescape a.xlsx --output-format json").out) == [
        {"text": text, "n": str(2**60)} for text in texts
    ]


def test_a_sheets_cells_keep_their_types(cli):
    rows = [["text", "mixed"], ["&lt;", 1], [5, 2.5], [None, True], ["b", datetime(2024, 1, 2, 3, 4)]]
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("a.xlsx")
    cli("unescape a.xlsx -o b.xlsx")
    assert cells("b.xlsx") == [rows[0], ["<", 1], *rows[2:]]


def test_a_sheet_with_no_rows_keeps_its_header(cli, write):
    write("a.csv", "id,text\n")
    cli("unescape a.csv -o a.xlsx")
    assert cli("extract a.xlsx --column text --find urls --into to --output-format csv").out == "id,text,to\n"


def test_a_text_too_long_for_a_cell_is_not_cut(cli, write):
    write("a.csv", "text\na\n" + "b" * 40_000 + "\n")
    assert "a.csv, line 3: a text is over" in cli("unescape a.csv -o a.xlsx", 1).err
    assert os.listdir() == ["a.csv"]


def test_options_for_reading_hold_for_writing(cli, write):
    content = '1,"say \\"&lt;\\" \\\\"\n2,C:\\a\n'
    write("a.csv", content)
    assert cli("unescape a.csv --no-input-header --escape '\\' --column 2").out == content.replace(
        "&lt;", "<"
    )


def test_a_first_row_of_data_does_not_pass_mask_as_a_header(cli, write):
    write("a.csv", "1,@zork\n2,@blip\n")
    assert "--no-input-header" in cli("mask a.csv --find mentions", 2).err
    assert cli("mask a.csv --find mentions --no-input-header").out == "1,*****\n2,*****\n"
    assert cli("mask a.csv --find mentions --input-header").out == "1,@zork\n2,*****\n"


def test_what_only_json_can_spell_in_other_formats(cli, write):
    write("a.jsonl", '{"text":"a\\ud83d","n":NaN}\n')
    done = cli("unescape a.jsonl --output-format csv")
    assert done.out == "text,n\na\ufffd,NaN\n"
    assert "half of an emoji" in done.err
    cli("unescape a.jsonl -o a.parquet")
    assert str(pq.read_table("a.parquet").to_pylist()) == "[{'text': 'a\ufffd', 'n': nan}]"


def test_json_too_deep_for_parquet(cli, write):
    write("a.jsonl", '{"text":"a","deep":' + '{"a":' * 300 + "1" + "}" * 301)
    assert "nested too deeply" in cli("unescape a.jsonl -o a.parquet --column text", 1).err


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl"])
def test_a_step_does_not_make_a_formula(cli, write, name):
    cells = {
        "&#61;1+1": "'=1+1",
        "&#43;SUM(A1)": "'+SUM(A1)",
        "&#45;2+cmd|' /C calc'!A0": "'-2+cmd|' /C calc'!A0",
        "=A1&amp;B1": "=A1&B1",
        "&#64;zork (hi)": "@zork (hi)",
        "&#45;5": "-5",
    }
    write("a.csv", "text\n" + "\n".join(cells))
    write("a.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in cells))
    done = cli(f"unescape {name} --output-format csv")
    assert done.out.splitlines()[1:] == list(cells.values())
    assert "3 cells" in done.err
    assert "--no-guard-formulas" in done.err
    assert cli(f"unescape {name} --output-format csv --no-guard-formulas").out.splitlines()[1] == "=1+1"


@pytest.mark.parametrize("codec", ["gz", "zst", "bz2"])
def test_compressed_output_of_many_blocks(cli, write, small_blocks, monkeypatch, codec):
    monkeypatch.setattr(encoders, "_LEAST_BYTES", 50)
    write("a.csv", "text\n" + "&lt;\n" * 100)
    cli(f"unescape a.csv -o b.csv.{codec}")
    assert pa.input_stream(f"b.csv.{codec}").read() == b"text\n" + b"<\n" * 100


def test_gzip_and_output_encoding(cli, write):
    write("a.csv", "text\n&eacute;\n")
    cli("unescape a.csv -o b.csv.gz --output-encoding utf-8-sig")
    assert gzip.decompress(Path("b.csv.gz").read_bytes()) == "\ufefftext\né\n".encode()
    assert "ascii cannot hold" in cli("unescape a.csv -o c.csv --output-encoding ascii", 1).err


def test_an_input_is_never_replaced(cli, write):
    write("in/a.csv", "text\n&lt;\n")
    write("k.csv", "key,value\na,b\n")
    os.link("in/a.csv", "same.csv")
    for line in ("in/a.csv -o in/../in/a.csv", "in/a.csv -o same.csv", "in -o in/b.csv", "in -o k.csv"):
        assert "input" in cli(f"replace {line} --column text --keywords k.csv", 2).err
    assert Path("in/a.csv").read_text() == "text\n&lt;\n"


@posix_only
def test_links_neither_hide_an_input_nor_hang(cli, write):
    write("real.csv", "text\n&lt;\n")
    os.mkdir("d")
    os.symlink("../real.csv", "d/a.csv")
    assert "also an input" in cli("unescape d -o real.csv", 2).err
    os.symlink("loop.csv", "loop.csv")
    assert "symbolic links" in cli("unescape loop.csv", 1).err
    assert "symbolic links" in cli("unescape real.csv -o loop.csv", 1).err
    os.symlink("..", "d/up")
    assert "leads back" in cli("unescape d", 1).err


@pytest.mark.parametrize(("stream", "source"), [("stdin", "-"), ("stdout", "a.csv")])
def test_a_closed_standard_stream(cli, write, monkeypatch, stream, source):
    write("a.csv", "text\na\n")
    with monkeypatch.context() as patch:
        patch.setattr(sys, stream, None)
        assert "it is closed" in cli(f"unescape {source}", 1).err


@pytest.mark.skipif(os.name != "posix" or os.geteuid(), reason="only root can give a file away")
def test_an_output_keeps_its_owner(cli, write):
    write("a.csv", "text\na\n")
    os.chown(write("b.csv", "earlier"), 1234, 5678)
    cli("unescape a.csv -o b.csv")
    assert os.stat("b.csv")[4:6] == (1234, 5678)


@pytest.mark.parametrize("output", ["b.csv", "b.parquet", "b.xlsx", "b.json.gz"])
def test_a_bad_row_leaves_the_earlier_output(cli, write, small_blocks, output):
    write("a.csv", "id,text\n" + "1,a\n" * 100 + "2\n")
    write(output, "earlier")
    assert "a.csv, line 102" in cli(f"unescape a.csv -o {output}", 1).err
    assert Path(output).read_text() == "earlier"
    assert sorted(os.listdir()) == ["a.csv", output]


@posix_only
def test_a_private_output_stays_private(cli, write):
    write("a.csv", "text\na\n")
    write("b.csv", "earlier").chmod(0o600)
    cli("unescape a.csv -o b.csv")
    assert Path("b.csv").stat().st_mode & 0o777 == 0o600


@posix_only
@pytest.mark.parametrize("output", ["b.csv", "b.parquet", "b.xlsx"])
def test_no_room_to_write(cli, write, output):
    import resource

    write("a.csv", "text\n" + "".join(f"{n}&lt;\n" for n in range(30_000)))
    cli("unescape a.csv -o warm.csv")
    write(output, "earlier")
    done = subprocess.run(
        [*COMMAND, "a.csv", "-o", output],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)),
    )
    assert (done.returncode, done.stderr) == (1, f"textmill: {output}: File too large.\n")
    assert Path(output).read_text() == "earlier"
    assert sorted(os.listdir()) == ["a.csv", output, "warm.csv"]


@posix_only
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM", "SIGKILL"])
def test_a_signal_leaves_the_earlier_output(write, folder, name):
    write("b.csv", "earlier")
    number = getattr(signal, name)
    with subprocess.Popen(
        [*COMMAND, "-", "-o", "b.csv", "--quiet"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(b"text\n" + b"a &lt; b\n" * 1_500_000)
        process.stdin.flush()
        while process.poll() is None and not any(path.stat().st_size for path in folder.glob(".*.part")):
            time.sleep(0.02)
        process.send_signal(number)
        process.wait()
        assert b"Traceback" not in process.stderr.read()
    assert Path("b.csv").read_text() == "earlier"
    if name != "SIGKILL":
        assert (process.returncode, os.listdir()) == (128 + number, ["b.csv"])


def test_pipes():
    def piped(data, *options):
        return subprocess.run([*COMMAND, "-", *options], input=data, capture_output=True, check=True).stdout

    parquet = piped(b"id,text\n1,&amp;amp;lt;\n", "--output-format", "parquet")
    assert piped(piped(parquet, "--output-format", "jsonl")) == b'{"id":"1","text":"<"}\n'


def test_parquet_that_is_cut_short_in_a_pipe_does_not_pass_for_whole(write):
    write("a.csv", "id,text\n" + "1,a\n" * 3_000_000 + "2\n")
    done = subprocess.run([*COMMAND, "a.csv", "--output-format", "parquet"], capture_output=True)
    assert done.returncode == 1
    with pytest.raises(pa.ArrowInvalid):
        pq.read_metadata(pa.BufferReader(done.stdout))


@posix_only
@pytest.mark.parametrize("is_named", [False, True])
def test_a_terminal_is_shown_control_codes_as_text(write, is_named):
    write("a.csv", "text\n\x1b[2J&lt;\n")
    screen, terminal = os.openpty()
    output = ["-o", os.ttyname(terminal)] * is_named
    subprocess.run([*COMMAND, "a.csv", "--quiet", *output], stdout=None if is_named else terminal, check=True)
    assert os.read(screen, 1000) == b"text\r\n\\x1b[2J<\r\n"
    os.close(screen)
    os.close(terminal)


def test_a_closed_pipe_ends_the_run_quietly(write):
    write("a.csv", "text\n" + "a &lt; b\n" * 2_000_000)
    with subprocess.Popen(
        [*COMMAND, "a.csv", "--quiet"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        assert process.stdout.readline() == b"text\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)
