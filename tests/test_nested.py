"""Text inside lists, maps and structs."""

import random

import pandas as pd
import pyarrow as pa
import pytest

import textmill as tm
from tests.layouts import all_bytes
from textmill.columns.arrays import FOR_VIEWS
from textmill.columns.leaves import Leaves, Selection

ZORK = tm.keywords(["Zork"])
CHATS = {
    "id": [1, 2, 3],
    "title": ["Zork", None, "x"],
    "messages": [
        [
            {"by": "Zork", "n": 1, "content": "hi Zork @a"},
            None,
            {"by": "@b", "n": None, "content": "@c Zork"},
        ],
        None,
        [],
    ],
}


def chats(title="Zork", by="Zork", first="hi Zork @a", last="@c Zork"):
    rows = pa.table(CHATS).to_pylist()
    rows[0]["title"], rows[0]["messages"][0]["by"] = title, by
    rows[0]["messages"][0]["content"], rows[0]["messages"][2]["content"] = first, last
    return rows


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("messages[].content", chats(first="hi **** @a", last="@c ****")),
        ("messages", chats(by="****", first="hi **** @a", last="@c ****")),
        (["messages[].by", "title", "messages[].content"], chats("****", "****", "hi **** @a", "@c ****")),
        (None, chats("****", "****", "hi **** @a", "@c ****")),
    ],
    ids=str,
)
def test_paths_choose_the_texts(engine, column, expected):
    frame = engine.frame(CHATS)
    assert engine.rows(tm.mask(frame, ZORK, column=column)) == expected
    assert engine.rows(tm.replace(frame, {"Zork": "****"}, column=column)) == expected


def test_gathering_gives_one_result_for_a_row_in_reading_order(engine):
    frame = engine.frame(CHATS)
    for verb, expected in [
        (tm.extract, [["@a", "@b", "@c"], None, []]),
        (tm.count, [3, None, 0]),
        (tm.contains, [True, None, False]),
    ]:
        assert engine.column(verb(frame, tm.mentions(), column="messages", into="out"), "out") == expected


def test_the_report_gives_full_paths_and_numbers_run_through_the_row(engine):
    finder = tm.keywords({"P": ["Zork", "hi"]})
    row = engine.rows(tm.mask(engine.frame(CHATS), finder, style=tm.styles.numbered(), report="audit"))[0]
    assert [(each["column"], each["start"]) for each in row["audit"]] == [
        ("title", 0),
        ("messages[0].by", 0),
        ("messages[0].content", 0),
        ("messages[0].content", 3),
        ("messages[2].content", 3),
    ]
    assert (row["title"], row["messages"][0]["content"]) == ("<P_1>", "<P_2> <P_1> @a")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda frame: tm.find(frame, ZORK, column="messages", into="x"), "needs a plain column"),
        (lambda frame: tm.fill(frame, column="messages[].by"), "needs a plain column"),
        (
            lambda frame: tm.mask(frame, ZORK, column="messages.content"),
            r"Did you mean 'messages\[\].content'",
        ),
        (lambda frame: tm.mask(frame, ZORK, column="messages[].n"), "holds int64"),
        (lambda frame: tm.mask(frame, ZORK, column="title[]"), "no column"),
        (lambda frame: tm.count(frame, ZORK, column="title", into="messages[].n"), "inside a list"),
    ],
)
def test_mistakes(call, message):
    with pytest.raises(tm.UsageError, match=message):
        call(pa.table(CHATS))


def random_type(chance, depth):
    if not depth or chance.random() < 0.2:
        return chance.choice([pa.string(), pa.string(), pa.large_string(), pa.int64()])
    inner = random_type(chance, depth - 1)
    return chance.choice(
        [
            pa.list_(inner),
            pa.large_list(inner),
            pa.list_(inner, 2) if hasattr(pa, "list_view") else inner,  # Old PyArrow builds these wrongly.
            getattr(pa, "list_view", pa.list_)(inner),
            pa.map_(pa.string(), inner),
            pa.struct([("a", inner), ("b", random_type(chance, depth - 1))]),
        ]
    )


