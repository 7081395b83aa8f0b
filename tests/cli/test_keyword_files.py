"""Dictionaries read from files."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import textmill as tm
from textmill import DataError, TextmillError, UsageError

PAIRS = {"key": ["NA", "007", "né"], "value": ["North America", "1.50", ""]}
BODY = "NA,North America\n007,1.50\nné,\n"

SAVED = {
    "usual.csv": "key,value\n" + BODY,
    "capitals.csv": "\ufeffFrom , TO\r\n" + BODY,
    "title.csv": "Glossary,\n,\nkeyword,replacement\n" + BODY + ",\n,\n",
    "padded.csv": "key, value\nNA, North America\n007, 1.50\nné, \n",
    "reversed.csv": "note;to;from\nx;North America;NA\ny;1.50;007\nz;;né\n",
    "tabs.tsv": "key\tvalue\n" + BODY.replace(",", "\t"),
    "lines.txt": "NA=>North America\r\n\r\n007 => 1.50 \r\nné=>",
    "arrows.txt": "# A comment\nNA->North America\n007 -> 1.50\nné->",
    "tabs.txt": "NA\tNorth America\n007\t1.50\nné\t",
    "headed.txt": "From\tTo\nNA\tNorth America\n007\t1.50\nné\t",
    "mapping.json": '{"NA": "North America", "007": 1.50, "né": ""}',
    "flashtext.json": '{"North America": ["NA"], "1.50": ["007"], "": ["né"]}',
    "table.jsonl": '{"key":"NA","value":"North America"}\n{"value":1.50,"key":"007"}\n'
    '{"key":"né","value":""}',
}


def read_keywords(path, **options):
    """The keys and values as `replace` would take them."""
    entries = tm.keywords(path, **options)._listing.usual
    columns = {name: each for name, each in zip(["key", "value"], entries, strict=True) if each is not None}
    return pa.table({name: each.to_arrow(pa.string()) for name, each in columns.items()})


def masked(text, path, **options):
    return tm.mask(pa.array([text]), tm.keywords(path, **options), style=tm.styles.label())[0].as_py()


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
        ("a.txt", "a\tb\tc\n", "more than two columns"),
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


def test_flashtext_files(data):
    first = read_keywords(data / "flashtext/keywords_format_one.txt").to_pylist()[0]
    assert first == {"key": "java_2e", "value": "java"}
    assert read_keywords(data / "flashtext/keywords_format_two.txt").column_names == ["key"]


def test_codespell_and_opencc_as_published(data):
    assert len(read_keywords(data / "codespell/dictionary.txt")) == 58_927
    assert tm.replace(pa.array(["teh abck"]), data / "codespell/dictionary.txt").to_pylist() == ["the abck"]
    files = [data / "opencc/STPhrases.txt", data / "opencc/STCharacters.txt"]
    assert len(read_keywords(files)) == 53_186
    assert tm.replace(pa.array(["一出戏，头发"]), files).to_pylist() == ["一齣戲，頭髮"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("NYC->New York, NY\nLA->Los Angeles", {"NYC": "New York, NY", "LA": "Los Angeles"}),
        ("teh->the\nabck->back, aback,", {"teh": "the"}),
        ("发\t發 髮\n头\t頭", {"发": "發", "头": "頭"}),
        ("京\t中国 北京", {"京": "中国 北京"}),
        ("# => hash\n#tbt => throwback\np->x => y", {"#": "hash", "#tbt": "throwback", "p->x": "y"}),
    ],
)
def test_a_value_is_cut_or_dropped_only_on_evidence(write, content, expected):
    assert dict(zip(*read_keywords(write("a.txt", content)).to_pydict().values(), strict=True)) == expected


def test_an_arrow_in_a_few_lines_is_part_of_their_keys(write):
    assert read_keywords(write("a.txt", "p->x\n# a\nb\nc")).to_pydict() == {"key": ["p->x", "# a", "b", "c"]}


@pytest.mark.parametrize(
    ("name", "content", "options", "key"),
    [
        ("a.csv", "ID,Name\n7,Zork Blip \n", {"header": True}, "name"),
        ("a.csv", "7,Zork Blip\n", {"header": False}, "2"),
        ("a.txt", "7\tZork Blip\n", {}, "2"),
    ],
)
def test_mask_does_not_guess_which_column_to_hide(write, name, content, options, key):
    path = write(name, content)
    with pytest.raises(UsageError, match="key=") as caught:
        masked("", path, **options)
    assert "Zork" not in str(caught.value)
    assert masked("Zork Blip, 7", path, key=key, **options) == "<KEYWORD>, 7"


def test_a_doubtful_first_row_can_be_withheld(write):
    with pytest.raises(UsageError) as caught:
        tm.keywords(write("a.csv", "Zork Blip,7\n"))
    assert "Zork" not in str(caught.value.discreet())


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
        tm.count(pa.array(["a"]), tm.keywords(write(name, content), header=header))
        table = read_keywords(name, header=header)
    except TextmillError as error:
        assert name in str(error) or "two different values" in str(error)
    else:
        assert table.column_names in (["key"], ["key", "value"])
        assert set(table.schema.types) == {pa.string()}
        table.validate(full=True)
