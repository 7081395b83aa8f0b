"""Span tables and list columns: joining, checking, reporting, and never leaking."""

import os
import pickle
import threading
import traceback

import pyarrow as pa
import pytest

import textmill as tm
from tests.layouts import all_bytes, with_bytes_under_nulls

KEY = "a key of sixteen bytes"
FRAME = {"id": [1, 2, 2, 3, None], "text": ["Zork met Blip", "Zork", "Blip", "Quux", "Grue"]}
SPANS = {"id": [2, 1, 1], "start": [0, 9, 0], "end": [4, 13, 4]}
MASKED = ["**** met ****", "****", "****", "Quux", "Grue"]


def mask(engine, frame, spans, options=None, **span_options):
    span_options = {"on": "id", "unit": "codepoint"} | span_options
    return engine.call(tm.mask, frame, tm.spans(engine.frame(spans), **span_options), **options or {})


def listed(text, spans, options=None, **span_options):
    return tm.mask(
        pa.table({"text": [text], "spans": [spans]}),
        tm.spans("spans", **span_options),
        column="text",
        **options or {},
    )


def test_every_row_comes_out_once_with_its_keys_spans(engine):
    assert mask(engine, FRAME, SPANS) == MASKED


def test_a_table_of_another_engine(engine):
    for frame, table in [
        (engine.frame(FRAME), pa.table(SPANS).to_pandas()),
        (pa.table(FRAME), engine.frame(SPANS)),
    ]:
        result = tm.mask(frame, tm.spans(table, on="id", unit="byte"), column="text")
        assert (
            result["text"].to_pylist() if isinstance(result, pa.Table) else engine.column(result, "text")
        ) == MASKED


def test_an_integer_key_matches_its_plain_decimal_text(engine):
    assert mask(engine, FRAME, SPANS | {"id": ["2", "1", "1"], "start": ["0", " 9", "0.0"]}) == MASKED
    frame = {"id": ["01", "1", "x"], "text": ["Zork"] * 3}
    assert mask(engine, frame, {"id": pa.array([1], pa.int16()), "start": [0], "end": [4]}) == [
        "Zork",
        "****",
        "Zork",
    ]


def test_composite_and_renamed_keys(engine):
    frame = {
        "id": [1, 2, 3, 4],
        "a": ["x", "xy", "x", None],
        "b": ["yz", "z", "yz", ""],
        "n": [1, 1, 2, 1],
        "text": ["Zork"] * 4,
    }
    spans = {"A": ["x"], "B": ["yz"], "N": [1], "start": [0], "end": [4]}
    assert mask(engine, frame, spans, on={"a": "A", "b": "B", "n": "N"}) == ["****", "Zork", "Zork", "Zork"]


@pytest.mark.parametrize(("key", "shown"), [(9, "id=9"), (None, "id=null")])
def test_a_span_with_no_row_is_an_error_unless_ignored(engine, key, shown):
    spans = {"id": [1, key], "start": [0, 0], "end": [4, 4]}
    with pytest.raises(Exception, match=f"key {shown} matches no row"):
        mask(engine, FRAME, spans)
    assert mask(engine, FRAME, spans, unmatched="ignore") == ["**** met Blip", *FRAME["text"][1:]]


def test_an_empty_frame_matches_no_span_and_an_empty_table_masks_nothing(engine):
    with pytest.raises(Exception, match="matches no row"):
        mask(engine, pa.table(FRAME)[:0], SPANS)
    assert mask(engine, FRAME, pa.table(SPANS)[:0]) == FRAME["text"]


@pytest.mark.parametrize(
    ("spans", "options", "message"),
    [
        (SPANS | {"id": [2.0, 1.0, 1.0]}, {}, "holds double"),
        (SPANS | {"id": [True] * 3}, {}, "integers in the frame and booleans in the span table"),
        (SPANS, {"on": None}, "needs on="),
        (SPANS, {"on": "di"}, "no column 'di'"),
        (SPANS, {"unit": None}, "nothing would notice"),
        (SPANS, {"unit": "utf-16"}, "Did you mean 'utf16'"),
        (SPANS, {"fields": {"start": "strat"}}, "Did you mean 'start'"),
        (SPANS, {"fields": {"begin": "start"}}, "no key of fields 'begin'"),
        (
            SPANS,
            {"producer": "comprehend"},
            "no field for their start: their fields are 'id', 'start', 'end'",
        ),
        (SPANS | {"end": [True] * 3}, {}, "whole numbers"),
    ],
)
def test_mistakes_raise_at_the_call(engine, spans, options, message):
    with pytest.raises(tm.UsageError, match=message):
        tm.mask(
            engine.frame(FRAME),
            tm.spans(engine.frame(spans), **{"on": "id", "unit": "byte"} | options),
            column="text",
        )


