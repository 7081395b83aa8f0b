"""Awkward frames: names, types, widths and settings."""

import datetime as dt
from decimal import Decimal

import pyarrow as pa
import pytest

import textmill as tm
from tests.spark.support import (
    IS_CONNECT,
    IS_RECENT,
    VERSION,
    F,
    crosses,
    failure_of,
    not_on_sail,
    rows,
    setting,
)

pytestmark = pytest.mark.spark


def test_names_with_dots_spaces_and_backticks(spark):
    names = ["a.b", "two words", "tick`ed", "x'); --"]
    frame = spark.createDataFrame([("&lt;",) * 4], names)
    frame = tm.fill(tm.unescape_html(frame), "%{a.b}%{tick`ed}%{x'); --}", into="new.`one")
    frame = tm.replace(frame, {"<": ">"}, column="`two words`", into="`a.b`")
    assert frame.columns == [*names, "new.`one"]
    assert rows(frame) == [(">", "<", "<", "<", "<<<")]


@not_on_sail("case-sensitive names")
def test_names_follow_the_sessions_case_rule(spark):
    frame = spark.createDataFrame([("&lt;", ("&gt;",))], "Text string, S struct<In:string>")
    result = tm.unescape_html(frame, column=["TEXT", "s.in"])
    assert (result.schema, rows(result)) == (frame.schema, [("<", (">",))])
    twins = frame.select("Text", F.lit("x").alias("text"))
    with pytest.raises(tm.UsageError, match="ambiguous"):
        tm.unescape_html(twins, column="Text")
    with setting(spark, caseSensitive="true"):
        with pytest.raises(tm.UsageError, match="Did you mean 'Text'"):
            tm.unescape_html(frame, column="TEXT")
        assert rows(tm.unescape_html(frame.select("Text"), column="Text", into="text")) == [("&lt;", "<")]


def test_repeated_names_after_a_join(spark):
    left, right = spark.range(1).withColumn("text", F.lit("%n")), spark.range(1).withColumn("n", F.lit(7))
    joined = left.join(right, left.id == right.id)
    filled = tm.fill(joined, column="text", using="n")
    assert (filled.columns, rows(filled)) == (["id", "text", "id", "n"], [(0, "7", 0, 7)])
    with pytest.raises(tm.UsageError, match="'id' is ambiguous"):
        tm.fill(joined, "%id", into="out")


def test_nested_fields_are_rewritten_in_place(spark):
    frame = spark.createDataFrame(
        [(1, (("&lt; @a", 5), "&gt;")), (2, None), (3, (None, "&amp;"))],
        "id int, s struct<`in.ner`:struct<t:string,n:int>, u:string>",
    )
    result = tm.unescape_html(frame, column=["s.in.ner.t", "s.u"])
    result = tm.extract(result, tm.mentions(), column="s.in.ner.t", into="s.found")
    assert rows(result) == [(1, (("< @a", 5), ">", ["@a"])), (2, None), (3, (None, "&", None))]


def test_metadata_and_order_are_kept(spark):
    frame = spark.range(1).select(F.lit("%id").alias("text", metadata={"comment": "a"}), "id")
    frame = frame.withMetadata("id", {"comment": "b"})
    for result in tm.unescape_html(frame), tm.fill(frame, column="text"):
        assert [(each.name, each.metadata) for each in result.schema] == [
            ("text", {"comment": "a"}),
            ("id", {"comment": "b"}),
        ]
        assert result.schema["id"] == frame.schema["id"]


@not_on_sail("padded chars")
def test_text_may_outgrow_a_char_or_varchar(spark):
    spark.sql("create table short (c char(3), v varchar(3)) using parquet")
    try:
        spark.sql("insert into short values ('a', 'a')")
        result = tm.replace(spark.table("short"), {"a": "longer"}, column=["c", "v"])
        assert rows(result) == [("longer  ", "longer")]
        assert [each.metadata for each in result.schema] == [{}, {}]
        assert rows(tm.fill(spark.table("short"), "%c|%v", into="v")) == [("a  ", "a  |a")]
    finally:
        spark.sql("drop table short")


