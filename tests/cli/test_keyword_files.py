"""Dictionaries read from files."""

from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from textmill import DataError, TextmillError, UsageError
from textmill.files import read_keywords

PAIRS = {"key": ["NA", "007", "né"], "value": ["North America", "1.50", ""]}
BODY = "NA,North America\n007,1.50\nné,\n"
FLASHTEXT = Path(__file__).parents[3] / "shared" / "data" / "flashtext"

SAVED = {
    "usual.csv": "key,value\n" + BODY,
    "capitals.csv": "\ufeffFrom , TO\r\n" + BODY,
    "title.csv": "Glossary,\n,\nkeyword,replacement\n" + BODY + ",\n,\n",
    "padded.csv": "key, value\nNA, North America\n007, 1.50\nné, \n",
    "reversed.csv": "note;to;from\nx;North America;NA\ny;1.50;007\nz;;né\n",
    "tabs.tsv": "key\tvalue\n" + BODY.replace(",", "\t"),
    "lines.txt": "NA=>North America\r\n\r\n007 => 1.50 \r\nné=>",
    "mapping.json": '{"NA": "North America", "007": 1.50, "né": ""}',
    "flashtext.json": '{"North America": ["NA"], "1.50": ["007"], "": ["né"]}',
    "table.jsonl": '{"key":"NA","value":"North America"}\n{"value":1.50,"key":"007"}\n'
    '{"key":"né","value":""}',
}


@pytest.mark.parametrize("name", SAVED)
def test_every_form_gives_the_same_pairs(write, name):
    assert read_keywords(write(name, SAVED[name])).to_pydict() == PAIRS


def test_parquet_and_xlsx():
    pq.write_table(pa.table({"a": [7], "b": ["seven"]}), "a.parquet")
    with xlsxwriter.Workbook("a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Key", "Value"])
        sheet.write_row(1, 0, [7, "seven"])
    for name in ("a.parquet", "a.xlsx"):
        assert read_keywords(name).to_pydict() == {"key": ["7"], "value": ["seven"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "a b\nc\n"),
        ("a.json", '["a b", "c"]'),
        ("a.csv", "Name\na b\nc\n"),
        ("b.csv", "name,\na b,\nc,\n"),
    ],
)
def test_bare_keys(write, name, content):
    assert read_keywords(write(name, content)).to_pydict() == {"key": ["a b", "c"]}


def test_an_unusual_first_row_is_shown_and_needs_header(write):
    path = write("a.csv", BODY)
    with pytest.raises(UsageError, match=r"'NA', 'North America'.*header="):
        read_keywords(path)
    assert read_keywords(path, header=False).to_pydict() == PAIRS
    assert read_keywords(path, header=True)["key"].to_pylist() == ["007", "né"]


def test_named_columns(write):
    path = write("a.csv", "n,Long,Short\n1,North America,NA\n")
    assert read_keywords(path, key="short", value="long").to_pylist() == [
        {"key": "NA", "value": "North America"}
    ]
    with pytest.raises(UsageError, match="Did you mean 'Short'"):
        read_keywords(path, key="shrot")


def test_a_mapping_is_not_misread_as_one_row(write):
    with pytest.raises(UsageError, match="could be a mapping"):
        read_keywords(write("a.jsonl", '{"a": "b", "c": "d"}'))


def test_repeated_json_keys_are_kept_for_the_library_to_judge(write):
    assert read_keywords(write("a.json", '{"a": "b", "a": "c"}'))["value"].to_pylist() == ["b", "c"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "a=>b\n\nc\n", "line 3: this line has no '=>'"),
        ("a.txt", "a\tb\n", "every line has a tab"),
        ("a.txt", "\n", "no keywords"),
        ("a.txt", "王=>x".encode("gb18030"), "encoding="),
        ("a.csv", "key,value\n", "no keywords"),
        ("a.json", '{"a": "b",\n}', "line 2: this is not valid JSON"),
        ("a.json", '{"a": {"b": "c"}}', "a dictionary in JSON is"),
        ("a.json", '{"a": "\\ud83d"}', "surrogate"),
    ],
)
def test_faults(write, name, content, message):
    with pytest.raises(DataError, match=message):
        read_keywords(write(name, content))


@pytest.mark.skipif(not FLASHTEXT.is_dir(), reason="flashtext's keyword files are not in ../shared/data")
def test_flashtext_files():
    assert read_keywords(FLASHTEXT / "keywords_format_one.txt").to_pylist()[0] == {
        "key": "java_2e",
        "value": "java",
    }
    assert read_keywords(FLASHTEXT / "keywords_format_two.txt").column_names == ["key"]


PIECES = [
    *(bytes([b]) for b in b'{}[]",:;\t\n\r 1a\\\0\xff\xc3'),
    b"=>",
    b"key",
    b"value",
    b'"key"',
    b"null",
    b"true",
]


@settings(max_examples=600, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    name=st.sampled_from(["a.txt", "a.csv", "a.tsv", "a.json", "a.jsonl"]),
    content=st.lists(st.sampled_from(PIECES)).map(b"".join) | st.binary(),
    header=st.sampled_from([None, True, False]),
)
def test_any_bytes_give_text_columns_or_a_clear_error(write, name, content, header):
    try:
        table = read_keywords(write(name, content), header=header)
    except TextmillError as error:
        assert name in str(error)
    else:
        assert table.column_names in (["key"], ["key", "value"])
        assert set(table.schema.types) == {pa.string()}
        table.validate(full=True)