TWO_COLUMNS = {"id": [1, 2], "title": ["Zork", None], "body": ["Blip and Zork", "Zork"]}
TWO_COLUMN_SPANS = {
    "id": [1, 1, 1, 2],
    "where": ["body", "title", "body", "body"],
    "start": [0, 0, 9, 0],
    "end": [4, 4, 13, 4],
    "label": ["P"] * 4,
}


def test_several_columns_share_numbers_and_a_report(engine):
    finder = tm.spans(engine.frame(TWO_COLUMN_SPANS), on="id", unit="byte", fields={"column": "where"})
    rows = engine.rows(
        tm.mask(
            engine.frame(TWO_COLUMNS),
            finder,
            column=["title", "body"],
            style=tm.styles.numbered(),
            report="r",
        )
    )
    assert [(row["title"], row["body"]) for row in rows] == [("<P_1>", "<P_2> and <P_1>"), (None, "<P_1>")]
    assert [[(each["column"], each["start"]) for each in row["r"]] for row in rows] == [
        [("title", 0), ("body", 0), ("body", 9)],
        [("body", 0)],
    ]
    assert engine.column(tm.mask(engine.frame(TWO_COLUMNS), finder, column="title"), "title") == [
        "****",
        None,
    ]
    counted = engine.rows(
        tm.count(engine.frame(TWO_COLUMNS), finder, column=["title", "body"], into=["m", "n"])
    )
    assert [(row["m"], row["n"]) for row in counted] == [(1, 2), (None, 1)]


def test_several_columns_need_spans_that_name_one():
    frame, spans = (
        pa.table(TWO_COLUMNS),
        pa.table(TWO_COLUMN_SPANS | {"where": ["body", "title", "bodyy", "body"]}),
    )
    with pytest.raises(tm.UsageError, match="which is its own"):
        tm.mask(frame, tm.spans(spans, on="id", unit="byte"), column=["title", "body"])
    masked = tm.mask(
        frame,
        tm.spans(spans, on="id", unit="byte", fields={"column": "where"}),
        column=["title", "body"],
        on_bad="null",
    )
    assert masked.to_pylist() == [
        {"id": 1, "title": None, "body": None},
        {"id": 2, "title": None, "body": "****"},
    ]


def test_pairs_and_null_lists(engine):
    frame = {
        "id": [1, 2, 3, 4, 5, 6],
        "text": ["Zork", "Zork", "Zork", None, "Zork", "Zork"],
        "s": [[[0, 2], [3, 4]], [], None, None, [[0, 1, 2]], [None]],
    }
    finder = tm.spans("s", unit="codepoint")
    assert engine.call(tm.mask, frame, finder, on_bad="null") == ["**r*", "Zork", None, None, None, None]
    with pytest.raises(Exception, match="the detector failed"):
        engine.call(tm.mask, pa.table(frame)[:4], finder)


@pytest.mark.parametrize("name", ["polars-expression", "pandas-series"])
def test_a_list_column_beside_an_expression_only(name):
    from tests.engines import ENGINES

    pytest.importorskip(name.partition("-")[0])
    arguments = tm.mask, {"text": ["Zork"], "*": [[{"start": 0, "end": 2}]]}, tm.spans("*", unit="byte")
    if name == "polars-expression":
        assert ENGINES[name]().call(*arguments) == ["**rk"]
    else:
        with pytest.raises(tm.UsageError, match="pass the frame"):
            ENGINES[name]().call(*arguments)


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ({"start": 2, "end": 9, "text": "zork  ÉA"}, "🙂 ******* Zork"),
        ({"start": 3, "end": 7, "text": "Zork"}, "🙂 **** éa ****"),
        ({"start": 11, "end": 15, "text": "Zork"}, "🙂 **** éa ****"),
        ({"start": 0, "end": 3, "text": "éa"}, "🙂 Zork ** Zork"),
        ({"start": 0, "end": 5, "text": "Zork"}, None),
        ({"start": 0, "end": 4, "text": "ZÖRK"}, "🙂 **** éa ****"),
        ({"start": 0, "end": 4, "text": "Grue"}, None),
        ({"start": -1, "end": 3, "text": "Zork"}, None),
        ({"start": None, "end": 4, "text": "Zork"}, None),
        ({"start": 2.5, "end": 6.5, "text": "Zork"}, None),
        ({"start": "two", "end": "6", "text": "Zork"}, None),
        ({"start": 2**63 - 1, "length": 2**63 - 1, "text": "Zork"}, None),
        ({"start": 2, "end": 6, "text": None}, None),
    ],
)
def test_a_span_is_checked_against_its_text(span, expected):
    assert listed("🙂 Zork éa Zork", [span], {"on_bad": "null"})["text"].to_pylist() == [expected]