if VERSION >= (4, 0):

    @not_on_sail("collations")
    def test_a_collation_is_kept_and_changes_no_match(spark):
        frame = spark.sql(
            "select collate(k, 'UTF8_LCASE') k, collate(t, 'UTF8_LCASE') text "
            "from values ('a', 'Cat cat'), ('A', 'Cat') as t(k, t)"
        )
        replaced = tm.replace(frame, {"cat": "dog"}, column="text")
        assert replaced.schema["text"].dataType == frame.schema["text"].dataType
        assert rows(replaced.filter("text = 'CAT DOG'")) == [("a", "Cat dog")]
        nested = frame.select(F.array("text").alias("texts"), "k")
        masked = tm.mask(nested, tm.keywords(["cat"]))
        assert (masked.dtypes, rows(masked)) == (nested.dtypes, [(["*** ***"], "a"), (["***"], "A")])
        table = frame.filter("length(text) = 3").selectExpr("k", "0 start", "3 end", "text")
        masked = tm.mask(frame, tm.spans(table, on="k"), column="text")
        assert rows(masked) == [("A", "***"), ("a", "Cat cat")]
        assert masked.dtypes == frame.dtypes
        assert rows(frame.select(tm.count(frame.text, tm.keywords(table.select("text"))))) == [(1,), (1,)]


def test_large_var_types(spark):
    frame = spark.createDataFrame([(1, "&lt; @a %id", [(0, 1)])], "id int, text string, at array<array<int>>")
    with setting(spark, execution_arrow_useLargeVarTypes="true"):
        result = tm.fill(tm.unescape_html(frame), column="text")
        result = tm.mask(result, tm.spans("at", unit="byte"), column="text")
        result = tm.find(result, tm.mentions(), column="text", into="found")
        assert rows(result.select("text", "found")) == [("* @a 1", [(2, 4, "@a", "MENTION")])]


@not_on_sail("strings that are not UTF-8")
def test_invalid_utf8_passes_untouched(spark):
    frame = spark.createDataFrame([(7, b"\xff cat \xc3 %n @ann")], "n int, raw binary")
    frame = frame.select("n", F.col("raw").cast("string").alias("text"))
    results = [
        frame.select(tm.replace(frame.text, {"cat": "dog"}).alias("text")),
        tm.mask(frame, tm.mentions(), column="text"),
        tm.fill(frame, column="text"),
    ]
    assert [bytes(each.select(F.col("text").cast("binary")).first()[0]) for each in results] == [
        b"\xff dog \xc3 %n @ann",
        b"\xff cat \xc3 %n ****",
        b"\xff cat \xc3 7 @ann",
    ]


def test_five_hundred_columns(spark, capsys):
    frame = spark.range(1).selectExpr(*(f"concat('&lt;{place}', id) c{place}" for place in range(500)))
    result = tm.unescape_html(frame)
    assert rows(result) == [tuple(f"<{place}0" for place in range(500))]
    assert crosses(result, capsys, 1)
    filled = tm.fill(frame.withColumn("t", F.lit("%c499 %c49")), column="t")
    assert rows(filled.select("t")) == [("&lt;4990 &lt;490",)]


def test_empty_partitions_and_columns_of_nulls(spark):
    frame = spark.range(0, 1, 1, 4).select("id", F.lit("@a").alias("text"), F.lit(None).alias("void"))
    result = tm.find(tm.fill(frame, column="text"), tm.mentions(), column=["text", "void"], into=["a", "b"])
    assert rows(result) == [(0, "@a", None, [(0, 2, "@a", "MENTION")], None)]
    assert rows(tm.fill(frame.filter("id < 0"), column="text")) == []


def test_a_column_that_is_not_text_is_refused(spark):
    frame = spark.range(1).withColumn("raw", F.lit(b"a"))
    with pytest.raises(tm.UsageError, match="holds int64"):
        tm.unescape_html(frame, column="id")
    assert "works on text" in failure_of(frame.select(tm.unescape_html(frame.raw)).collect)


