"""The command finds the text that the library would, whatever the shape of each row."""

import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

CHATS = [
    {"id": "@a", "messages": [{"role": "@b", "content": "hi @c"}, {"role": "x", "content": "@d @e"}]},
    {"id": "y", "messages": []},
    {"id": None, "messages": None},
]
CARD = 4000001234567899


def lines(rows):
    return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


@pytest.fixture
def through(cli, write):
    """The rows that a command makes of some rows."""

    def run(line, rows, format="jsonl"):
        verb, _, options = line.partition(" ")
        if format == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), "in.parquet")
            cli(f"{verb} in.parquet -o out.parquet {options}")
            return pq.read_table("out.parquet").to_pylist()
        return list(
            map(json.loads, cli(f"{verb} {write('in.jsonl', lines(rows))} {options}").out.splitlines())
        )

    return run


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
@pytest.mark.parametrize(
    ("columns", "hidden"),
    [
        ("", "abcde"),
        ("--column Messages", "bcde"),
        ("--column messages[]", "bcde"),
        ("--column messages[].CONTENT", "cde"),
        ("--column messages[].content --column messages[].role", "bcde"),
        ("--column id --column messages[].role", "ab"),
    ],
)
def test_mask_reaches_nested_text(through, format, columns, hidden):
    expected = json.dumps(CHATS)
    for letter in hidden:
        expected = expected.replace(f"@{letter}", "**")
    assert through(f"mask --find mentions {columns}", CHATS, format) == json.loads(expected)


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_results_of_nested_text(through, format):
    def column(line):
        return [
            row["new"]
            for row in through(f"{line} --find mentions --column messages[].content", CHATS, format)
        ]

    assert column("extract --into new") == [["@c", "@d", "@e"], [], None]
    assert column("count --into new") == [3, 0, None]
    assert column("contains --into new") == [True, False, None]
    assert [each["column"] for each in column("mask --report new")[0]][:2] == [
        "messages[0].content",
        "messages[1].content",
    ]
    rows = through("mask --find mentions --column messages[].content --into new", CHATS, format)
    assert [row["messages"] for row in rows] == [row["messages"] for row in CHATS]
    assert rows[0]["new"] == [{"role": "@b", "content": "hi **"}, {"role": "x", "content": "** **"}]


@pytest.mark.parametrize(
    ("column", "rows"),
    [
        ("text", [{"text": "@a"}, {"Text": "@a"}, {" TEXT": "@a"}]),
        ("text", [{"Text": "@a"}] * 30 + [{"text": "@a"}] + [{"Text": "@a"}] * 30),
        ("m.t", [{"m": {"t": "@a"}}, {"m.t": "@a"}, {"M": [{"T": "@a"}]}, {"m": "x", "m.t": "@a"}]),
        ("text", [{"text": "@a"}, {"text": ["@a", {"b": ["@a"]}]}, {"text": None}, {}]),
        ("users[].bio", [{"users": {"a7": {"bio": "@a"}, "b8": {"bio": "@a"}}}]),
    ],
)
def test_no_spelling_or_shape_leaks(through, small_blocks, column, rows):
    assert through(f"mask --find mentions --column {column}", rows) == json.loads(
        json.dumps(rows).replace("@a", "**")
    )


def test_an_exact_key_wins_in_its_own_object(through):
    rows = [{"t": "@a", "T": "@b"}]
    assert through("mask --find mentions --column t", rows) == [{"t": "**", "T": "@b"}]
    assert through("mask --find mentions", rows) == [{"t": "**", "T": "**"}]


def test_columns_that_differ_in_case_are_all_masked(cli, write):
    assert cli(f"mask {write('a.csv', 't,T' + chr(10) + '@a,@b')} --find mentions").out == "t,T\n**,**\n"


def test_a_key_that_comes_twice_is_not_passed_over(cli, write):
    write("a.jsonl", '{"m":{"t":"@a","t":"b"}}\n')
    assert "@a" not in cli("mask a.jsonl --find mentions").out


def test_text_where_an_object_should_be_stops_mask(cli, write):
    write("a.jsonl", '{"user":{"bio":"@a"}}\n{"user":"@b"}\n')
    assert "line 2: 'user.bio' meets" in cli("mask a.jsonl --column user.bio --find mentions", 1).err
    assert cli("unescape a.jsonl --column user.bio").out.endswith('{"user":"@b"}\n')


def test_find_needs_one_text_in_a_row(cli, write):
    write("a.jsonl", '{"t":"@a"}\n{"t":["@b"]}\n')
    assert "line 2: " in cli("find a.jsonl --column t --find mentions --into f", 1).err


@pytest.mark.parametrize("output", ["out.jsonl", "out/"])
@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_a_file_without_the_column_is_named(cli, write, folder, format, output):
    for name, key in (("a", "text"), ("b", "body")):
        path = write(f"in/{name}.{format}", lines([{key: "@a"}]))
        if format == "parquet":
            pq.write_table(pa.table({key: ["@a"]}), path)
    assert (
        f"b.{format}: There is no column 'text'"
        in cli(f"mask in -o {output} --column text --find mentions", 2).err
    )
    assert not (folder / output).exists()