def test_the_report(engine):
    spans = (
        [("Zork", 0, "P"), ("Blip", 1, "P"), ("Ltd", 10, "ORG")],
        [("Zork", 0, "ORG"), ("Grue", 7, None)],
        [],
    )
    lists = [
        [{"start": start, "length": len(text), "text": text, "label": label} for text, start, label in row]
        for row in spans
    ]
    frame = engine.frame({"id": [1, 2, 3, 4], "t": ["Zork Blip Ltd", "Zork", "", None], "s": [*lists, None]})
    rows = engine.rows(
        tm.mask(frame, tm.spans("s"), column="t", style={"ORG": tm.styles.keep()}, on_bad="hide", report="r")
    )
    assert [row["t"] for row in rows] == ["**** **** Ltd", "****", "", None]
    assert [row["r"] and [tuple(each.values()) for each in row["r"]] for row in rows] == [
        [("t", 0, 4, "P", "masked"), ("t", 5, 9, "P", "relocated"), ("t", 10, 13, "ORG", "kept")],
        [("t", 0, 4, "ORG", "masked"), ("t", 7, 11, "REDACTED", "bad")],
        [],
        None,
    ]


def test_spans_go_with_other_finders_and_verbs(engine):
    finders = [
        tm.spans(
            engine.frame({"id": [1, 1], "start": [0, 0], "end": [4, 2], "label": ["P", "Q"]}),
            on="id",
            unit="byte",
        ),
        tm.mentions(),
    ]
    frame = {"id": [1], "text": ["Zork @b"]}
    assert engine.call(tm.mask, frame, finders, style={"P": tm.styles.label(), "MENTION": "?"}) == ["<P> ?"]
    assert engine.call(tm.extract, frame, finders) == [["Zork", "@b"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("@" + "a" * 25, "*" * 26),
        ("@josé, @a@b.org", "*****, ********"),
        ("(ftp://10.0.0.1/é 中", "(**************** 中"),
        ("example.com?token=1", "*" * 19),
        ("example.com/" + "a" * 5000, "*" * 5012),
    ],
    ids=range(5),
)
def test_finders_err_towards_hiding(text, expected):
    assert tm.mask(pa.array([text]), [tm.mentions(), tm.urls()]).to_pylist() == [expected]


@pytest.mark.parametrize("on", ["id", "text"])
@pytest.mark.parametrize(
    "row", [{"id": 1, "text": "Zorkish"}, {"id": 8, "text": "Blipish"}], ids=["bad", "unmatched"]
)
def test_no_error_holds_the_text_or_the_hashing_key(engine, on, row):
    spans = pa.Table.from_pylist([row | {"start": 2, "end": 99, "content": "Blipish"}])
    with pytest.raises(Exception, match=r"from 2 to 99|matches no row") as caught:
        mask(
            engine,
            {"id": [1], "text": ["Zorkish"]},
            spans,
            {"style": tm.styles.hashed(KEY)},
            on=on,
            fields={"text": "content"},
        )
    message = "".join(traceback.format_exception(caught.value, limit=0))
    assert ("(withheld)" if on == "text" else f"id={row['id']}") in message
    assert not any(secret in message for secret in ("Zorkish", "Blipish", KEY))


def test_no_repr_holds_the_text_or_the_hashing_key():
    shown = repr(
        [
            tm.styles.hashed(KEY),
            tm.keywords(["Zork"]),
            tm.spans(pa.table(SPANS | {"text": ["Zork"] * 3}), on="id"),
        ]
    )
    assert KEY not in shown
    assert "Zork" not in shown


