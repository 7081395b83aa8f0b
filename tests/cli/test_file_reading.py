"""The readers: a file as people save it gives the rows of a clean one, or an error that says why not."""

import bz2
import csv
import gzip
import io
from datetime import date
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from textmill import DataError, TextmillError, UsageError
from textmill.files.header import Wanted, distinct_names
from textmill.files.options import Reading
from textmill.files.source import Source

CLEAN = 'id,text,price\n007,"héllo, you",19.90\n2,"two\nlines",3\n'
ROWS = [
    {"id": "007", "text": "héllo, you", "price": "19.90"},
    {"id": "2", "text": "two\nlines", "price": "3"},
]
quick = settings(max_examples=100, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))


def read(path, wanted=("text",), **reading):
    return Source(Path(path), Reading(**reading), Wanted.named(wanted)).to_table().to_pylist()


def workbook(name, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


SAVED = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": 'id,text,price\r\n007,"héllo, you",19.90\r\n2,"two\nlines",3\r\n',
    "cr": 'id,text,price\r007,"héllo, you",19.90\r2,"two\nlines",3',
    "semicolons": 'id;text;price\n007;héllo, you;19.90\n2;"two\nlines";3\n',
    "tabs": 'id\ttext\tprice\n007\théllo, you\t19.90\n2\t"two\nlines"\t3\n',
    "all quoted": '"id","text","price"\n"007","héllo, you","19.90"\n"2","two\nlines","3"\n',
    "blank lines": '\n\nid,text,price\n\n007,"héllo, you",19.90\n   \n2,"two\nlines",3\n\n \n',
    "title": "Monthly report\n\n" + CLEAN,
    "padded title": "Monthly report,,\n,,\n" + CLEAN,
    "comments": "# Exported: today\n# Source: shop\n" + CLEAN,
    "Excel's hint": "sep=,\n" + CLEAN,
    "spaces round names": CLEAN.replace("id,text,price", " id ,text , price"),
    "space before bare cells": 'id, text, price\n007,"héllo, you", 19.90\n2,"two\nlines", 3\n',
    "space after commas": 'id, text, price\n007, "héllo, you", 19.90\n2, "two\nlines", 3\n',
}


@pytest.mark.parametrize("wanted", [("text",), ()], ids=["named", "unnamed"])
@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_csv_as_people_save_it(write, content, wanted):
    assert read(write("a.csv", content), wanted) == ROWS


@pytest.mark.parametrize("codec", ["gb18030", "utf-16", "utf-16-be", "cp1252"])
def test_other_encodings_are_named_not_guessed(write, codec):
    path = write("a.csv", CLEAN.encode(codec))
    assert read(path, encoding=codec) == ROWS
    with pytest.raises(DataError, match=r"a.csv, line [12]: the bytes are not UTF-8.*encoding="):
        read(path)


def test_a_bad_byte_far_down_has_its_line(write, small_blocks):
    with pytest.raises(DataError, match="line 102: the bytes are not UTF-8"):
        read(write("a.csv", b"id,text\n" + b"1,a\n" * 100 + b"2,\xff\n"))


@pytest.mark.parametrize(
    ("name", "pack"),
    [("gz", gzip.compress), ("bz2", bz2.compress), ("zst", lambda data: pa.compress(data, "zstd", True))],
)
def test_compressed_text_in_several_frames(write, name, pack):
    packed = pack(CLEAN.encode()[:20]) + pack(CLEAN.encode()[20:])
    assert read(write(f"a.CSV.{name}", packed)) == ROWS
    with pytest.raises(DataError, match="data is damaged or cut short"):
        read(write(f"b.csv.{name}", packed[:-6]))


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("3,secret,1,2\n", "has 4 cells"),
        ("secret\n", "has 1 cell,"),
        ('3,4,"secret\n4,b,1\n', "never closed"),
        ('3,"secret" she said,1\n', "text after its closing quote"),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_malformed_row_has_its_line_and_is_not_quoted(write, small_blocks, row, problem, end):
    content = CLEAN + "5,x,1\n\n" * 20 + row
    with pytest.raises(DataError, match=f"a.csv, line 45: .*{problem}") as raised:
        read(write("a.csv", content.replace("\n", end)))
    assert "secret" not in str(raised.value)


def test_one_column_with_semicolons_in_it_is_not_a_title_and_a_table(write):
    rows = read(write("a.csv", "text\na &amp; b\nc &lt; d\n"), wanted=())
    assert rows == [{"text": "a &amp; b"}, {"text": "c &lt; d"}]


@pytest.mark.parametrize("content", ["text\nhello, you\nbye, now\n", "text\nhello,you\n"])
def test_one_column_with_bare_commas_is_not_a_title_and_a_table(write, content):
    with pytest.raises(DataError, match="line 2: this row has 2 cells"):
        read(write("a.csv", content), wanted=())


@pytest.mark.parametrize(
    "content",
    [
        "text\nyes;no\nAT&amp;T\n",
        "text\n\nyes;no\nAT&amp;T\n",
        "genres\nDrama|Crime\nComedy|Drama\n",
        "a &amp; b\nc &amp; d\n",
    ],
)
def test_a_separator_in_the_values_is_no_evidence_of_a_table(write, content):
    name, *values = content.splitlines()
    assert read(write("a.csv", content), wanted=()) == [{name: value or None} for value in values]