def test_rows_without_the_column_are_counted(cli, write, small_blocks):
    write("a.jsonl", lines([{"body": "@a"}] * 20 + [{"text": "@b"}, {"text": None}]))
    assert "rows that lack the column: text (20)" in cli("mask a.jsonl --column text --find mentions").err


def test_a_span_for_another_column_is_passed_over(cli, write):
    write("a.csv", "id,text,note\n1,Zork,Blip\n")
    write("s.csv", "id,column,start,end,text\n1,text,0,4,Zork\n1,note,0,4,Blip\n")
    assert cli("mask a.csv --column text --spans s.csv --on id").out.endswith("1,****,Blip\n")


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_into_a_field(through, format):
    rows = through("unescape --column s.a --into s.b", [{"s": {"a": "&lt;"}}, {"s": None}], format)
    assert rows == [{"s": {"a": "&lt;", "b": "<"}}, {"s": None}]


def test_replace_in_a_list(through, write):
    write("k.json", '{"AS": "X", "7": "seven"}')
    assert through("replace --column tags --keywords k.json", [{"tags": ["AS", 7]}]) == [{"tags": ["X", 7]}]


def test_a_number_is_searched_as_its_text(cli, write):
    write("a.jsonl", f'{{"text":42,"card":[{CARD}],"price":19.90}}\n')
    assert cli("mask a.jsonl --column text --pattern 2").out.startswith('{"text":"4*",')
    assert cli("mask a.jsonl --find pii --style label").out == '{"text":42,"card":["<CARD>"],"price":19.90}\n'
    book = openpyxl.Workbook()
    for row in (["text", "mobile"], [42, 13800138000]):
        book.active.append(row)
    book.save("a.xlsx")
    cli("mask a.xlsx -o b.xlsx --find pii --style label")
    assert list(openpyxl.load_workbook("b.xlsx").active.values)[1] == (42, "<PHONE>")


def test_the_summary_lists_typed_columns_that_mask_passed_over(cli):
    pq.write_table(pa.table({"text": ["@a"], "card": [CARD]}), "a.parquet")
    assert "since they are not text: card\n" in cli("mask a.parquet -o b.parquet --find mentions").err


def test_values_from_a_list_in_the_row(through):
    rows = [{"who": ["Zork", 42], "t": "zork is 42"}, {"who": "Blip", "t": "Zork, Blip"}]
    assert [row["t"] for row in through("mask --column t --values who", rows)] == ["**** is **", "Zork, ****"]


@pytest.mark.parametrize("using", ["", "--using user"])
def test_templates_read_the_fields_of_objects(cli, write, small_blocks, using):
    early = '{"t":"%user.name, %user.pin.","user":{"name":"Zork","key":"secret"}}\n'
    write("a.jsonl", early * 9 + '{"t":"%user.nope %user","user":{"pin":1.50}}\n')
    rows = [json.loads(row)["t"] for row in cli(f"fill a.jsonl --column t --null - {using}").out.splitlines()]
    assert rows == ["Zork, -."] * 9 + ['%user.nope {"pin":1.50}']
    assert "'%user.nope'" in cli("fill a.jsonl --template %user.nope --into new", 2).err