@pytest.mark.parametrize(
    "kind",
    [pa.string(), getattr(pa, "string_view", pa.large_string)(), pa.dictionary(pa.int32(), pa.string())],
    ids=str,
)
def test_hidden_text_leaves_the_buffers(kind):
    texts = with_bytes_under_nulls(
        ["harmless words here"] * 300_000 + [None, "a long row about @Zorkish"], "Zorkish"
    )
    texts = texts.dictionary_encode() if pa.types.is_dictionary(kind) else texts.cast(kind)
    for column in (texts, texts[:-1], pa.chunked_array([texts])):
        assert b"Zorkish" not in all_bytes(tm.mask(column, tm.mentions()))
    frame = pa.table({"t": texts[-3:], "s": [[], [], [[0, 99]]]})
    assert b"Zorkish" not in all_bytes(
        tm.mask(frame, tm.spans("s", unit="byte"), column="t", on_bad="null")["t"]
    )


def test_an_error_gives_the_rows_place_in_the_whole_frame():
    count = 400_000
    frame = pa.table(
        {"t": ["some words to fill a batch"] * count, "s": [[[0, 1]]] * (count - 1) + [[[0, 99]]]}
    )
    with pytest.raises(tm.DataError, match="row index 399999"):
        tm.mask(frame, tm.spans("s", unit="byte"), column="t")


def test_offsets_as_programs_print_them(engine):
    starts = ["1", " +1 ", "1.0", "1e+00", "1.00E0", "1.5", "1e-1", "1e99", "one"]
    frame = {"id": range(len(starts)), "text": ["Zork"] * len(starts), "s": [[[at, "3"]] for at in starts]}
    masked = engine.call(tm.mask, frame, tm.spans("s", unit="byte"), on_bad="null")
    assert masked == ["Z**k"] * 5 + [None] * 4


@pytest.mark.parametrize("key", ["zork@example.org", "5550100"])
@pytest.mark.parametrize("matched", [True, False])
def test_no_error_gives_a_key_but_an_integer(engine, key, matched):
    frame = {"id": [key if matched else "other"], "text": ["Zork"]}
    with pytest.raises(Exception, match=r"key \(withheld\)") as caught:
        mask(engine, frame, {"id": [key], "start": [0], "end": [9]})
    assert key not in str(caught.value)


ENTITIES = {
    "id": [1, 2],
    "text": ["Zork met Blip", "nobody"],
    "s": [[{"start": 0, "end": 4, "text": "Zork"}, {"start": 8, "end": 12, "text": "Blip"}], []],
}


def test_a_list_of_spans_loses_its_text_with_the_column(engine):
    rows = engine.rows(tm.mask(engine.frame(ENTITIES), [tm.spans("s")] * 2, column="text", report="r"))
    assert [(row["text"], row["s"]) for row in rows] == [
        ("**** met ****", [{"start": 0, "end": 4, "text": None}, {"start": 8, "end": 12, "text": None}]),
        ("nobody", []),
    ]
    beside = tm.mask(engine.frame(ENTITIES), tm.spans("s"), column="text", into="safe")
    assert engine.column(beside, "s") == ENTITIES["s"]


def test_spans_of_another_column_keep_their_text_until_it_is_masked(engine):
    spans = [
        {"column": name, "start": 0, "end": 4, "text": text} for name, text in [("a", "Zork"), ("b", "Blip")]
    ]
    half = tm.mask(engine.frame({"a": ["Zork"], "b": ["Blip"], "s": [spans]}), tm.spans("s"), column="a")
    assert [span["text"] for span in engine.column(half, "s")[0]] == [None, "Blip"]
    (row,) = engine.rows(tm.mask(half, tm.spans("s"), column="b"))
    assert (row["a"], row["b"], [span["text"] for span in row["s"]]) == ("****", "****", [None, None])


def test_spans_with_no_position(engine):
    frame = {"id": [1, 2, 3, 4], "text": ["Zörk, ZORKs, -5", "Blip", "Blip", "a -- b"]}
    table = {"id": [1, 1, 2, 3, 4], "text": ["zork ", "-5", "Zork", "", "--"], "label": list("PNPPD")}
    options = {"on_bad": "null", "style": tm.styles.label()}
    assert mask(engine, frame, table, options, fields={"start": None}) == [
        "<P>, <P>s, <N>",
        None,
        None,
        "a <D> b",
    ]
    with pytest.raises(Exception, match="nowhere in its row"):
        mask(engine, frame, table, fields={"start": None})


def test_a_list_of_bare_texts(engine):
    frame = engine.frame({"text": ["Zork and zork"], "s": [["Zork"]]})
    masked = tm.mask(frame, tm.spans("s", fields={"start": None}), column="text")
    assert engine.rows(masked) == [{"text": "**** and ****", "s": [None]}]


