"""Text inside lists, maps and structs."""

import pytest

import textmill as tm
from tests.spark.support import IS_RECENT, IS_SAIL, VERSION, F, T, failure_of, not_on_sail, rows

pytestmark = pytest.mark.spark

#: Whether a bare nested column can be rewritten.
TYPES_COLUMNS = IS_RECENT and not IS_SAIL
SHAPES = {
    "tags": "array('{}', null)",
    "notes": "map('@key', array('{}'))",
    "chat": "array(named_struct('who is', '{}', 'n', 9007199254740993L, 'gap', bigint(null), 'x', 0.1F,"
    " 'price', 1.50BD, 'at', timestamp'1999-11-03 05:30:00.00012Z', 'day', date'2024-01-02'))",
    "meta": "named_struct('inner', named_struct('text', '{}', 'ok', true))",
}


def shaped(spark, text, shapes=SHAPES):
    columns = (f"if(id = 0, {shape.replace('{}', text)}, null) {name}" for name, shape in shapes.items())
    return spark.range(0, 2, 1, 1).selectExpr("id", *columns)


def test_a_whole_frame_keeps_its_types_and_other_values(spark):
    frame = shaped(spark, "hi @ann")
    masked = tm.mask(frame, tm.mentions())
    assert masked.schema == frame.schema
    assert rows(masked) == rows(shaped(spark, "hi ****"))
    cleaned = tm.replace(tm.unescape_html(shaped(spark, "a &lt;")), {"a": "b"})
    assert (cleaned.schema, rows(cleaned)) == (frame.schema, rows(shaped(spark, "b <")))


def test_a_path_takes_only_its_texts(spark):
    frame = spark.sql("select array(named_struct('role', '@me', 'content', 'to @ann, @bo')) messages")
    result = tm.extract(frame, tm.mentions(), column="messages", into="all")
    result = tm.mask(result, tm.mentions(), column="messages[].content", report="report")
    (row,) = result.select("messages", "all", "report.column").collect()
    assert tuple(row) == ([("@me", "to ****, ***")], ["@me", "@ann", "@bo"], ["messages[0].content"] * 2)


def test_fields_keep_their_metadata_and_nullability(spark):
    field = T.StructField("text", T.StringType(), False, {"comment": "a"})
    schema = (
        T.StructType()
        .add("list", T.ArrayType(T.StructType([field]), False))
        .add("one", T.StructType([field]))
    )
    frame = spark.createDataFrame([([("&lt;",)], ("&gt;",))], schema)
    assert tm.unescape_html(frame).schema == frame.schema
    result = tm.unescape_html(frame, column=["list[].text", "one.text"])
    assert result.schema["list"] == frame.schema["list"]
    assert result.schema["one"].dataType["text"].metadata == frame.schema["one"].dataType["text"].metadata
    assert rows(result) == [([("<",)], (">",))]


def test_a_text_that_becomes_null_may_be_null(spark):
    frame = spark.sql("select array('Zelda', 'a') tags")
    result = tm.mask(frame, tm.finder(lambda texts: [[(0, 5)] for _ in texts]), on_bad="null")
    assert rows(result) == [(["*****", None],)]


@pytest.mark.skipif(not IS_RECENT, reason="Whole rows cross there, and an interval cannot.")
@not_on_sail("typed nulls in lambdas")
def test_values_that_cannot_cross_stay_beside_the_text(spark):
    odd = "interval '1-2' year to month"
    shapes = {
        "one": f"named_struct('text', '{{}}', 'age', {odd})",
        "deep": f"map({odd}, array(named_struct('ages', array({odd}), 'text', '{{}}'), null))",
    }
    result = tm.replace(tm.mask(shaped(spark, "hi @ann", shapes), tm.mentions()), {"hi": "to"})
    expected = shaped(spark, "to ****", shapes)
    assert result.dtypes == expected.dtypes
    printed = (rows(each.selectExpr("string(one)", "string(deep)")) for each in (result, expected))
    assert next(printed) == next(printed)


@pytest.mark.skipif(VERSION < (4, 0), reason="There are no variants.")
def test_mask_lets_no_variant_pass_unseen(spark):
    frame = spark.sql("""select named_struct('text', '@ann', 'extra', parse_json('"@bo"')) s""")
    for column in None, "s":
        with pytest.raises(tm.UsageError, match="cannot see all the text in 's'"):
            tm.mask(frame, tm.mentions(), column=column)
    assert rows(tm.mask(frame, tm.mentions(), column="s.text").select("s.text")) == [("****",)]
    with pytest.raises(tm.UsageError, match="cannot see all the text in 'extra'"):
        tm.mask(frame.select("s.extra"), tm.mentions())
    assert rows(tm.unescape_html(frame.select("s.extra")).selectExpr("to_json(extra)")) == [('"@bo"',)]
    replaced = tm.replace(frame, {"ann": "cy", "bo": "cy"})
    assert rows(replaced.selectExpr("s.text", "to_json(s.extra)")) == [("@cy", '"@bo"')]


def test_a_bare_column(spark):
    frame = shaped(spark, 'hi "&lt;" @ann')
    columns = [tm.mask(tm.unescape_html(F.col(name)), tm.mentions()).alias(name) for name in SHAPES]
    result = frame.select("id", *columns)
    if TYPES_COLUMNS:
        assert (result.dtypes, rows(result)) == (frame.dtypes, rows(shaped(spark, 'hi "<" ****')))
    else:
        assert "the frame, with column=" in failure_of(result.collect)
    if IS_RECENT:
        assert rows(frame.select(tm.extract(F.col("chat"), tm.mentions()))) == [(None,), (["@ann"],)]


@pytest.mark.parametrize("beside", ["X'00'", "double('nan')", "string(X'ff')"])
@not_on_sail("bare nested columns")
def test_a_bare_column_loses_nothing(spark, beside):
    frame = spark.sql(f"select named_struct('text', 'a', 'other', {beside}) s")
    assert "the frame, with column=" in failure_of(frame.select(tm.unescape_html(F.col("s"))).collect)