def random_value(chance, kind):
    if chance.random() < 0.15:
        return None
    if pa.types.is_struct(kind):
        return {field.name: random_value(chance, field.type) for field in kind}
    if pa.types.is_map(kind):
        return [(f"Zork {key}", random_value(chance, kind.item_type)) for key in range(chance.randrange(3))]
    if pa.types.is_nested(kind):
        return [
            random_value(chance, kind.value_type)
            for _ in range(getattr(kind, "list_size", chance.randrange(3)))
        ]
    return 7 if kind == pa.int64() else chance.choice(["", "Zork", f"a Zork @m{chance.randrange(99)}"])


def walked(value, rewrite):
    if isinstance(value, str):
        return rewrite(value)
    if isinstance(value, tuple):
        return value[0], walked(value[1], rewrite)
    if isinstance(value, dict):
        return {name: walked(each, rewrite) for name, each in value.items()}
    return [walked(each, rewrite) for each in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(60))
def test_any_shape_is_kept(seed):
    chance = random.Random(seed)
    kind = pa.struct([("text", pa.string()), ("more", random_type(chance, 4))])
    column = pa.array([random_value(chance, kind) for _ in range(30)], kind)[3:]
    masked = tm.mask(column, ZORK)
    masked.validate(full=True)
    assert masked.type == kind
    assert masked.to_pylist() == walked(column.to_pylist(), lambda text: text.replace("Zork", "****"))
    for row, mentions in zip(column.to_pylist(), tm.extract(column, tm.mentions()).to_pylist(), strict=True):
        texts = []
        walked(row, texts.append)
        assert mentions == (row and [text.split()[-1] for text in texts if "@" in text])


def test_no_text_survives_under_a_null_or_outside_a_slice():
    items = pa.array(["Zork", "Zorkington", "kept", "Zork"])
    nulls = pa.array([False, True, False, False])
    required = [pa.field("t", pa.string(), nullable=False)]
    for column in (
        pa.ListArray.from_arrays(pa.array(range(5), pa.int32()), items, mask=nulls)[1:3],
        pa.StructArray.from_arrays([items], fields=required, mask=nulls)[1:3],
    ):
        masked = tm.mask(column, ZORK)
        assert (masked.to_pylist(), masked.type) == (column.to_pylist(), column.type)
        assert b"Zork" not in all_bytes(masked)


def test_lists_that_say_nothing_of_their_items(engine):
    frame = engine.frame({"id": [1], "tags": pa.array([[]], pa.list_(pa.string()))})
    assert engine.column(tm.count(frame, ZORK, column="tags", into="n"), "n") == [0]
    assert tm.mask(pa.array([[], None]), ZORK).to_pylist() == [[], None]


@pytest.mark.skipif(not hasattr(pa, "json_"), reason="This PyArrow has no JSON type.")
def test_an_extension_type_is_rewritten_only_when_named_and_never_leaks():
    table = pa.table({"j": pa.array(['{"a": "&quot; Zork"}'], pa.json_()), "t": ["&amp;"]})
    assert tm.unescape_html(table) == table.set_column(1, "t", pa.array(["&"]))
    assert tm.mask(table, tm.mentions()) == table
    with pytest.raises(tm.UsageError, match=r"'j' holds text to hide.*column="):
        tm.mask(table, ZORK)
    masked = tm.mask(table, ZORK, column="j")["j"]
    assert (masked.type, masked.to_pylist()) == (pa.json_(), ['{"a": "&quot; ****"}'])


@pytest.mark.skipif(pa.large_string() == FOR_VIEWS, reason="With this PyArrow, a nested category stays one.")
def test_polars_columns_keep_their_other_types():
    pl = pytest.importorskip("polars")
    dtype = pl.List(pl.Struct({"t": pl.Enum(["Zork"]), "n": pl.Int128, "a": pl.Array(pl.String, 1)}))
    frame = pl.DataFrame({"m": pl.Series([[{"t": "Zork", "n": 2**100, "a": ["Zork"]}], None], dtype=dtype)})
    expected = pl.Series(
        "m",
        [[{"t": "****", "n": 2**100, "a": ["****"]}], None],
        pl.List(pl.Struct({**dtype.inner.to_schema(), "t": pl.String})),
    )
    for result in (
        tm.mask(frame, ZORK)["m"],
        tm.mask(frame.lazy(), ZORK).collect()["m"],
        tm.mask(frame["m"], ZORK),
        frame.lazy().select(tm.mask(pl.col("m"), ZORK)).collect(engine="streaming")["m"],
    ):
        assert (result.dtype, result.to_list()) == (expected.dtype, expected.to_list())