def test_a_kept_span_shields_no_relocated_one():
    spans = [{"text": "Zork Ltd", "label": "ORG"}, {"text": "Zork", "label": "P"}]
    masked = listed("Zork Ltd", spans, {"style": {"ORG": tm.styles.keep()}}, fields={"start": None})
    assert masked["text"].to_pylist() == ["**** Ltd"]


def test_every_row_catches_a_dropped_document(engine):
    frame = {"id": [1, 2, 3, 4, 5], "text": ["Zork", "Blip", "Grue", None, "Quux"]}
    table = {"id": [1, 2, 5], "start": [0, None, None], "end": [4, None, 4]}
    assert mask(engine, frame, table, {"on_bad": "null"}, every_row=True) == [
        "****",
        "Blip",
        None,
        None,
        None,
    ]
    with pytest.raises(Exception, match="key id=3 has no line"):
        mask(engine, pa.table(frame)[:4], pa.table(table)[:2], every_row=True)


@pytest.mark.parametrize("columns", [{}, {"id": pa.array([], pa.float64())}], ids=["none", "the key"])
def test_a_table_of_no_spans_needs_no_fields(engine, columns):
    table = pa.table(columns).to_pandas()
    assert engine.call(tm.mask, FRAME, tm.spans(table, on="id")) == FRAME["text"]
    assert engine.call(tm.mask, FRAME, tm.spans(table, on="id", every_row=True), on_bad="null") == [None] * 5


def test_equal_spans_on_a_shared_key_are_looked_up_once():
    count = 3000
    frame = pa.table({"id": [1] * count, "text": ["Zork"] * count})
    table = pa.table({"id": [1] * count, "start": [0] * count, "end": [2] * (count - 1) + [3]})
    finder = tm.spans(table, on="id", unit="byte")
    assert tm.mask(frame, finder, column="text")["text"].unique().to_pylist() == ["***k"]
    assert len(finder._table.look_up([frame["id"].chunk(0)], None).rows) == 2 * count


def test_nested_texts_are_relocated_in_room_that_is_linear():
    size, spans = 80_000, [{"offset": 10**6, "length": n, "text": "0" * n} for n in range(1, 395)]
    masked = listed("0" * size, spans, {"report": "r"})
    assert masked["text"].to_pylist() == ["*" * size]
    assert len(masked["r"][0]) == size


def test_a_run_of_flags_is_counted_in_pairs():
    text = "🇳🇿" * 5000 + "🇳Zork"
    masked = listed(text, [[4999, 5000], [5001, 5005]], unit="grapheme")
    assert masked["text"].to_pylist() == ["🇳🇿" * 4999 + "**🇳****"]


def test_spans_pickle_the_same_before_and_after_use():
    for finder in (tm.spans(pa.table(SPANS).to_pandas(), on="id", unit="byte"), tm.spans("s", unit="byte")):
        frame = pa.table(FRAME | {"s": [[[0, 4], [9, 13]], [[0, 4]], [[0, 4]], [], []]})
        before = pickle.dumps(finder)
        for each in (finder, pickle.loads(before)):
            assert tm.mask(frame, each, column="text")["text"].to_pylist() == MASKED
        assert pickle.dumps(finder) == before


@pytest.mark.slow
def test_dask_masks_each_part():
    dask = pytest.importorskip("dask.dataframe")
    finder = tm.spans(pa.table(SPANS).to_pandas(), on="id", unit="byte", unmatched="ignore")
    parts = dask.from_pandas(pa.table(FRAME)[:4].to_pandas(), npartitions=2)
    assert (
        parts.map_partitions(tm.mask, finder, column="text", meta=parts).compute()["text"].tolist()
        == MASKED[:4]
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Only a fork inherits a lock.")
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_child_can_mask_while_a_thread_of_its_parent_does():
    import multiprocessing

    parent, inside, done = os.getpid(), threading.Event(), threading.Event()

    def slow(texts):
        if os.getpid() == parent:
            inside.set()
            done.wait()
        return [[] for _ in texts]

    arguments = pa.array(["Zork"]), tm.finder(slow)
    thread = threading.Thread(target=tm.mask, args=arguments)
    thread.start()
    inside.wait()
    child = multiprocessing.get_context("fork").Process(target=tm.mask, args=arguments, daemon=True)
    child.start()
    child.join(20)
    done.set()
    thread.join()
    assert child.exitcode == 0