KEYS = st.sampled_from(["a", "A", "b", "a.b", "", "[]"])
VALUES = st.recursive(
    st.sampled_from(["@x", "y", None, 1, 2.5, True]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(rows=st.lists(st.dictionaries(KEYS, VALUES, max_size=3), min_size=1, max_size=4))
def test_any_records_lose_every_match_and_nothing_else(through, rows):
    assert through("mask --find mentions", rows) == json.loads(json.dumps(rows).replace("@x", "**"))


def test_only_mask_needs_the_column_in_every_file(cli, write):
    write("in/a.jsonl", '{"n":1}\n')
    write("in/b.jsonl", '{"n":2,"t":"&lt;"}\n')
    assert cli("unescape in --column t").out == '{"n":1}\n{"n":2,"t":"<"}\n'
    assert cli("fill in --template %t --into u --null -").out.startswith('{"n":1,"u":"-"}')


def test_own_values_with_no_column_named(through):
    rows = [{"name": "Zork", "m": {"t": "Dear Zork"}}]
    assert through("mask --values name", rows)[0]["m"] == {"t": "Dear ****"}


def test_every_kind_of_nesting_in_parquet(cli):
    words = pa.array(["@a", "b", "@c", "@a"]).dictionary_encode()
    table = pa.table(
        {
            "lists": pa.ListArray.from_arrays([0, 3, 3, 4], words),
            "map": pa.array([[("k", "x")], [("@k", "@d")], None], pa.map_(pa.string(), pa.large_string())),
            "nothing": pa.nulls(3),
            "category": words[1:],
        }
    )
    pq.write_table(table, "a.parquet")
    assert "3 rows read, 3 changed" in cli("mask a.parquet -o b.parquet --find mentions").err
    assert pq.read_table("b.parquet").to_pydict() == {
        "lists": [["**", "b", "**"], [], ["**"]],
        "map": [[("k", "x")], [("@k", "**")], None],
        "nothing": [None] * 3,
        "category": ["b", "**", "**"],
    }
    out = cli("mask a.parquet --find mentions --preview").out
    assert "lists[2] + **" in out
    assert not {"@a", "@c", "@d"} & set(out.replace('"', " ").split())


FINDING = {"quote": "Zork", "location": {"codepointRange": {"end": "4"}}}


def test_spans_as_doccano_writes_them(through):
    rows = [{"t": "Zork x", "s": [[0, 4, "PER"]]}, {"t": "y", "s": []}]
    masked = through("mask --column t --spans s --unit codepoint --style label", rows)
    assert masked == [{"t": "<PER> x", "s": [[0, 4, "PER"]]}, rows[1]]


@pytest.mark.parametrize("name", ["r", "r.result", "r.result.findings"])
def test_replies_of_dlp(through, cli, write, name):
    options = f"--column t --spans {name} --producer dlp"
    clean, found = {"t": "y", "r": {"result": {}}}, {"t": "Zork x", "r": {"result": {"findings": [FINDING]}}}
    assert through(f"mask {options}", [clean]) == [clean]
    masked = through(f"mask {options}", [clean, found])
    assert (masked[0], masked[1]["t"]) == (clean, "**** x")
    assert "Zork" not in str(masked)
    for reply in ({"result": {"findings": [FINDING], "findingsTruncated": True}}, {"error": {"code": 8}}):
        path = write("bad.jsonl", lines([clean, {"t": "Zork x", "r": reply}]))
        assert "line 2" in cli(f"mask {path} {options}", 1).err


def test_mask_makes_text_of_the_parquet_numbers_that_it_is_given(through):
    rows = [{"card": CARD, "n": 1}, {"card": 7, "n": 2}, {"card": None, "n": 3}]
    masked = through("mask --column card --find pii --style label", rows, "parquet")
    assert masked == [{"card": "<CARD>", "n": 1}, {"card": "7", "n": 2}, rows[2]]
    copied = through("mask --column card --into safe --find whole", rows, "parquet")
    assert copied[1] == {"card": 7, "n": 2, "safe": "*"}


def test_pandas_reads_a_column_that_has_become_text(cli):
    pd = pytest.importorskip("pandas")
    numbers = pd.array([123, None], "Int64")
    pd.DataFrame({"id": numbers, "n": numbers}).to_parquet("a.parquet")
    cli("mask a.parquet -o b.parquet --column id --find whole")
    masked = pd.read_parquet("b.parquet")
    assert (masked["id"][0], masked["n"].dtype) == ("***", "Int64")


def test_a_key_or_a_heading_says_what_its_value_is(through, cli):
    row = {"password": "a b", "user": {"Phone": [[34612345678]], "id": 34612345678}, "m.pwd": "x1y2z3"}
    assert through("mask --find pii --style label", [row]) == [
        {"password": "<SECRET>", "user": {"Phone": [["<PHONE>"]], "id": 34612345678}, "m.pwd": "<SECRET>"}
    ]
    assert "VISIBLE" not in cli("mask in.jsonl --find pii").err
    assert through("mask --column user.phone[] --find pii", [row])[0]["user"]["Phone"] == [["*" * 11]]
    book = openpyxl.Workbook()
    book.active.append(["id", "Mobile"])
    book.active.append([34612345678, 34612345678])
    book.save("a.xlsx")
    assert cli("mask a.xlsx --find pii --style label --output-format csv").out.endswith("678,<PHONE>\n")


def test_the_keys_of_parquet_maps_are_counted_too(cli):
    votes = [{"all": [[("@zork", "@x"), ("Frob", "y")], None]}, None, {"all": [[("@zork", "z"), ("n", "")]]}]
    kind = pa.struct([("all", pa.list_(pa.map_(pa.string(), pa.string())))])
    pq.write_table(pa.table({"name": ["Frob", None, "Blip"], "votes": pa.array(votes, kind)}), "a.parquet")
    err = cli("mask a.parquet -o b.parquet --find mentions --values name --report r").err
    assert "3 matches" in err
    assert "a match in 2 keys" in err


def test_keys_that_hold_a_match_are_counted_and_never_quoted(cli, write):
    rows = [{"@zork": {"@blip": {"n": 1}, "l": [{"@gleep": "@x"}]}}, {"@zork": 1, "name": "Frob", "Frob": 2}]
    path = write("a.jsonl", lines(rows))
    err = cli(f"mask {path} --find mentions --values name").err
    assert "2 matches" in err
    assert "a match in 4 keys" in err
    assert "VISIBLE" not in cli(f"mask {path} --find urls").err
    assert "zork" not in cli(f"mask {path} --find mentions --column text", 2).err