def test_a_header_with_an_empty_heading_is_no_title(write):
    rows = [["name", None], ["Zork", "ok"], ["Blip", "x"]]
    expected = [{"name": "Zork", "column 2": "ok"}, {"name": "Blip", "column 2": "x"}]
    assert read(write("a.csv", "name,\nZork,ok\nBlip,x\n"), wanted=()) == expected
    assert read(workbook("a.xlsx", Data=rows), wanted=()) == expected


@pytest.mark.parametrize("content", ["id,text\n1,a,\n2,,\n", "id, text\n1, a,\n2, ,\n"])
def test_a_separator_at_the_end_of_every_row(write, content):
    assert read(write("a.csv", content)) == [{"id": "1", "text": "a"}, {"id": "2", "text": None}]


@pytest.mark.parametrize(
    ("content", "option", "rows"),
    [
        ('id,text,n\n1,""\n2\n', {"pad_rows": True}, [["1", "", None], ["2", None, None]]),
        (
            'id,text\n1,"say \\"hi\\"\n\\\\"\n2,C:\\a\\\n',
            {"escape": "\\"},
            [["1", 'say "hi"\n\\'], ["2", "C:\\a\\"]],
        ),
    ],
)
def test_a_refusal_names_an_option_that_works(write, content, option, rows):
    path = write("a.csv", content)
    with pytest.raises(DataError, match=f"line 2: .*{next(iter(option))}="):
        read(path)
    assert [list(row.values()) for row in read(path, **option)] == rows


def test_with_no_header_the_columns_are_numbered(write):
    expected = [{"1": "7", "2": "a"}, {"1": "8", "2": "b"}]
    assert read(write("a.csv", "7,a\n8,b\n"), ["2"], header=False) == expected
    assert read(workbook("a.xlsx", Data=[["7", "a"], ["8", "b"]]), ["2"], header=False) == expected


def test_equal_headings_get_distinct_names():
    assert list(distinct_names(["a", "a", "a (2)", ""])) == ["a", "a (2) (2)", "a (2)", "column 4"]
    assert len(distinct_names(["a"] * 200_000)) == 200_000


def test_rows_are_not_taken_for_a_title(write):
    assert len(read(write("a.csv", "id,body\n1,a\n2,text\n3,b\n"))) == 3


def test_an_ambiguous_separator_names_the_option(write):
    path = write("a.csv", "id;price,tax\n1;2,5\n")
    with pytest.raises(DataError, match="delimiter="):
        read(path, wanted=())
    assert read(path, wanted=(), delimiter=";") == [{"id": "1", "price,tax": "2,5"}]


def test_spaces_are_text_unless_they_follow_every_separator(write):
    assert read(write("a.csv", "id, text\n1, a\n2,b\n"))[0]["text"] == " a"
    assert read(write("a.csv", "id, text\n1, a\n"), delimiter=",")[0]["text"] == " a"


def test_quotes_in_a_plain_tsv_are_text(write):
    rows = read(write("a.tsv", 'id\ttext\n1\t"Hi" she said\n2\t"Bye"\n3\t"open\n4\t5" disk\n'))
    assert [row["text"] for row in rows] == ['"Hi" she said', '"Bye"', '"open', '5" disk']


def test_a_cell_can_be_larger_than_a_block(write, small_blocks):
    text = "line\n" * 100_000
    assert read(write("a.csv", f'id,text\n1,"{text[:5000]}"\n2,5" disk\n')) == [
        {"id": "1", "text": text[:5000]},
        {"id": "2", "text": '5" disk'},
    ]


@quick
@given(body=st.text('a,"\r\n', max_size=120))
def test_csv_agrees_with_the_standard_library(write, small_blocks, body):
    """Including on which files are malformed."""
    try:
        rows = [row for row in csv.reader(io.StringIO(body, newline=""), strict=True) if row]
        expected = rows if all(len(row) == 2 or not "".join(row).strip() for row in rows) else None
    except csv.Error:
        expected = None
    path = write("a.csv", "id,text\nb,b\n" + body)
    if expected is None:
        with pytest.raises(DataError, match=r"line \d+"):
            read(path, delimiter=",")
    else:
        got = [[cell or "" for cell in row.values()] for row in read(path, delimiter=",")[1:]]
        assert got == [row for row in expected if len(row) == 2]


@quick
@given(rows=st.lists(st.lists(st.text('a,;"\r\n é\ufeff', max_size=9), min_size=2, max_size=2), max_size=30))
def test_csv_rows_survive_any_block_boundary(write, small_blocks, rows):
    text = io.StringIO(newline="")
    csv.writer(text).writerows([["id", "text"], *rows])
    got = read(write("a.csv", text.getvalue()))
    assert [[cell or "" for cell in row.values()] for row in got] == rows