def test_pandas_objects_keep_shapes_that_differ_from_row_to_row():
    rows = [
        [{"content": "Zork", "n": 1}, {"content": [{"text": "Zork"}], "by": "Zork"}],
        ("Zork", 5),
        "Zork",
        None,
    ]
    frame = pd.DataFrame({"m": rows, "when": [pd.Timestamp(0).date()] * 4})
    chosen = [[{"content": "****", "n": 1}, {"content": [{"text": "****"}], "by": "Zork"}], *rows[1:]]
    assert tm.mask(frame, ZORK, column="m[].content")["m"].tolist() == chosen
    chosen[0][1]["by"] = "****"
    masked = tm.mask(frame, ZORK)
    assert masked["m"].tolist() == [chosen[0], ("****", 5), "****", None]
    assert masked["when"].equals(frame["when"])
    assert frame["m"][0][0]["content"] == "Zork"


def test_a_whole_pandas_frame_is_not_masked_while_its_index_would_tell():
    frame = pd.DataFrame({"name": ["Zork"], "n": [1], "t": ["Zork"]})
    with pytest.raises(tm.UsageError, match="reset_index"):
        tm.mask(frame.set_index(["n", "name"]), ZORK)
    assert tm.mask(frame.assign(name="Blip").set_index("name"), ZORK)["t"].to_dict() == {"Blip": "****"}


def test_a_whole_frame_keeps_no_match_in_its_metadata():
    frame = pd.DataFrame({"t": ["Zork", 4000001234567899]})
    frame.attrs = {"by": ["Zork", 1]}
    masked = tm.mask(frame, [ZORK, tm.pii("card")])
    assert (masked["t"].tolist(), masked.attrs) == (["****", "*" * 16], {"by": ["****", 1]})
    assert frame.attrs == {"by": ["Zork", 1]}

    own = {"note": "ask Zork", "pandas": '{"attributes": {"by": "Zork"}}'}
    schema = pa.schema([pa.field("t", pa.string()), pa.field("n", pa.int64(), metadata={"by": "Zork"})], own)
    masked = tm.mask(pa.table({"t": ["Zork"], "n": [1]}, schema), [ZORK, tm.values("t")]).schema
    assert masked.metadata == {b"note": b"ask ****", b"pandas": b'{"attributes": {"by": "****"}}'}
    assert masked.field("n").metadata == {b"by": b"****"}


def test_leaves_know_the_nearest_name_above_them():
    pairs = pa.array(
        [[("tel", ["1", "2"]), ("x", ["3"])], [("tel", ["4"])]], pa.map_(pa.string(), pa.list_(pa.string()))
    )
    columns = [pa.array([{"tel": ["5"], "x": "6"}, None]), pairs, pa.array(["7", "8"])]
    leaves = Leaves.of(columns, [Selection("a"), Selection("b"), Selection("tel")])
    found = [text for _, own in leaves.under("tel".__eq__) for text in leaves.text.take(own).to_list()]
    assert found == ["5", "1", "2", "4", "7", "8"]


def test_a_whole_frame_keeps_numbers_that_arrow_lacks():
    frame = pd.DataFrame({"t": ["Zork"], "complex": [1j], "sparse": pd.arrays.SparseArray([1])})
    pd.testing.assert_frame_equal(tm.mask(frame, ZORK), frame.assign(t="****"))


def test_text_in_a_union_does_not_pass_unmasked():
    table = pa.table(
        {"u": pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array(["Zork"]), pa.array([1])])}
    )
    assert tm.unescape_html(table) == table
    with pytest.raises(tm.WrongTypeError, match="'u' holds text in a union"):
        tm.mask(table, ZORK)