def test_fill_prints_every_type_as_arrow_does(spark):
    instant = dt.datetime(2024, 11, 3, 5, 30, 0, 120, dt.UTC)  # New York's clocks show this hour twice.
    moment = "timestamp'2024-11-03 05:30:00.00012Z'"
    values = {
        "tinyint(-128)": pa.array([-128], pa.int8()),
        "7S": pa.array([7], pa.int16()),
        "9007199254740993L": pa.array([2**53 + 1]),
        "0.1F": pa.array([0.1], pa.float32()),
        "1e22D": pa.array([1e22]),
        "double('nan')": pa.array([float("nan")]),
        "0.000000100BD": pa.array([Decimal("0.000000100")]),
        "true": pa.array([True]),
        "X'00ff'": pa.array([b"\x00\xff"]),
        "date'1500-03-01'": pa.array([dt.date(1500, 3, 1)]),
        moment: pa.array([instant]),
        "timestamp_ntz'9999-03-10 02:30:00'": pa.array([dt.datetime(9999, 3, 10, 2, 30)]),
        "interval '1 00:00:01.5' day to second": pa.array([dt.timedelta(1, 1.5)]),
        "array(9007199254740993L, null)": pa.array([[2**53 + 1, None]]),
        f"named_struct('at', {moment}, 'no', int(null))": pa.array([{"at": instant, "no": None}]),
        f"map('k', array({moment}))": pa.array(
            [[("k", [instant])]], pa.map_(pa.string(), pa.array([[instant]]).type)
        ),
    }
    names = [f"v{place}" for place in range(len(values))]
    options = {"template": " ".join(f"%{name}" for name in names), "null": "-", "into": "out"}
    table = pa.table([pa.concat_arrays([each, pa.nulls(1, each.type)]) for each in values.values()], names)
    with setting(spark, session_timeZone="America/New_York"):
        frame = spark.range(0, 2, 1, 1).selectExpr(
            *(f"if(id = 0, {value}, null) {name}" for value, name in zip(values, names, strict=True))
        )
        for formats in None, {"v10": "%H:%M %Z", "v2": ",d"}:
            expected = tm.fill(table, formats=formats, timezone="America/New_York", **options)[
                "out"
            ].to_pylist()
            assert [
                row.out for row in tm.fill(frame, formats=formats, **options).select("out").collect()
            ] == expected


@not_on_sail("Spark's way of printing these")
def test_fill_prints_the_types_that_only_spark_has(spark):
    texts = {"parse_json('{\"a\": [1, null]}')": '{"a":[1,null]}'} if VERSION >= (4, 0) else {"1": "1"}
    if IS_RECENT:
        texts |= {
            "interval '1-2' year to month": "INTERVAL '1-2' YEAR TO MONTH",
            "named_struct('a', 1, 'a', int(null))": '{"a":1,"a":null}',
            "array(parse_json('1'))": "[1]",
        }
    frame = spark.range(1).selectExpr("'%v0' t", *(f"{each} v{place}" for place, each in enumerate(texts)))
    template = "|".join(f"%v{place}" for place in range(len(texts)))
    assert rows(tm.fill(frame, template, into="t").select("t")) == [("|".join(texts.values()),)]


@not_on_sail("Spark's way of printing vectors")
def test_a_user_defined_type_passes_beside_the_text(spark):
    from pyspark.ml.linalg import Vectors

    frame = spark.createDataFrame([("%n %v", 1, Vectors.dense(1, 2))], ["text", "n", "v"])
    assert rows(tm.fill(frame, column="text")) == [("1 [1.0,2.0]", 1, Vectors.dense(1, 2))]


def test_fill_on_a_column(spark):
    frame = spark.createDataFrame([("&lt;%n", 2**53 + 1), ("%n", None)], "text string, n long").coalesce(1)
    if IS_RECENT:
        filled = tm.fill(tm.unescape_html(frame.text), using="n")
        assert rows(frame.select(filled)) == [(f"<{2**53 + 1}",), (None,)]
    else:
        with pytest.raises(tm.UsageError, match="needs the frame"):
            tm.fill(frame.text, using="n")


@not_on_sail("a list of its settings")
def test_the_sessions_settings_are_left_alone(spark):
    before = rows(spark.sql("set"))
    frame = spark.createDataFrame([(1, "ab")], "id int, text string")
    spans = tm.spans(pa.table({"id": [1], "start": [0], "end": [1]}), on="id", unit="byte")
    result = tm.replace(tm.mask(frame, spans, column="text"), frame.select("text", "id"), column="text")
    tm.register(spark, "left_alone", tm.unescape_html)
    assert rows(result) == [(1, "*b")]
    assert rows(spark.sql("set")) == before


if IS_CONNECT:

    def test_a_dictionary_too_large_for_connect_is_refused(spark):
        import numpy as np

        value = np.random.default_rng(0).integers(1, 128, 150 << 20, np.uint8).tobytes().decode()
        with pytest.raises(tm.UsageError, match=r"takes 1[23]\d MiB compressed.* can send 120 MiB"):
            tm.replace(F.col("text"), {"key": value})