@quick
@given(
    name=st.sampled_from(["a.csv", "a.tsv", "a.json", "a.jsonl", "a.parquet", "a.xlsx", "a.csv.gz"]),
    pieces=st.lists(
        st.sampled_from([*(bytes([b]) for b in b'{}[]",:;\t\n\r 1\\\0\xff'), b"text", b'"text":'])
    ),
)
def test_any_bytes_give_rows_or_a_clear_error(write, name, pieces):
    try:
        assert isinstance(read(write(name, b"".join(pieces))), list)
    except TextmillError as error:
        assert name in str(error)


@pytest.mark.parametrize(
    "content",
    [
        '{"id":1,"text":"é"}\n{"id":2}\n',
        '\ufeff{"id":1,"text":"\\u00e9"}\r\n  \r\n{"id":2}',
        '{\n  "id": 1,\n  "text": "é"\n}\n{\n  "id": 2\n}\n',
        '{"id":1,"text":"é"}{"id":2}',
        '[\n  {"id": 1,\n   "text": "é"},\n  {"id": 2}\n]\n',
    ],
)
@pytest.mark.parametrize("name", ["a.json", "a.jsonl"])
def test_json_in_either_layout(write, name, content):
    assert read(write(name, content)) == [{"id": 1, "text": "é"}, {"id": 2, "text": None}]


@pytest.mark.parametrize("line", ['{"text":"secret",}', '{"text":"secret"', '["secret"]', '{"secret":nan}'])
def test_malformed_json_has_its_line_and_is_not_quoted(write, small_blocks, line):
    with pytest.raises(DataError, match=r"a\.jsonl, line 31: ") as raised:
        read(write("a.jsonl", '{"text":"a"}\n\n' * 15 + line + '\n{"text":"b"}\n'))
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("orient", ["columns", "index"])
def test_json_by_column_is_not_one_row(orient):
    pytest.importorskip("pandas").DataFrame(ROWS).to_json("a.json", orient=orient)
    with pytest.raises(DataError, match='orient="records"'):
        read("a.json")


def test_xlsx_finds_its_sheet_and_header():
    table = [
        ["Report"],
        [],
        [None, "ID", "Text ", "day"],
        [None, 1, "007", date(2024, 1, 2)],
        [],
        [None, 2, "b"],
    ]
    path = workbook("a.xlsx", Notes=[["Read me"]], Data=table)
    assert read(workbook("b.xlsx", Notes=[["Read me"], ["soon"]], Data=[["a"], ["b"]]), ()) == [{"a": "b"}]
    assert read(path) == [
        {"ID": 1, "Text": "007", "day": date(2024, 1, 2)},
        {"ID": 2, "Text": "b", "day": None},
    ]


def test_two_sheets_that_both_fit_name_the_option():
    path = workbook("a.xlsx", May=[["text"], ["a"]], June=[["text"], ["b"]])
    with pytest.raises(DataError, match=r"'May', 'June'.*sheet="):
        read(path)
    assert read(path, sheet="june") == [{"text": "b"}]


def test_a_folder_is_one_table(write):
    write("in/_SUCCESS", "")
    write("in/shop=007/a.csv", "id,text\n1,a\n")
    write("in/shop=b%2Fc/b.csv.gz", gzip.compress(b"TEXT;id\nb;2\n"))
    assert read("in") == [{"id": "1", "text": "a", "shop": "007"}, {"id": "2", "text": "b", "shop": "b/c"}]


def test_a_folder_is_never_read_in_part(write):
    write("in/a.csv", "id,text\n1,a\n")
    write("in/b.jsonl", '{"text":"b"}')
    with pytest.raises(UsageError, match=r"several kinds.*format="):
        read("in")
    write("in/c.csv", "2,c\n3,d\n")
    with pytest.raises(DataError, match=r"c\.csv: its header differs"):
        read("in", format="csv")


@pytest.mark.parametrize(
    ("kind", "mark"),
    [
        ("Delta", "_delta_log/0.json"),
        ("Hudi", ".hoodie/hoodie.properties"),
        ("Iceberg", "metadata/v1.metadata.json"),
    ],
)
@pytest.mark.parametrize("path", ["in", "in/table"])
def test_a_table_with_a_log_is_refused(write, kind, mark, path):
    write(f"in/table/{mark}", "{}")
    pq.write_table(pa.table({"text": ["deleted"]}), "in/table/a.parquet")
    with pytest.raises(UsageError, match=f"{kind}.*deleted rows"):
        read(path, format="parquet")


def test_parquet_files_may_differ_in_their_columns(folder):
    pq.write_table(pa.table({"text": [None]}), "a.parquet")
    pq.write_table(pa.table({"n": [5], "text": ["b"]}), "b.parquet")
    assert read(folder) == [{"text": None, "n": None}, {"text": "b", "n": 5}]


@pytest.mark.parametrize("last", ["", '""', '"a,\n"'])
def test_a_very_wide_table_keeps_its_cells(cli, write, last):
    content = "text" + ",a" * 10_000 + "\n" + ("&lt;" + ",x" * 9_999 + f",{last}\n") * 2
    write("a.csv", content)
    assert cli("unescape a.csv --column text").out == content.replace("&lt;", "<")
